import test from 'ava';
import { mutate, mutationDiagnostics } from '#commands/build/mutants';
import { mutantsOf } from '#analysis/checks';
import { rendered } from '../fixtures/support.js';
import { load, policyModule, runChecks, suite } from './support.js';

const RULE = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] };
const manifestOf = (spec) => ({
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name: 'p' },
  spec: { matchConstraints: { resourceRules: [RULE] }, ...spec },
});
const variantsOf = (expression) =>
  mutantsOf(manifestOf({ validations: [{ expression }] })).map(
    ({ manifest }) => manifest.spec.validations[0].expression,
  );

for (const [expression, ...variants] of [
  ['a && (b || c)', 'true && (b || c)', 'a && true', 'a && (false || c)', 'a && (b || false)'],
  ['a < 5', 'a <= 5', 'a < 6', 'a < 4'],
  [`a in ['x', 'y']`, `a in ['y']`, `a in ['x']`],
  [`a.?b.orValue('') == 'x'`, `a.?b.orValue('') == 'xx'`],
  [`a.check('*')`],
  ['a.all(x, x)', 'a.exists(x, x)', 'a.all(x, true)', 'a.all(x, false)'],
  [`a.isLessThan(quantity('8Gi'))`, `!a.isGreaterThan(quantity('8Gi'))`, `a.isLessThan(quantity('9Gi'))`],
]) {
  test(`the mutants of ${expression}`, (t) => t.deepEqual(variantsOf(expression), ['true', 'false', ...variants]));
}

test('each part of what is matched has a mutant', (t) => {
  const matchConstraints = {
    resourceRules: [
      { ...RULE, operations: ['CREATE', 'UPDATE'] },
      { ...RULE, resources: ['secrets'], resourceNames: ['a'] },
    ],
    excludeResourceRules: [{ ...RULE, resources: ['nodes'] }],
    objectSelector: { matchLabels: { app: 'web' } },
  };
  const namespaceSelector = { matchExpressions: [{ key: 'tier', operator: 'In', values: ['a', 'b'] }] };
  const binding = { metadata: { name: 'b' }, spec: { matchResources: { namespaceSelector } } };
  t.deepEqual(
    mutantsOf(manifestOf({ matchConstraints }), [binding]).map(({ description }) => description),
    [
      "the policy matches pods without the operation 'CREATE'",
      "the policy matches pods without the operation 'UPDATE'",
      'the policy no longer matches pods',
      'the policy matches secrets of any name',
      'the policy no longer matches secrets',
      'the policy no longer excludes nodes',
      "the policy has its `objectSelector` without the label 'app'",
      "the binding `b` has its `namespaceSelector` without the label 'tier'",
      "the binding `b` has its `namespaceSelector` without the value 'a' of 'tier'",
      "the binding `b` has its `namespaceSelector` without the value 'b' of 'tier'",
    ],
  );
});

test('a subresource that is only ever updated has no mutants of other operations', (t) => {
  const resourceRules = [{ ...RULE, resources: ['pods/status'], operations: ['CREATE', 'UPDATE'] }];
  const descriptions = mutantsOf(manifestOf({ matchConstraints: { resourceRules } })).map(
    ({ description }) => description,
  );
  t.deepEqual(descriptions, ["the policy matches pods/status without the operation 'UPDATE'"]);
});

test('a variable that only a message uses has no mutants', (t) => {
  const variables = [
    { name: 'a', expression: '1' },
    { name: 'b', expression: 'variables.a' },
    { name: 'c', expression: `'x'` },
  ];
  const validations = [{ expression: 'variables.b == y', messageExpression: 'variables.c' }];
  const sites = mutantsOf(manifestOf({ variables, validations })).map(({ site }) => `${site.role}[${site.index}]`);
  t.deepEqual([...new Set(sites)], ['variable[0]', 'rule[0]']);
});

const MODULE = policyModule(`  operations: ['CREATE'],
  rules: { placed: { check: ({ object }) => ['shop', 'lab'].includes(object.metadata.namespace) } },`);
const FIXTURES = suite('name: a, expect: allow', 'name: b, set: { metadata.namespace: other }, deny: placed');

test('a survivor points at the TypeScript, with a fixture that would notice it', async (t) => {
  const { root, policy, read } = await load(t, MODULE, FIXTURES);
  t.is(
    rendered(mutationDiagnostics(await mutate(policy, read())), root),
    `policies/maps.ts:7:45 error[surviving-mutant]: maps: no fixture notices if the list lacks 'lab'
  7 |   rules: { placed: { check: ({ object }) => ['shop', 'lab'].includes(object.metadata.namespace) } },
                                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  in the CEL: 'lab'
  this one would:
    name: mutant 4 of placed, where the list lacks 'lab'
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
        namespace: lab
    expect: allow`,
  );
});

test('the suggested fixtures hold, and leave no survivor', async (t) => {
  const module = policyModule(`  namespaceSelector: { matchExpressions: [{ key: 'free', operator: 'DoesNotExist' }] },
  when: { human: ({ request }) => !request.userInfo.groups.includes('robots') },
  rules: { few: { check: ({ object }) => ['a', 'b'].includes(object.data?.['mode'] ?? '') || object.metadata.name.startsWith('x-') } },`);
  const fixtures = suite('name: a, set: { data.mode: a }, expect: allow', 'name: b, deny: few');
  const first = await load(t, module, fixtures);
  const { survivors } = await mutate(first.policy, first.read(), {});
  t.true(survivors.length >= 5);
  const pasted = Object.fromEntries(
    survivors.map(({ fixture = '' }, index) => [`fixtures/maps/m${index}.yaml`, fixture]),
  );
  t.deepEqual((await runChecks(t, module, fixtures, pasted)).found, []);
  const second = await load(t, module, fixtures, pasted);
  t.deepEqual(
    (await mutate(second.policy, second.read(), {})).survivors.filter(({ status }) => status !== 'equivalent'),
    [],
  );
});

test('a mutant that changes nothing is equivalent with the solver, and undecided without', async (t) => {
  const check = `({ object }) => object.metadata.name.startsWith('s') || object.metadata.name.startsWith('se')`;
  const module = policyModule(`  operations: ['CREATE'],\n  rules: { named: { check: ${check} } },`);
  const { policy, read } = await load(
    t,
    module,
    suite('name: a, set: { metadata.name: so }, expect: allow', 'name: b, set: { metadata.name: b }, deny: named'),
  );
  const statuses = async (solver) => (await mutate(policy, read(), solver)).survivors.map(({ status }) => status);
  t.deepEqual(
    [await statuses({}), await statuses()],
    [
      ['equivalent', 'equivalent'],
      ['undecided', 'undecided'],
    ],
  );
});

test('a fixture that needs a right is suggested with `can`', async (t) => {
  const check = `({ authorizer, object }) => object.metadata.name === 'settings' || can(authorizer, 'get', { resource: 'secrets', name: 'a' })`;
  const module = policyModule(`  operations: ['CREATE'],\n  rules: { named: { check: ${check} } },`);
  const { policy, read } = await load(
    t,
    module,
    suite('name: a, expect: allow', 'name: b, set: { metadata.name: b }, deny: named'),
  );
  const { survivors } = await mutate(policy, read());
  const fixtures = survivors.flatMap(({ fixture }) => fixture ?? []);
  t.regex(fixtures.join(''), /\ncan:\n {2}- verb: get\n {4}resource: secrets\n {4}name: a\nexpect: allow\n/);
  t.true(fixtures.length < survivors.filter(({ noticedBy }) => noticedBy).length, 'one fixture serves several mutants');
});
