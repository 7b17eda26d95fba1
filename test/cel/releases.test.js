import test from 'ava';
import { admissionEnvironment, compile, DEFAULT_COST_GATE, includesLibrary, parse, print } from '#cel';
import { Admission } from '#targets';
import { evaluate } from './libraries/table.js';

const LONG = `'${'a'.repeat(100)}'`;

// An expression, and what it gives on 1.36 and on 1.37.
const CHANGES = [
  ["{'a-b': 1}.`a-b`", "refused: unsupported syntax: '`'", '1'],
  ["has({'a/b': 1}.`a/b`) && !{'a': 1}.?`b.c`.hasValue()", "refused: unsupported syntax: '`'", 'true'],
  [
    "optional.of('1Gi').optMap(s, quantity(s)).value()",
    'error: unsupported conversion to ref.Val: (*resource.Quantity)1Gi',
    "quantity('1Gi')",
  ],
  ['dyn(1).orValue(2)', '1', 'error: no such overload'],
  ["[quantity('1.5Gi')].all(q, q.add(1) == q)", 'true', 'false'],
  ["'ab'.indexOf('', 5)", '5', '2'],
  ["'ab'.lastIndexOf('', -1)", '-1', 'error: index out of range: -1'],
  ["timestamp(0).getHours('+00:60')", '1', 'error: timezone offset minutes out of range [0, 59]: +00:60'],
  ['lists.range(-1)', '[]', 'error: lists.range: size must be non-negative, got -1'],
  [
    'duration(1 + 1)',
    "error: type conversion error from 'int' to 'google.protobuf.Duration'",
    "refused: found no matching overload for 'duration' applied to '(int)'",
  ],
  ['[1].map(object, .object)', '[1]', '[2]'],
  ["[{'IP': 1}].map(net, dyn(net.IP))", '[net.IP]', '[1]'],
];

for (const [text, before, after] of CHANGES) {
  test(`1.37 changes ${text}`, (t) => {
    const shown = ['1.36', '1.37'].map((kubernetes) => evaluate(text, { kubernetes, object: 2 }).shown);
    t.deepEqual(shown, [before, after]);
  });
}

test('1.37 charges for a prefix and not the string, and for the function `matches` as for the method', (t) => {
  const costs = (text) => ['1.36', '1.37'].map((kubernetes) => evaluate(text, { kubernetes }).cost);
  t.deepEqual(costs(`${LONG}.startsWith('a')`), [10, 1]);
  t.deepEqual(costs(`matches(${LONG}, 'a')`), [1, 11]);
});

test('a refusal names the release that takes backticks, and they survive printing', (t) => {
  t.throws(() => compile('object.`a-b`', admissionEnvironment({ kubernetes: '1.36' })), {
    message: /1\.37 is the first/,
  });
  t.is(print(parse('object.`a-b`.`c`')), 'object.`a-b`.c');
});

test('`includes` waits for the release after 1.37', (t) => {
  const environment = admissionEnvironment({ kubernetes: '1.37' });
  const text = "[[1, 2].includes(2), 'ab'.includes('a'), 'a'.includes('a')]";
  t.throws(() => compile(text, environment), { message: /the release after 1\.37 is the first/ });
  const libraries = [{ ...includesLibrary, since: '1.37' }];
  t.deepEqual(compile(text, { ...environment, libraries }).evaluate({}).value, [true, false, true]);
});

// Measured on servers of each release.
test("before 1.32, Kubernetes' own functions cost 1 where the gate is at its default", (t) => {
  const cost = (text, kubernetes) => evaluate(text, { kubernetes, [DEFAULT_COST_GATE]: true }).cost;
  for (const [text, before, after] of [
    [`${LONG}.lowerAscii()`, 1, 10],
    [`${LONG}.find('a')`, 1, 11],
    [`${LONG}.matches('a')`, 11, 11],
    ['[1, 2, 3].sum()', 1, 3],
  ]) {
    t.deepEqual(
      [cost(text, '1.31'), cost(text, '1.32'), evaluate(text, { kubernetes: '1.31' }).cost],
      [before, after, after],
      text,
    );
  }
});

/** The verdict or the error of one validation on an update of `oldObject` to `object`. */
function verdictOf(expression, options, [group, resource], object, oldObject = object) {
  const resourceRules = [{ apiGroups: [group], apiVersions: ['v1'], operations: ['UPDATE'], resources: [resource] }];
  const admission = new Admission({
    ...options,
    policies: [
      { metadata: { name: 'p' }, spec: { matchConstraints: { resourceRules }, validations: [{ expression }] } },
    ],
    bindings: [{ metadata: { name: 'p' }, spec: { policyName: 'p', validationActions: ['Deny'] } }],
  });
  const { allowed, status } = admission.admit({
    operation: 'UPDATE',
    kind: { group, version: 'v1', kind: object.kind },
    resource: { group, version: 'v1', resource },
    namespace: 'shop',
    userInfo: { username: 'ann', groups: ['staff'] },
    object,
    oldObject,
  });
  return /resulted in error: (.*)/.exec(status?.message)?.[1] ?? allowed;
}

const withMemory = (memory, apiVersion = 'v1', kind = 'Pod') => ({
  apiVersion,
  kind,
  metadata: { name: 'web' },
  spec: { containers: [{ name: 'web', resources: { limits: { memory } } }] },
});
const PODS = ['', 'pods'];

test('from 1.37 built-in objects compare as Go values, and custom ones still as JSON', (t) => {
  const limits = (name) => `${name}.spec.containers[0].resources.limits`;
  const pods = [withMemory('1Gi'), withMemory('1073741824')];
  const widgets = ['1Gi', '1073741824'].map((memory) => withMemory(memory, 'example.com/v1', 'Widget'));
  for (const [expression, before, after, custom] of [
    ['object.spec == oldObject.spec', false, true, false],
    ['object.spec.containers[0] in oldObject.spec.containers', false, true, false],
    [`${limits('object')} == ${limits('oldObject')}`, false, false, false],
    ["object.spec.containers == 'x'", false, 'no such overload', false],
    ["object.spec.containers != 'x' && !('x' == object.spec) && !(object.spec == null)", true, true, true],
    ["dyn(request.userInfo.groups) == 'x'", false, 'no such overload', 'no such overload'],
  ]) {
    const verdicts = [
      verdictOf(expression, { kubernetes: '1.36' }, PODS, ...pods),
      verdictOf(expression, { kubernetes: '1.37' }, PODS, ...pods),
      verdictOf(expression, { kubernetes: '1.37' }, ['example.com', 'widgets'], ...widgets),
    ];
    t.deepEqual(verdicts, [before, after, custom], expression);
  }
  t.false(verdictOf('object.spec == oldObject.spec', { kubernetes: '1.37' }, PODS, pods[0], withMemory('2Gi')));
});

test('comparing optionals costs by what they hold only from 1.33', (t) => {
  const text = `optional.of(${LONG}) == optional.of(${LONG})`;
  t.deepEqual(
    ['1.32', '1.33'].map((kubernetes) => evaluate(text, { kubernetes }).cost),
    [3, 12],
  );
});

test('three authorizer checks pass the cost limit on 1.30 only once the cluster is upgraded', (t) => {
  const checks = "[1, 2, 3].all(n, !authorizer.path('/x').check('put').allowed())";
  const on = (options) => verdictOf(checks, options, PODS, withMemory('1Gi'));
  t.true(on({ kubernetes: '1.30', defaultCostGate: true }));
  t.regex(on({ kubernetes: '1.32', defaultCostGate: true }), /cost limit/);
  t.regex(on({ kubernetes: '1.30' }), /cost limit/);
});
