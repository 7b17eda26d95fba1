import test from 'ava';
import { podSecurity } from 'vapc/packs/pod-security';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';

const selectors = (options) =>
  podSecurity(options).map(({ bindings }) =>
    bindings[0].namespaceSelector.matchExpressions.map(({ operator, values }) => `${operator} ${values}`),
  );

test("the docs' example is tested by the fixtures that its options make", async (t) => {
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

test('the standards of 1.35 and 1.37 are tested by their fixtures', async (t) => {
  const source = `import { podSecurity } from 'vapc/packs/pod-security';
    export default (['1.35', '1.37'] as const).flatMap((version, i) => podSecurity({ version, name: 'v' + i, label: 'v' + i }));`;
  const cwd = makeProject(t, { 'policies/pod-security.ts': source });
  const { code, stdout } = await vapc(['test', '--no-solver', '--output', 'json'], { cwd });
  const { diagnostics, cases } = JSON.parse(stdout);
  t.deepEqual([code, diagnostics, cases.filter(({ status }) => status !== 'passed')], [0, [], []]);
  t.is(cases.filter(({ name }) => name === 'root in a user namespace').length, 2);
});

test('each change to the standards starts with its release, and the default stays 1.34', (t) => {
  const admitsPod = (version, level, rule, spec) => {
    const { check } = podSecurity({ version })[level].rules[rule];
    return check({ object: { kind: 'Pod', spec: { containers: [], ...spec } } });
  };
  const versions = [undefined, '1.35', '1.36', '1.37'];
  const root = { hostUsers: false, securityContext: { runAsUser: 0 } };
  t.deepEqual(
    versions.map((version) => admitsPod(version, 1, 'runAsUser', root)),
    [false, true, true, true],
  );
  for (const name of ['net.ipv4.tcp_notsent_lowat', 'net.ipv4.tcp_slow_start_after_idle']) {
    const spec = { securityContext: { sysctls: [{ name }] } };
    t.deepEqual(
      versions.map((version) => admitsPod(version, 0, 'sysctls', spec)),
      [false, false, false, true],
    );
  }
});

test('a misspelt option or level is refused', (t) => {
  t.throws(() => podSecurity({ level: 'baseline' }), { message: /there is no option "level"/ });
  t.throws(() => podSecurity({ defaultLevel: 'strict' }), {
    message: 'defaultLevel is one of privileged, baseline, restricted, not "strict"',
  });
});
