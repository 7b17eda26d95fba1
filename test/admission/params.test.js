import test from 'ava';
import {
  admissionWith,
  annotations,
  binding,
  cart,
  clusterOf,
  crd,
  denial,
  GROUP,
  object,
  policy,
  requestFor,
  rule,
} from './support.js';

const param = (kind, metadata, max) => object(`${GROUP}/v1`, kind, metadata, { spec: { max } });
const CRDS = [
  crd('Cap', 'Namespaced', { type: 'object', properties: { max: { type: 'integer', default: 7 } } }),
  crd('Roof', 'Cluster'),
];
const PARAMS = [
  param('Cap', { name: 'main', namespace: 'eu', labels: { set: 'a' } }, 1),
  param('Cap', { name: 'spare', namespace: 'eu' }),
  param('Cap', { name: 'main', namespace: 'us' }, 3),
  param('Cap', { name: 'main' }, 4),
  param('Roof', { name: 'main' }, 5),
];

function admit(
  paramRef,
  { kind = 'Cap', version = 'v1', namespace = 'eu', world = [...CRDS, ...PARAMS], ...spec } = {},
) {
  const manifest = policy({
    paramKind: { apiVersion: `${GROUP}/${version}`, kind },
    matchConstraints: { resourceRules: [rule()] },
    validations: [],
    auditAnnotations: annotations({ max: 'params == null ? "none" : string(params.spec.max)' }),
    ...spec,
  });
  const bound = binding({
    paramRef: paramRef && { parameterNotFoundAction: 'Deny', ...paramRef },
    validationActions: ['Warn'],
  });
  return admissionWith([...world, manifest, bound]).admit(requestFor(cart({}, { namespace })));
}

const found = (...args) => admit(...args).auditAnnotations?.['p/max'];

test("a name is looked up in the request's namespace, unless the binding gives one", (t) => {
  t.is(found({ name: 'main' }), '1');
  t.is(found({ name: 'main' }, { namespace: 'us' }), '3');
  t.is(found({ name: 'main', namespace: 'default' }), '4');
  t.is(found({ name: 'main' }, { kind: 'Roof' }), '5');
});

test("a selector runs the policy once for each object, which has its CRD's defaults", (t) => {
  t.is(found({ selector: { matchLabels: { set: 'a' } } }), '1');
  t.is(found({ selector: {} }), '1, 7');
});

test('with no paramRef, params is null', (t) => {
  t.is(found(undefined), 'none');
});

test('params come in the version that the policy names', (t) => {
  const auditAnnotations = annotations({ max: 'string(params.apiVersion)' });
  t.is(found({ name: 'main' }, { version: 'v2', auditAnnotations }), `${GROUP}/v2`);
});

test('a later object replaces an earlier one of its name', (t) => {
  t.is(found({ name: 'main' }, { world: [...PARAMS, param('Cap', { name: 'main', namespace: 'eu' }, 9)] }), '9');
});

test('without a CRD, the objects show whether their kind is namespaced', (t) => {
  t.is(found({ name: 'main' }, { world: PARAMS, namespace: 'us' }), '3');
  t.is(found({ name: 'main' }, { world: PARAMS, kind: 'Roof' }), '5');
});

const MISCONFIGURED = [
  [{ name: 'gone' }, {}, 'binding: no params found for policy binding with `Deny` parameterNotFoundAction'],
  [
    { name: 'main' },
    { namespace: '' },
    'binding: cannot use namespaced paramRef in policy binding that matches cluster-scoped resources',
  ],
  [
    { name: 'main', namespace: 'eu' },
    { kind: 'Roof' },
    'binding: paramRef.namespace must not be provided for a cluster-scoped `paramKind`',
  ],
  [
    { name: 'main' },
    { kind: 'Gone' },
    `policy: failed to find resource referenced by paramKind: '${GROUP}/v1, Kind=Gone'`,
  ],
];
for (const [paramRef, options, message] of MISCONFIGURED) {
  test(`even under Warn, a request is denied for ${message}`, (t) => {
    t.is(denial(admit(paramRef, options)), `failed to configure ${message}`);
    t.true(admit(paramRef, { ...options, failurePolicy: 'Ignore' }).allowed);
  });
}

test('with Allow, a missing param means that nothing runs', (t) => {
  t.deepEqual(admit({ name: 'gone', parameterNotFoundAction: 'Allow' }, { validations: ['false'] }), {
    uid: 'u',
    allowed: true,
  });
});

test('a broken cluster object is refused', (t) => {
  const refusal = (value) => t.throws(() => clusterOf([value]), { name: 'InputError' }).diagnostics[0].message;
  t.is(refusal('text'), 'a Kubernetes object is needed, but this is a string');
  t.is(refusal({ apiVersion: 'v1', kind: 'Namespace' }), 'cluster object: metadata.name: is required');
  t.is(
    refusal(object('v1', 'Namespace', { name: 'a', labels: { on: true } })),
    'cluster object: metadata.labels.on: must be a string, but is a boolean',
  );
  t.is(
    refusal(object('rbac.authorization.k8s.io/v1', 'Role', { name: 'a' }, { rules: [{ verb: ['get'] }] })),
    'cluster object: rules[0].verb: unknown field',
  );
});
