// What compare-with-server.js draws from. Wherever the server's order is random, at most one thing can come first.
import fc from 'fast-check';
import {
  annotations,
  binding,
  cart,
  crd,
  GROUP,
  named,
  namespace,
  object,
  policy,
  rbac,
  requestFor,
  rule,
} from '../../test/admission/support.js';

const oneOf = (...values) => fc.constantFrom(...values);
const someOf = (values, maxLength = 2) => fc.shuffledSubarray(values, { minLength: 1, maxLength });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const quota = (kind, metadata, max) => object(`${GROUP}/v1`, kind, metadata, { spec: { max } });
const RBAC = 'rbac.authorization.k8s.io';

const STORED_CART = cart({}, { name: 'kept', labels: { a: '1' } });
const STORED_MAP = object('v1', 'ConfigMap', { name: 'kept', namespace: 'us' }, { data: { max: '3' } });
const asDefaulted = (name) => ({ ...namespace(name, { a: '1', 'kubernetes.io/metadata.name': name }), spec: {} });
const EU = asDefaulted('eu');

export const WORLD = [
  EU,
  namespace('us', { b: '2' }),
  crd('Cart'),
  crd('Depot', 'Cluster'),
  crd('Cap', 'Namespaced', { type: 'object', properties: { max: { type: 'integer', default: 7 } } }),
  quota('Cap', { name: 'main', namespace: 'eu', labels: { set: 'a' } }, 2),
  quota('Cap', { name: 'other', namespace: 'us', labels: { set: 'b' } }),
  quota('Depot', { name: 'main', labels: { set: 'a' } }, 4),
  STORED_CART,
  STORED_MAP,
  rbac(
    'ClusterRole',
    { name: 'writer' },
    { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['create', 'patch', 'delete'] }] },
  ),
  rbac(
    'ClusterRoleBinding',
    { name: 'ann' },
    {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'writer' },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: 'ann' }],
    },
  ),
];

/** Costs nearly the limit of an expression on the longer strings. */
const COSTLY = '!object.spec.text.contains(object.spec.text + "y")';
const CONDITIONS = [
  'true',
  'object.spec.n < 5',
  '  object.spec.n != 9 &&\n  object.spec.m != "" ',
  'has(object.spec.m)',
  'namespaceObject == null',
  'namespaceObject.metadata.name == "eu"',
  'authorizer.requestResource.check("create").allowed()',
  'authorizer.path("/metrics").check("get").allowed()',
  COSTLY,
];
const CHECKS = [
  ...CONDITIONS,
  'false',
  'variables.n > 1',
  'variables.costly',
  'variables.may',
  'variables.twice < 9 || true',
];
const TEXTS = [
  'string(object.spec.m)',
  '"n <&> " + string(variables.n)',
  'string(variables.may)',
  'string(variables.costly)',
  `string(${COSTLY})`,
  'string(object.spec.text)',
  'string(object.spec.text) + "é" + string(object.spec.text)',
  'string(namespaceObject.status.phase) + string(namespaceObject.spec.finalizers[0])',
  'string(has(dyn(namespaceObject).kind))',
  'string(dyn(request).size()) + string(dyn(request).uid) + string(dyn(request).object == null)',
];
const VARIABLES = named({
  n: 'object.spec.n',
  twice: 'variables.n * 2',
  costly: COSTLY,
  may: 'authorizer.group("").resource("pods").check("get").allowed()',
});

const repeated = (arbitrary, times) =>
  fc
    .array(fc.tuple(arbitrary, oneOf(1, 1, 1, times)), { minLength: 1, maxLength: 3 })
    .map((runs) => runs.flatMap(([item, count]) => Array(count).fill(item)));
const numbered = (items) => Object.fromEntries(items.slice(0, 20).map((item, index) => [`k${index}`, item]));

const validation = fc.record({
  expression: oneOf(...CHECKS),
  message: maybe(oneOf('fixed', ' padded\n')),
  messageExpression: maybe(oneOf(...TEXTS)),
  reason: maybe(oneOf('Forbidden', 'Invalid', 'RequestEntityTooLarge')),
});

const paramKind = oneOf(
  [`${GROUP}/v1`, 'Cap'],
  [`${GROUP}/v2`, 'Cap'],
  [`${GROUP}/v1`, 'Depot'],
  ['v1', 'ConfigMap'],
  [`${GROUP}/v1`, 'Gone'],
);
const paramRef = fc
  .tuple(
    oneOf({ name: 'main' }, { name: 'kept' }, { selector: {} }, { selector: { matchLabels: { set: 'b' } } }),
    maybe(oneOf('eu', 'us')),
    oneOf('Allow', 'Deny'),
  )
  .map(([which, namespace, parameterNotFoundAction]) => ({ ...which, namespace, parameterNotFoundAction }));
const PARAM_CHECK = {
  expression: 'object.spec.n <= params.spec.max',
  messageExpression: 'string(params.apiVersion) + string(params.kind) + string(params.spec.max)',
};

/** Gives a policy and a binding that concern only the cart of their own name. */
export const suite = fc
  .record({
    failurePolicy: maybe(oneOf('Fail', 'Ignore')),
    conditions: maybe(repeated(oneOf(...CONDITIONS), 3)),
    validations: repeated(validation, 11),
    values: maybe(repeated(oneOf(...TEXTS, 'null', 'authorizer.path("/").check("get").reason()'), 11)),
    kind: maybe(paramKind),
    paramRef: maybe(paramRef),
    validationActions: oneOf(['Deny'], ['Warn'], ['Audit'], ['Audit', 'Deny'], ['Warn', 'Audit']),
  })
  .map(({ failurePolicy, conditions, validations, values, kind, paramRef, validationActions }) => (name) => [
    policy({
      name,
      failurePolicy,
      matchConstraints: { resourceRules: [rule({ resourceNames: [name] })] },
      paramKind: kind && { apiVersion: kind[0], kind: kind[1] },
      matchConditions: conditions && named(numbered(conditions)),
      variables: VARIABLES,
      validations: [...(kind ? [PARAM_CHECK] : []), ...validations],
      auditAnnotations: values && annotations(numbered(values)),
    }),
    binding({ name, policyName: name, paramRef, validationActions }),
  ]);

export const cartOf = fc
  .record({
    n: oneOf(1, 3, 9, 'x', undefined),
    m: oneOf('hi', '', ' a\u0085', 'a\nb', 'a\tb', 'q"\\\u2028', 'w'.repeat(3000), undefined),
    text: oneOf(0, 5120, 5121, 9500, 9900, 10_239, 30_000).map((length) => 'x'.repeat(length)),
    namespace: oneOf('eu', 'us'),
  })
  .map(
    ({ namespace, ...spec }) =>
      (name) =>
        JSON.parse(JSON.stringify(cart(spec, { name, namespace }))),
  );

const wild = (...values) => fc.oneof(oneOf(['*']), someOf(values));
const randomRule = fc.record({
  apiGroups: wild('', GROUP, 'events.k8s.io', 'autoscaling', 'admissionregistration.k8s.io'),
  apiVersions: wild('v1', 'v2'),
  operations: wild('CREATE', 'UPDATE', 'DELETE'),
  resources: fc.oneof(
    oneOf(['*'], ['*/*'], ['*/status'], ['namespaces/*']),
    someOf(['carts', 'depots', 'namespaces', 'events', 'configmaps'], 3),
  ),
  resourceNames: oneOf(undefined, undefined, undefined, ['kept', 'eu']),
  scope: oneOf(undefined, undefined, '*', 'Cluster', 'Namespaced'),
});
const selector = oneOf(
  ...Array(5).fill(undefined),
  { matchLabels: { a: '1' } },
  { matchExpressions: [{ key: 'a', operator: 'NotIn', values: ['1'] }] },
  { matchExpressions: [{ key: 'b', operator: 'DoesNotExist' }] },
  { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'Exists' }] },
);
const matchResources = fc.record({
  matchPolicy: maybe(oneOf('Exact', 'Equivalent')),
  namespaceSelector: selector,
  objectSelector: selector,
  resourceRules: fc.array(randomRule, { minLength: 2, maxLength: 5 }),
  excludeResourceRules: fc.array(randomRule, { maxLength: 1 }),
});

const SEEN = annotations({
  as: '[request.kind.group, request.kind.version, request.resource.version, request.requestKind.version].join(" ")',
  object: 'string(object.apiVersion)',
  namespace: 'string(namespaceObject.metadata.name)',
  event:
    'string(object.?note.orValue("-")) + string(has(object.involvedObject)) + string(has(object.reportingInstance))',
  scaler:
    'string(has(object.spec.targetCPUUtilizationPercentage)) + string(object.spec.?metrics[0].resource.target.averageUtilization.orValue(0))',
});

/** Gives a policy that records what it saw, and its binding. */
export const matcher = fc
  .tuple(matchResources, maybe(matchResources), oneOf('true', 'true', 'request.resource.version == "v1"'))
  .map(([matchConstraints, matchResources, condition]) => (name) => [
    policy({
      name,
      matchConstraints,
      matchConditions: named({ condition }),
      validations: [],
      auditAnnotations: SEEN,
      failurePolicy: 'Ignore',
    }),
    binding({ name, policyName: name, matchResources }),
  ]);

const update = (stored, labels, fields) =>
  requestFor(
    { ...stored, metadata: { ...stored.metadata, labels: { ...stored.metadata.labels, ...labels } } },
    { operation: 'UPDATE', oldObject: stored, ...fields },
  );
const deletion = (stored) => requestFor(stored, { operation: 'DELETE', object: null, oldObject: stored });
const inEu = { name: 'new', namespace: 'eu' };
const scaler = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' }, maxReplicas: 2 };
const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } };
const eventSource = {
  reportingInstance: 'i',
  action: 'a',
  reason: 'r',
  type: 'Normal',
  eventTime: '2025-01-01T00:00:00.000000Z',
};

export const MATCHING_REQUESTS = [
  ...[
    cart(),
    { ...cart({}, { namespace: 'us', labels: { b: '2' } }), apiVersion: `${GROUP}/v2` },
    quota('Depot', { name: 'new', labels: { a: '1' } }, 1),
    asDefaulted('new'),
    object('v1', 'Event', inEu, { involvedObject: inEu, message: 'm', reportingComponent: '', reportingInstance: '' }),
    object('events.k8s.io/v1', 'Event', inEu, {
      regarding: inEu,
      note: 'n',
      reportingController: 'a.b/c',
      ...eventSource,
    }),
    object('autoscaling/v1', 'HorizontalPodAutoscaler', inEu, {
      spec: { ...scaler, targetCPUUtilizationPercentage: 70 },
    }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', inEu, { spec: { ...scaler, metrics: [cpu] } }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', { name: 'new' }),
    object('authentication.k8s.io/v1', 'SelfSubjectReview', {}),
    binding({ name: 'new' }),
  ].map((subject) => requestFor(subject)),
  update(STORED_CART, { a: '2', b: '2' }),
  update(STORED_MAP, { a: '1' }),
  update(EU, { a: '2', b: '2' }),
  update(EU, { a: '2' }, { subResource: 'status' }),
  ...[STORED_CART, STORED_MAP, EU].map(deletion),
];

const VERBS = ['get', 'list', 'update'];
const roleRule = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      verbs: wild(...VERBS),
      apiGroups: wild('', GROUP),
      resources: someOf(['*', 'carts', 'pods', 'pods/log', '*/log', 'pods/*']),
      resourceNames: maybe(someOf(['a', 'b', '*'])),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({ verbs: wild('get', 'post'), nonResourceURLs: someOf(['/logs', '/logs/*', '/l*']) }),
  },
);
const subject = oneOf(
  { apiGroup: RBAC, kind: 'User', name: 'bo' },
  { apiGroup: RBAC, kind: 'Group', name: 'dev' },
  { apiGroup: RBAC, kind: 'Group', name: 'system:serviceaccounts:eu' },
  { kind: 'ServiceAccount', name: 'bot', namespace: 'us' },
);

export const rbacObjects = fc
  .array(
    fc.tuple(fc.array(roleRule, { minLength: 1, maxLength: 2 }), subject, oneOf('eu', 'us', undefined), fc.boolean()),
    { minLength: 10, maxLength: 10 },
  )
  .map((grants) =>
    grants.flatMap(([rules, subject, namespace, isLocal], index) => {
      const name = `r${index}`;
      const kind = namespace && isLocal && rules.every(({ resources }) => resources) ? 'Role' : 'ClusterRole';
      const role = rbac(kind, { name, namespace: kind === 'Role' ? namespace : undefined }, { rules });
      const subjects = [subject, ...(kind === 'Role' ? [{ kind: 'ServiceAccount', name: 'bot' }] : [])];
      const roleRef = { apiGroup: RBAC, kind, name };
      const bound = rbac(namespace ? 'RoleBinding' : 'ClusterRoleBinding', { name, namespace }, { roleRef, subjects });
      return index === 0 ? [bound] : [role, bound];
    }),
  );

const account = (namespace, name) => ({
  username: `system:serviceaccount:${namespace}:${name}`,
  groups: [`system:serviceaccounts:${namespace}`],
});
const user = oneOf(
  { username: 'bo', groups: [] },
  { username: 'cy', groups: ['dev', 'system:authenticated'] },
  { username: 'root', groups: ['system:masters'] },
  { username: 'system:kube-scheduler', groups: [] },
  account('eu', 'bot'),
  account('us', 'bot'),
  account('kube-system', 'job-controller'),
);

export const accessQuery = fc.oneof(
  fc.record({
    user,
    verb: oneOf('get', 'post'),
    path: oneOf('/logs', '/logs/', '/logs/a', '/lx', '/healthz', '/apis/a'),
  }),
  fc.record({
    user,
    verb: oneOf(...VERBS, '*'),
    group: oneOf('', '', GROUP, '*'),
    resource: oneOf('carts', 'pods', 'pods', 'pods/log', '*'),
    subresource: oneOf('', '', 'log'),
    namespace: oneOf('', 'eu', 'us', 'kube-system'),
    name: oneOf('', 'a', '*'),
  }),
);
