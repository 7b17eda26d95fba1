import test from 'ava';
import { podSecurity } from 'vapc/packs/pod-security';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';

const selectors = (options) =>
  podSecurity(options).map(({ bindings }) =>
    bindings[0].namespaceSelector.matchExpressions.map(({ operator, values }) => `${operator} ${values}`),
  );

test("the docs' example is proved by the fixtures that its options make", async (t) => {
  const [{ code: source }] = codeBlocks('docs/packs/pod-security.md');
  const cwd = makeProject(t, { 'policies/pod-security.ts': source });
  const { code, stdout } = await vapc(['test', '--no-solver', '--output', 'json'], { cwd });
  const { diagnostics, cases } = JSON.parse(stdout);
  t.deepEqual([code, diagnostics, cases.filter(({ status }) => status !== 'passed')], [0, [], []]);
  for (const name of ['a CronJob', 'with the runtime class kata'])
    t.true(cases.some((fixture) => fixture.name === name));
});

test('namespaces opt in, unless a default level guards all but kube-system', (t) => {
  t.deepEqual(selectors(), [['In baseline,restricted'], ['In restricted']]);
  t.deepEqual(selectors({ defaultLevel: 'restricted' }), [
    ['NotIn privileged', 'NotIn kube-system'],
    ['NotIn privileged,baseline', 'NotIn kube-system'],
  ]);
});

test('an older version of the standards has no rule on probes', (t) => {
  t.true('probeHosts' in podSecurity()[0].rules);
  t.false('probeHosts' in podSecurity({ version: '1.33' })[0].rules);
});

test('a misspelt option or level is refused', (t) => {
  t.throws(() => podSecurity({ level: 'baseline' }), { message: /there is no option "level"/ });
  t.throws(() => podSecurity({ defaultLevel: 'strict' }), {
    message: 'defaultLevel is one of privileged, baseline, restricted, not "strict"',
  });
});
