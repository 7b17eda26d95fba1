import test from 'ava';
import { runChecks as checkCompiled } from '#analysis/checks';
import { rendered } from '../fixtures/support.js';
import { BOTH_SIDES, load, policyModule, runChecks, SAFE_MODE, suite } from './support.js';

/** Tests a policy whose CEL has been tampered with, as a faulty compiler would have made it. */
async function miscompiled(t, body, fixtures, changes) {
  const { root, policy, read } = await load(t, policyModule(body), fixtures);
  const manifest = {
    ...policy.manifest,
    spec: { ...policy.manifest.spec, ...(typeof changes === 'function' ? changes(policy.manifest.spec) : changes) },
  };
  const checks = checkCompiled({ ...policy, manifest }, read());
  const found = [...checks.fixtures.flatMap(({ failures }) => failures), ...checks.diagnostics];
  return { found, text: rendered(found, root) };
}

const LOOSE = { validations: [{ expression: `object.?data.?mode.orValue('').startsWith('safe')` }] };

test('CEL that disagrees with its TypeScript on a fixture is a compiler fault', async (t) => {
  const { text } = await miscompiled(
    t,
    SAFE_MODE,
    suite(...BOTH_SIDES, 'name: safer, set: { data.mode: safer }, expect: allow'),
    LOOSE,
  );
  t.is(
    text,
    `fixtures/maps/a.yaml:5:13 error[compiler-fault]: maps: in "safer", the rule \`safe\` gives true as CEL, but gives false as JavaScript
  5 |   - { name: safer, set: { data.mode: safer }, expect: allow }
                  ^^^^^
  policies/maps.ts:6:27 it is written here
  6 |   rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: 'mode must be safe' } },
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  help: unless a \`!\` or an \`as\` there claims what is not so, this is a fault in vapc: please report it`,
  );
});

test('a generated request finds the difference that no fixture shows', async (t) => {
  const { found } = await miscompiled(t, SAFE_MODE, suite(...BOTH_SIDES), LOOSE);
  t.like(found, [
    { id: 'compiler-fault', message: 'maps: the rule `safe` gives true as CEL, but gives false as JavaScript' },
  ]);
  t.regex(found[0].notes[0].message, /data:\n {4}mode: safex\n/);
});

test('conditions and messages are compared too', async (t) => {
  const body = `  when: { human: ({ request }) => !request.userInfo.groups.includes('robots') },
  rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: ({ object }) => \`no \${object.metadata.name}\` } },`;
  const { found } = await miscompiled(
    t,
    body,
    suite(...BOTH_SIDES, 'name: robot, as: user a in robots, expect: allow'),
    {
      matchConditions: [{ name: 'human', expression: 'true' }],
      validations: [{ expression: `object.?data.?mode.orValue('') == 'safe'`, messageExpression: `'no'` }],
    },
  );
  t.deepEqual(
    found.map(({ message }) => message),
    [
      `maps: in "wild", the message of \`safe\` gives 'no' as CEL, but gives "no settings" as JavaScript`,
      'maps: in "robot", the condition `human` gives true as CEL, but gives false as JavaScript',
    ],
  );
});

test('the native run has the same authorizer, and groups where the request has none', async (t) => {
  const check = `({ authorizer, request }) => request.userInfo.groups.length === 0 || can(authorizer, 'get', { resource: 'secrets' })`;
  const fixtures = suite(
    'name: a, can: [{ verb: get, resource: secrets }], expect: allow',
    'name: b, deny: reader',
    'name: c, request: { userInfo: { username: a } }, expect: allow',
  );
  const body = `  rules: { reader: { check: ${check} } },`;
  t.deepEqual((await runChecks(t, policyModule(body), fixtures)).found, []);
  const { found } = await miscompiled(t, body, fixtures, { validations: [{ expression: 'false' }] });
  t.deepEqual(
    found.filter(({ id }) => id === 'compiler-fault').map(({ message }) => /"(.)"/.exec(message)[1]),
    ['a', 'c'],
  );
});

test('counting code points is a deliberate difference, and no fault', async (t) => {
  const module = policyModule(
    `  rules: { short: { check: ({ object }) => (object.data?.['mode'] ?? '').length < 2 } },`,
  );
  t.deepEqual(
    (await runChecks(t, module, suite('name: a, set: { data.mode: 😀 }, expect: allow', 'name: b, deny: short'))).found,
    [],
  );
});

for (const [key, value] of [
  ['match', 'text'],
  ['filter', '[1]'],
]) {
  test(`the key \`${key}\` of a free-form value that is ${value} is a deliberate difference, and no fault`, async (t) => {
    const before = `\nconst Thing = resource<{ spec?: any }>({ group: 'a.dev', version: 'v1', kind: 'Thing', plural: 'things', scope: 'Cluster' });`;
    const rules = `  rules: { given: { check: ({ object }) => object.spec?.${key} !== undefined } },`;
    const fixtures = `defaults: { object: { apiVersion: a.dev/v1, kind: Thing, metadata: { name: a } } }
fixtures: [{ name: a, set: { spec.${key}: 1 }, expect: allow }, { name: b, set: { spec: ${value} }, deny: given }]`;
    t.like(await runChecks(t, policyModule(rules, { resources: '[Thing]', before }), fixtures), { text: '' });
  });
}

test('a fixture that the types rule out is blamed for the difference, not the compiler', async (t) => {
  const before = `\nconst Thing = resource<{ size: number }>({ group: 'a.dev', version: 'v1', kind: 'Thing', plural: 'things', scope: 'Cluster' });`;
  const module = policyModule(`  rules: { small: { check: ({ object }) => object.size < 5 } },`, {
    resources: '[Thing]',
    before,
  });
  const fixtures = `defaults: { object: { apiVersion: a.dev/v1, kind: Thing, metadata: { name: a } } }
fixtures: [{ name: a, set: { size: 1 }, expect: allow }, { name: b, set: { size: 9 }, deny: small }, { name: c, set: { size: '1' }, expect: error }]`;
  const { found } = await runChecks(t, module, fixtures);
  t.deepEqual(
    found.map(({ id, severity, message }) => [id, severity, message]),
    [['untyped-fixture', 'warning', 'maps: in "c", `object.size` is not a number']],
  );
});

const MODE = `(object.data?.['mode'] ?? '')`;
const onMode = (test) => `  rules: { it: { check: ({ object }) => { const mode = ${MODE}; return ${test}; } } },`;

test('text that is not ASCII is compared, and generated', async (t) => {
  const fixtures = ['name: a, expect: allow', 'name: b, set: { data.mode: é }, deny: it'];
  const body = onMode(String.raw`!/[^\0-\x7f]/.test(mode)`);
  const expression = String.raw`!object.?data.?mode.orValue('').matches(r'[\x80-\x{ffff}]')`;
  const changes = { validations: [{ expression }] };
  const generated = await miscompiled(t, body, suite(...fixtures), changes);
  t.like(generated.found, [{ id: 'compiler-fault', severity: 'error' }]);
  t.regex(generated.text, /mode: .*(😀|\\U0001F600)/i);
  const given = await miscompiled(
    t,
    body,
    suite(...fixtures, 'name: c, set: { data.mode: 😀 }, expect: allow'),
    changes,
  );
  t.regex(given.text, /compiler-fault\]: maps: in "c"/);
});

for (const [check, mode] of [
  ['mode.length < 2', '😀'],
  ['mode.slice(1) === "a"', '😀a'],
  ['mode.indexOf("b") === 1', '😀b'],
  ['mode.split("").length === 1', '😀'],
  ['mode.toLowerCase() === "É"', 'É'],
  ['mode.toUpperCase() === "é"', 'é'],
  ['mode > "\\uffee"', '😀'],
]) {
  test(`\`${check}\` differs on purpose for ${mode}`, async (t) => {
    const fixtures = suite(`name: a, set: { data.mode: ${mode} }, expect: allow`, 'name: b, deny: it');
    t.like(await runChecks(t, policyModule(onMode(check)), fixtures), { text: '' });
  });
}

test('a deliberate difference in one rule does not excuse another', async (t) => {
  const body = `  rules: { short: { check: ({ object }) => ${MODE}.length < 2 }, other: { check: ({ object }) => ${MODE} === '😀' } },`;
  const changes = ({ validations: [short] }) => ({ validations: [short, { expression: 'false' }] });
  const { found } = await miscompiled(t, body, suite('name: a, set: { data.mode: 😀 }, deny: other'), changes);
  t.deepEqual(
    found.filter(({ message }) => message.includes('in "a"')).map(({ message }) => /`(\w+)`/.exec(message)[1]),
    ['other'],
  );
});

test('a pattern that backtracks for ever in JavaScript is a warning', async (t) => {
  const fixtures = suite('name: a, expect: allow', `name: b, set: { data.mode: ${'a'.repeat(60)}. }, deny: it`);
  const { found } = await runChecks(t, policyModule(onMode('/^([a-z0-9]+-?)+$/i.test(mode)')), fixtures);
  t.deepEqual(
    found.map(({ id, severity }) => [id, severity]),
    [['slow-javascript', 'warning']],
  );
});
