import test from 'ava';
import {
  admissionWith,
  annotations,
  binding,
  cart,
  crd,
  GROUP,
  named,
  namespace,
  object,
  policy,
  requestFor,
  rule,
} from './support.js';

const WORLD = [crd('Cart'), namespace('eu', { zone: 'a' })];
const ANYTHING = rule({ apiGroups: ['*'], resources: ['*/*'] });

/** `admit` and `trace` index the policies differently, so both are asked. */
function matches(match, request, matchResources) {
  const constraints = { resourceRules: [ANYTHING], ...match };
  const admission = admissionWith([...WORLD, policy({ matchConstraints: constraints }), binding({ matchResources })]);
  const { allowed } = admission.admit(request);
  return allowed === admission.trace(request).response.allowed ? !allowed : 'admit and trace differ';
}

const CART = requestFor(cart());
const STATUS = { ...CART, operation: 'UPDATE', subResource: 'status' };
const NAMESPACE = requestFor(namespace('eu', { zone: 'new' }));
const NODE = requestFor(object('v1', 'Node', { name: 'n' }));

const RULES = [
  [{ operations: ['UPDATE'] }, CART, false],
  [{ operations: ['DELETE', 'CREATE'] }, CART, true],
  [{ apiGroups: [''] }, CART, false],
  [{ resources: ['*'] }, CART, true],
  [{ resources: ['*'] }, STATUS, false],
  [{ resources: ['carts/*'] }, CART, true],
  [{ resources: ['carts/*'] }, STATUS, true],
  [{ resources: ['*/status'] }, STATUS, true],
  [{ resources: ['*/status'] }, CART, false],
  [{ resourceNames: ['c'] }, CART, true],
  [{ resourceNames: ['*'] }, CART, false],
  [{ scope: 'Cluster' }, CART, false],
  [{ ...ANYTHING, scope: 'Cluster' }, NAMESPACE, true],
  [{ ...ANYTHING, scope: 'Namespaced' }, NAMESPACE, false],
  [{ ...ANYTHING, scope: 'Namespaced' }, NODE, false],
];
for (const [fields, request, isCovered] of RULES) {
  const subject = [request.resource.resource, request.subResource].filter(Boolean).join('/');
  test(`${JSON.stringify(fields)} ${isCovered ? 'covers' : 'does not cover'} ${subject}`, (t) => {
    t.is(matches({ resourceRules: [rule(fields)] }, request), isCovered);
    t.is(matches({ excludeResourceRules: [rule(fields)] }, request), !isCovered);
    t.is(matches({}, request, { resourceRules: [rule(fields)] }), isCovered);
  });
}

test('each operator of a selector', (t) => {
  const labelled = requestFor(cart({}, { labels: { a: '1' } }));
  const selects = (key, operator, values) =>
    matches({ objectSelector: { matchExpressions: [{ key, operator, values }] } }, labelled);
  t.deepEqual([selects('a', 'In', ['1']), selects('a', 'In', ['2']), selects('b', 'In', [''])], [true, false, false]);
  t.deepEqual(
    [selects('a', 'NotIn', ['1']), selects('a', 'NotIn', ['2']), selects('b', 'NotIn', [''])],
    [false, true, true],
  );
  t.deepEqual([selects('a', 'Exists'), selects('constructor', 'Exists')], [true, false]);
  t.deepEqual([selects('a', 'DoesNotExist'), selects('b', 'DoesNotExist')], [false, true]);
});

test('an object selector takes the old object or the new, and never the options of a CONNECT', (t) => {
  const match = { objectSelector: { matchLabels: { a: '1' } } };
  t.true(matches(match, { ...CART, operation: 'UPDATE', oldObject: cart({}, { labels: { a: '1' } }) }));
  t.false(matches(match, { ...CART, operation: 'DELETE', object: null, oldObject: cart() }));
  const absent = { objectSelector: { matchExpressions: [{ key: 'a', operator: 'DoesNotExist' }] } };
  t.false(matches(absent, { ...CART, operation: 'CONNECT', subResource: 'exec', object: { kind: 'PodExecOptions' } }));
});

const inZone = (zone) => ({ namespaceSelector: { matchLabels: { zone } } });

test('a namespace selector reads the cluster, and lets every cluster-scoped object through', (t) => {
  t.deepEqual(
    [matches(inZone('a'), CART), matches(inZone('b'), CART), matches({}, CART, inZone('b'))],
    [true, false, false],
  );
  t.true(matches(inZone('b'), NODE));
});

test('a Namespace is selected by its new labels when written whole, and else by its stored ones', (t) => {
  const stored = namespace('eu', { zone: 'a' });
  t.true(matches(inZone('new'), { ...NAMESPACE, operation: 'UPDATE', oldObject: stored }));
  t.true(matches(inZone('a'), { ...NAMESPACE, operation: 'UPDATE', oldObject: stored, subResource: 'finalize' }));
  t.true(matches(inZone('a'), { ...NAMESPACE, operation: 'DELETE', object: null }));
});

test('a namespace that is not given has only its name as a label', (t) => {
  const request = requestFor(cart({}, { namespace: 'far' }));
  t.true(matches({ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'far' } } }, request));
});

test('what is remembered of one request does not decide another', (t) => {
  const matchConstraints = { resourceRules: [rule({ resourceNames: ['c'] })], ...inZone('a') };
  const admission = admissionWith([...WORLD, policy({ matchConstraints }), binding()]);
  const requests = [{ ...CART, namespace: 'us' }, { ...CART, name: 'd' }, CART, STATUS, CART];
  t.deepEqual(
    requests.map((request) => admission.admit(request).allowed),
    [true, true, false, true, false],
  );
});

test('policies, bindings and access reviews are exempt, but webhook configurations are not', (t) => {
  const named = (apiVersion, kind) => requestFor(object(apiVersion, kind, { name: 'x' }));
  t.false(matches({}, requestFor(policy())));
  t.false(matches({}, requestFor(binding())));
  t.false(matches({}, named('authorization.k8s.io/v1', 'SubjectAccessReview')));
  t.false(matches({}, named('authentication.k8s.io/v1', 'TokenReview')));
  t.true(matches({}, named('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration')));
});

/** The values of expressions in a policy that matches by `fields`. */
function seen(fields, request, expressions, spec) {
  const auditAnnotations = annotations(Object.fromEntries(expressions.map((text, i) => [`k${i}`, `string(${text})`])));
  const matchConstraints = { resourceRules: [rule(fields)] };
  const objects = [...WORLD, policy({ matchConstraints, validations: [], auditAnnotations, ...spec }), binding()];
  const { status, auditAnnotations: values = {} } = admissionWith(objects).admit(request);
  return status?.message ?? Object.values(values);
}

test('Equivalent matches another version of a CRD and converts the object; Exact does not', (t) => {
  const expressions = [
    'object.apiVersion',
    'request.kind.version',
    'request.resource.version',
    'request.requestKind.version',
  ];
  const matchConditions = named({ asAsked: 'request.resource.version == "v1" && request.kind.version == "v2"' });
  t.deepEqual(seen({ apiVersions: ['v2'] }, CART, expressions, { matchConditions }), [`${GROUP}/v2`, 'v2', 'v2', 'v1']);
  t.false(matches({ resourceRules: [rule({ apiVersions: ['v2'] })], matchPolicy: 'Exact' }, CART));
  t.false(matches({ resourceRules: [rule({ apiVersions: ['v3'] })] }, CART));
});

test('a review that a webhook got in another version is matched as it was asked for', (t) => {
  const converted = requestFor(
    { ...cart(), apiVersion: `${GROUP}/v2` },
    { requestKind: CART.kind, requestResource: CART.resource },
  );
  t.deepEqual(seen({}, converted, ['object.apiVersion']), [`${GROUP}/v1`]);
});

test('Events and autoscalers are converted between their versions', (t) => {
  const convert = (from, kind, fields, to, expression) => {
    const [version, group = ''] = to.split('/').reverse();
    const request = requestFor(object(from, kind, { name: 'x', namespace: 'eu' }, fields));
    return seen({ apiGroups: [group], apiVersions: [version], resources: ['*'] }, request, [expression])[0];
  };
  t.is(convert('v1', 'Event', { message: 'm' }, 'events.k8s.io/v1', 'object.note'), 'm');
  t.is(convert('events.k8s.io/v1', 'Event', { regarding: { name: 'r' } }, 'v1', 'object.involvedObject.name'), 'r');
  const kind = 'HorizontalPodAutoscaler';
  const v1 = { spec: { targetCPUUtilizationPercentage: 70 } };
  t.is(
    convert('autoscaling/v1', kind, v1, 'autoscaling/v2', 'object.spec.metrics[0].resource.target.averageUtilization'),
    '70',
  );
  const v2 = {
    spec: { metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { averageUtilization: 60 } } }] },
  };
  t.is(convert('autoscaling/v2', kind, v2, 'autoscaling/v1', 'object.spec.targetCPUUtilizationPercentage'), '60');
});

test('request leaves out what is empty', (t) => {
  const bare = { ...NODE, name: '', userInfo: { username: 'ann', groups: [], extra: {} } };
  const fields = ['name', 'namespace', 'subResource', 'userInfo.groups', 'userInfo.extra', 'userInfo.uid'];
  t.deepEqual(
    seen(
      ANYTHING,
      bare,
      fields.map((field) => `has(request.${field})`),
    ),
    Array(6).fill('false'),
  );
  t.deepEqual(seen(ANYTHING, bare, ['request.dryRun', 'request.options == null', 'oldObject == null']), [
    'false',
    'true',
    'true',
  ]);
  t.deepEqual(seen(ANYTHING, STATUS, ['request.subResource', 'request.requestSubResource']), ['status', 'status']);
});

test('namespaceObject is the stored Namespace, but null in conditions and for what is cluster-scoped', (t) => {
  const matchConditions = named({ unseen: 'namespaceObject == null' });
  const expressions = ['metadata.labels.zone', 'spec.finalizers[0]', 'status.phase'].map(
    (path) => `namespaceObject.${path}`,
  );
  t.deepEqual(seen({}, CART, expressions, { matchConditions }), ['a', 'kubernetes', 'Active']);
  for (const request of [NODE, NAMESPACE]) t.deepEqual(seen(ANYTHING, request, ['namespaceObject == null']), ['true']);
});
