/** What the commands make of an exception that only one environment has. */
import test from 'ava';
import { join } from 'node:path';
import { build, diff, explain, lint, test as runTests } from 'vapc/commands';
import { makeProject } from '../support/project.js';

const map = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'shop' }, data });
const exception = (subject) => ({
  rule: 'mode',
  subject,
  environments: ['prod'],
  reason: 'a trial',
  until: '2099-01-01',
});

const filesWith = (exceptions, prod = {}) => ({
  'vapc.config.ts': `export default ${JSON.stringify({ environments: { dev: {}, prod } })};`,
  'policies/maps.ts': `import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default policy({ name: 'maps', resources: [ConfigMap], operations: ['CREATE'], params: ConfigMap,
  paramObjects: [{ metadata: { name: 'settings', namespace: 'policy' }, data: { mode: 'a' } }],
  rules: { mode: { check: ({ object, params }) => object.data?.['mode'] === params.data?.['mode'] } },
  exceptions: ${JSON.stringify(exceptions)} });`,
  'fixtures/maps/all.yaml': [
    'fixtures:',
    ...[
      { name: 'good', object: map('a', { mode: 'a' }), expect: 'allow' },
      ...(exceptions.length > 0
        ? [{ name: 'excepted', object: map('trial-1'), exceptionsOf: 'prod', expect: 'allow' }]
        : []),
      { name: 'bad', object: map('trial-1'), deny: 'mode' },
    ].map((fixture) => `  - ${JSON.stringify(fixture)}`),
  ].join('\n'),
  'b.json': JSON.stringify(map('b', { mode: 'b' })),
});
const TRIAL = [exception({ namePrefix: 'trial-' })];
const MODE_B = {
  policies: { maps: { paramObjects: [{ metadata: { name: 'settings', namespace: 'policy' }, data: { mode: 'b' } }] } },
};

/** The command's result, and what it says that it left out. */
async function withLeftOut(command, options) {
  const leftOut = [];
  const onWarning = ({ id, message }) => id === 'environment-left-out' && leftOut.push(message);
  return [await command({ ...options, onWarning }), leftOut.join('\n')];
}

test.serial('diff compares an environment, and otherwise warns that one has changed', async (t) => {
  const [before, after] = [makeProject(t, filesWith([])), makeProject(t, filesWith(TRIAL))];
  for (const root of [before, after]) await build({ root, solver: false });
  for (const directory of ['policies', 'emitted']) {
    const sides = { old: join(before, directory), new: join(after, directory), root: after, timeout: 300 };
    const [[written], leftOut] = await withLeftOut(diff, sides);
    t.is(written.relation, 'equivalent');
    t.regex(leftOut, /settings of prod may differ/);
    t.is((await diff({ ...sides, environment: 'prod' }))[0].relation, 'looser');
    t.is((await diff({ ...sides, environment: 'dev' }))[0].relation, 'equivalent');
    t.is((await withLeftOut(diff, { ...sides, old: sides.new }))[1], '');
    await t.throwsAsync(diff({ ...sides, environment: 'prd' }), { message: /no environment `prd`/ });
  }
});

test.serial("diff sees an environment's actions and params, each from its side's own config", async (t) => {
  const old = join(makeProject(t, filesWith([])), 'policies');
  for (const [prod, relation] of [
    [{ actions: ['Warn'] }, 'looser'],
    [MODE_B, 'both'],
  ]) {
    const root = makeProject(t, filesWith([], prod));
    const sides = { old, new: join(root, 'policies'), root, timeout: 300 };
    t.regex((await withLeftOut(diff, sides))[1], /of prod may differ/);
    const [entry] = await diff({ ...sides, environment: 'prod' });
    t.is(entry.relation, relation, entry.reason);
  }
});

test('explain takes an environment or a fixture of one, and otherwise names the exception that it did not try', async (t) => {
  const root = makeProject(t, filesWith(TRIAL, MODE_B));
  const answer = async (request, more) => {
    const [{ response }, leftOut] = await withLeftOut(explain, { root, request, ...more });
    return [response.allowed, leftOut];
  };
  t.deepEqual(await answer('bad'), [
    false,
    'maps: the exception from rule `mode` for namePrefix trial- in prod was not tried',
  ]);
  t.deepEqual(await answer('good'), [true, '']);
  t.deepEqual(await answer('bad', { environment: 'prod' }), [true, '']);
  t.deepEqual(await answer('bad', { environment: 'dev' }), [false, '']);
  t.deepEqual(await answer('excepted'), [true, '']);
  t.deepEqual(await answer(join(root, 'fixtures/maps/all.yaml:3')), [true, '']);
  t.false((await answer(join(root, 'fixtures/maps/all.yaml:4')))[0]);
  for (const policies of [undefined, [join(root, 'policies')]]) {
    t.true((await answer(join(root, 'b.json'), { environment: 'prod', policies }))[0]);
    t.false((await answer(join(root, 'b.json'), { environment: 'dev', policies }))[0]);
  }
});

test('coverage says that it leaves such an exception out', async (t) => {
  const root = makeProject(t, filesWith(TRIAL));
  const says = async (coverage) =>
    JSON.stringify(await runTests({ root, solver: false, coverage })).includes('leave out its exceptions for prod');
  t.deepEqual([await says(true), await says(false)], [true, false]);
});

test("lint finds a fault that is only in an environment's CEL", async (t) => {
  const many = Array.from({ length: 60 }, (_, at) =>
    exception({ labels: { [`example.com/trial-number-${at}`]: 'yes' } }),
  );
  const findings = await lint({ root: makeProject(t, filesWith(many)) });
  const there = findings.filter(({ message }) => message.endsWith('(with the exceptions of prod)'));
  t.deepEqual(
    there.map(({ id }) => id),
    ['long-cel'],
  );
});
