import test from 'ava';
import { BOTH_SIDES, policyModule, runChecks, SAFE_MODE, suggestionOf, suite } from './support.js';

const TWO_RULES = `  rules: {
    safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: 'mode must be safe', reason: 'Forbidden' },
    owned: { check: ({ object }) => object.data?.['owner'] !== '', message: ({ object }) => \`\${object.metadata.name} has no owner\` },
  },`;
const ALL_SIDES = [...BOTH_SIDES, `name: unowned, set: { data.owner: '' }, deny: owned`];
const happenings = ({ found }) => found.map(({ notes }) => notes.slice(0, 2).map(({ message }) => message));

test('a policy with a fixture on each side of each rule is tested', async (t) => {
  const { cases, found, generated } = await runChecks(t, policyModule(TWO_RULES), suite(...ALL_SIDES));
  t.deepEqual(found, []);
  t.deepEqual(
    cases.map(({ name, status }) => [name, status]),
    [
      ['safe', 'passed'],
      ['wild', 'passed'],
      ['unowned', 'passed'],
    ],
  );
  t.true(generated > 20);
});

test('a disagreement shows the fixture, what was expected, what happened, and the rule', async (t) => {
  const { text } = await runChecks(
    t,
    policyModule(SAFE_MODE),
    suite(...BOTH_SIDES, 'name: typo, set: { data.mode: Safe }, expect: allow'),
  );
  t.is(
    text,
    `fixtures/maps/a.yaml:5:13 error[fixture-failed]: maps: "typo" does not hold
  5 |   - { name: typo, set: { data.mode: Safe }, expect: allow }
                  ^^^^
  expected: allowed
  happened: denied by \`safe\`
  policies/maps.ts:6:27 \`safe\` fails: mode must be safe
  6 |   rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: 'mode must be safe' } },
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^`,
  );
});

test('nothing passes by accident', async (t) => {
  const result = await runChecks(
    t,
    policyModule(TWO_RULES),
    suite(
      ...ALL_SIDES,
      `name: one of two, set: { data.mode: x, data.owner: '' }, deny: safe`,
      'name: the wrong rule, set: { data.mode: x }, deny: owned',
      'name: the wrong action, set: { data.mode: x }, warn: safe',
      'name: no denial, deny: safe',
      'name: a delete, operation: DELETE, expect: allow',
      'name: matched, expect: not-matched',
      'name: no error, set: { data.mode: x }, expect: error',
      `name: the message, set: { data.owner: '' }, deny: owned, message: other has no`,
      'name: the reason, set: { data.mode: x }, deny: safe, reason: Invalid',
    ),
  );
  t.deepEqual(happenings(result), [
    ['expected: denied by `safe`', 'happened: denied by `safe`, `owned`'],
    ['expected: denied by `owned`', 'happened: denied by `safe`'],
    ['expected: warned of by `safe`', 'happened: denied by `safe`'],
    ['expected: denied by `safe`', 'happened: allowed'],
    ['expected: allowed', 'happened: not matched'],
    ['expected: not matched', 'happened: allowed'],
    ['expected: an error', 'happened: denied by `safe`'],
    ['expected: a message with "other has no"', 'happened: "settings has no owner"'],
    ['expected: reason "Invalid"', 'happened: reason "Forbidden"'],
  ]);
});

test('a request that is left out says by what', async (t) => {
  const module = policyModule(
    `  when: { human: ({ request }) => !request.userInfo.username.startsWith('system:') },\n${SAFE_MODE}`,
  );
  const { text } = await runChecks(t, module, suite(...BOTH_SIDES, 'name: a node, as: node a, expect: allow'));
  t.is(
    text,
    `fixtures/maps/a.yaml:5:13 error[fixture-failed]: maps: "a node" does not hold
  5 |   - { name: a node, as: node a, expect: allow }
                  ^^^^^^
  expected: allowed
  happened: not matched
  policies/maps.ts:6:18 the condition \`human\` is false
  6 |   when: { human: ({ request }) => !request.userInfo.username.startsWith('system:') },
                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  help: \`allow\` means that the rules ran; if they should not, write \`expect: not-matched\``,
  );
});

test('each failed rule counts under its strongest action, and annotations are compared', async (t) => {
  const module = policyModule(`${SAFE_MODE}
  auditAnnotations: { mode: ({ object }) => object.data?.['mode'] ?? null },
  bindings: [
    { actions: ['Audit'] },
    { actions: ['Warn'], namespaceSelector: { matchExpressions: [{ key: 'tier', operator: 'Exists' }] } },
    { namespaceSelector: { matchLabels: { tier: 'prod' } } },
  ],`);
  const tier = (name) =>
    `cluster: [{ apiVersion: v1, kind: Namespace, metadata: { name: shop, labels: { tier: ${name} } } }]`;
  const result = await runChecks(
    t,
    module,
    suite(
      'name: a, expect: allow, auditAnnotations: { mode: safe }',
      'name: b, remove: data, audit: safe, auditAnnotations: { mode: null }',
      `name: c, remove: data, warn: safe, ${tier('dev')}`,
      `name: d, remove: data, deny: safe, ${tier('prod')}`,
      'name: e, expect: allow, auditAnnotations: { mode: null }',
    ),
  );
  t.deepEqual(happenings(result), [
    ['expected: no audit annotation `mode`', 'happened: audit annotation `mode` "safe"'],
  ]);
});

test('a full review that names no rule holds only if exactly one fails, with its message', async (t) => {
  const review = (data) =>
    JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: {
        operation: 'CREATE',
        kind: { group: '', version: 'v1', kind: 'ConfigMap' },
        resource: { group: '', version: 'v1', resource: 'configmaps' },
        name: 'a',
        namespace: 'b',
        userInfo: { username: 'c' },
        object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'b' }, data },
      },
      response: { allowed: false, status: { message: 'must be safe', code: 403 } },
    });
  const lines = [{}, { owner: '' }, { mode: 'safe', owner: '' }].map(review).join('\n');
  t.deepEqual(
    happenings(await runChecks(t, policyModule(TWO_RULES), suite(...ALL_SIDES), { 'fixtures/maps/b.jsonl': lines })),
    [
      ['expected: one rule to deny', 'happened: denied by `safe`, `owned`'],
      ['expected: a message with "must be safe"', 'happened: "a has no owner"'],
    ],
  );
});

test('a rule that no fixture makes fail stops the build, and the suggested fixture mends that', async (t) => {
  const { text, found } = await runChecks(t, policyModule(SAFE_MODE), suite(BOTH_SIDES[0]));
  t.is(
    text,
    `policies/maps.ts:6:27 error[unproven-rule]: maps: no fixture makes the rule \`safe\` fail
  6 |   rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: 'mode must be safe' } },
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  this one would:
    name: safe fails
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
        namespace: shop
    deny: safe
  help: a rule is tested by a fixture that it passes and one that it fails`,
  );
  const again = await runChecks(t, policyModule(SAFE_MODE), suite(BOTH_SIDES[0]), {
    'fixtures/maps/b.yaml': suggestionOf(found[0]),
  });
  t.deepEqual(again.found, []);
});

test('a policy with no fixtures is given some to start with', async (t) => {
  const { found } = await runChecks(t, policyModule(TWO_RULES));
  t.like(found, [{ message: 'maps has no fixtures, so none of its rules is tested: safe, owned' }]);
  t.deepEqual((await runChecks(t, policyModule(TWO_RULES), suggestionOf(found[0]))).found, []);
});

test('a message that fails, or that the server would discard, stops the build', async (t) => {
  const withMessage = (message) =>
    policyModule(
      `  rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: ${message} } },`,
    );
  const failing = await runChecks(
    t,
    withMessage('({ object }) => cel<string>`string(${object}.data.why)`'),
    suite(...BOTH_SIDES),
  );
  t.regex(failing.text, /error\[message-fails\]: maps: in "wild", the message of `safe` fails: no such key: why/);
  for (const [why, flaw] of [
    ['" "', 'is empty'],
    ['"a\\nb"', 'holds a line break'],
    ['x'.repeat(5121), 'is too long'],
  ]) {
    const fixtures = suite(BOTH_SIDES[0], `name: wild, set: { data.mode: ${why} }, deny: safe`);
    const { found } = await runChecks(t, withMessage(`({ object }) => object.data?.['mode'] ?? 'none'`), fixtures);
    t.deepEqual(
      found.map(({ id, message }) => [id, message]),
      [['message-discarded', `maps: in "wild", the message of \`safe\` ${flaw}`]],
    );
  }
});

test('an allowed request that another policy denies is reported, until the fixture says so', async (t) => {
  const other = policyModule(
    `  rules: { named: { check: ({ object }) => object.metadata.name !== 'settings', message: 'that name is taken' } },`,
  );
  const more = {
    'policies/other.ts': other.replace("'maps'", "'other'"),
    'fixtures/other/a.yaml': suite('name: a, deny: named', 'name: b, set: { metadata.name: b }, expect: allow'),
  };
  t.is(
    (await runChecks(t, policyModule(SAFE_MODE), suite(...BOTH_SIDES), more)).text,
    `fixtures/maps/a.yaml:3:13 warning[denied-elsewhere]: maps: "safe" is allowed here, but the policy other denies it
  3 |   - { name: safe, expect: allow }
                  ^^^^
  policies/other.ts:6:28 \`named\` fails: that name is taken
  6 |   rules: { named: { check: ({ object }) => object.metadata.name !== 'settings', message: 'that name is taken' } },
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  help: if that is intended, add \`alsoDeniedBy: other\` to the fixture`,
  );
  t.deepEqual(
    (await runChecks(t, policyModule(SAFE_MODE), suite(`${BOTH_SIDES[0]}, alsoDeniedBy: other`, BOTH_SIDES[1]), more))
      .found,
    [],
  );
});

const LIMITS = `\nconst Limits = resource<{ most: number }>({ group: 'a.dev', version: 'v1', kind: 'Limits', plural: 'limits', scope: 'Cluster' });`;
const WITH_PARAMS = `  params: Limits,
  paramObjects: [{ metadata: { name: 'usual' }, most: 1 }],
  bindings: [{ paramRef: { name: 'usual' } }],
  rules: { few: { check: ({ object, params }) => Object.keys(object.data ?? {}).length <= params.most } },`;

test("a policy's own fixtures and param objects count", async (t) => {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } };
  const fixtures = [
    { name: 'none', object, expect: 'allow' },
    { name: 'two', object: { ...object, data: { a: '', b: '' } }, deny: 'few' },
  ];
  const { cases, found } = await runChecks(
    t,
    policyModule(`${WITH_PARAMS}\n  fixtures: ${JSON.stringify(fixtures)},`, { before: LIMITS }),
  );
  t.deepEqual([cases.length, found], [2, []]);
});

test('a param object of the wrong type is reported', async (t) => {
  const params = 'cluster: [{ apiVersion: a.dev/v1, kind: Limits, metadata: { name: usual }, most: many }]';
  const fixtures = suite(
    'name: a, expect: allow',
    'name: b, set: { data.b: b }, deny: few',
    `name: c, ${params}, expect: allow`,
  );
  const { found } = await runChecks(t, policyModule(WITH_PARAMS, { before: LIMITS }), fixtures);
  t.is(found.find(({ id }) => id === 'invalid-params').message, 'maps: in "c", `params.most` is not a number');
});

test("an environment's params must not turn a fixture into an error", async (t) => {
  const module = policyModule(`  params: ConfigMap,
  paramObjects: [{ metadata: { name: 'limits', namespace: 'a' }, data: { most: '1' } }],
  bindings: [{ paramRef: { name: 'limits', namespace: 'a' } }],
  rules: { few: { check: ({ object, params }) => !quantity(params.data?.['most'] ?? '0').isLessThan(quantity(object.data?.['b'] ? '2' : '1')) } },`);
  const config = `export default { environments: { prod: { policies: { maps: { paramObjects: [{ metadata: { name: 'limits', namespace: 'a' }, data: { most: 'many' } }] } } } } };`;
  const { found } = await runChecks(
    t,
    module,
    suite('name: a, expect: allow', 'name: b, set: { data.b: b }, deny: few'),
    {
      'vapc.config.ts': config,
    },
  );
  t.deepEqual(
    found.map(({ id }) => id),
    ['runtime-error'],
  );
  t.regex(found[0].message, /^maps: with the params of the environment prod, the rule `few` fails/);
});

test('filters choose policies and fixtures, and one that matches nothing is an error', async (t) => {
  const run = (options) => runChecks(t, policyModule(TWO_RULES), suite(...BOTH_SIDES), {}, options);
  const { cases, found } = await run({ policies: ['MAP'], name: 'wil' });
  t.deepEqual([cases.map(({ name }) => name), found], [['wild'], []]);
  await t.throwsAsync(run({ name: 'tame' }), { message: 'no fixture has "tame" in its name' });
  await t.throwsAsync(run({ policies: ['mpas'] }), { message: 'no policy has `mpas` in its name' });
});

test('a policy that denies many fixtures of others gets one warning', async (t) => {
  const strict = policyModule(`  rules: { named: { check: ({ object }) => object.metadata.name === 'b' } },`);
  const allowed = ['one', 'two'].map((name) => `name: ${name}, set: { metadata.name: ${name} }, expect: allow`);
  const { found } = await runChecks(t, policyModule(SAFE_MODE), suite(...BOTH_SIDES, ...allowed), {
    'policies/other.ts': strict.replace("'maps'", "'other'"),
    'fixtures/other/a.yaml': suite('name: a, deny: named', 'name: b, set: { metadata.name: b }, expect: allow'),
  });
  t.deepEqual(
    found.map(({ id, notes }) => [id, notes.at(-1).message]),
    [['denied-elsewhere', 'other denies 3 such fixtures: 3 of maps']],
  );
});

test('a ban that says so needs no fixture that passes, but still one that fails', async (t) => {
  const rules = `rules: { banned: { check: () => false } },`;
  const ban = policyModule(`${rules} accept: { 'vacuous-rule:banned': 'use Secrets' },`);
  t.deepEqual((await runChecks(t, ban, suite('name: any, deny: banned'))).found, []);
  t.deepEqual((await runChecks(t, policyModule(rules), suite('name: any, deny: banned'))).ids, ['unproven-rule']);
  const elsewhere = 'name: other, object: { apiVersion: v1, kind: Secret, metadata: { name: a } }, expect: not-matched';
  t.deepEqual((await runChecks(t, ban, suite(elsewhere))).ids, ['unproven-rule']);
});
