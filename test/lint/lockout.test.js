import test from 'ava';
import { rule, table } from './support.js';

const check = 'has(object.metadata.?labels.team)';
const outside = (...values) => ({
  namespaceSelector: { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values }] },
});
const SYSTEM = 'lockout-kube-system';
const anything = rule('*:*');

table(test, /^lockout-(kube-system|nodes|leases)/, [
  [
    'Pods everywhere',
    { check },
    `${SYSTEM}: this policy fails closed, and can block CREATE of pods in kube-system, where DNS and networking run`,
  ],
  ['everything', { on: anything, check }, SYSTEM, 'lockout-nodes', 'lockout-leases'],
  [
    'everything but kube-system',
    { on: anything, match: outside('kube-system'), check },
    'lockout-nodes',
    'lockout-leases: this policy fails closed, and can block CREATE of leases in kube-node-lease',
  ],
  [
    'everything in other namespaces',
    { on: rule('*:*', ['CREATE'], { scope: 'Namespaced' }), match: outside('kube-system', 'kube-node-lease'), check },
  ],
  [
    'exclusions',
    {
      on: anything,
      match: { ...outside('kube-system'), excludeResourceRules: [rule('nodes'), rule('coordination.k8s.io:leases')] },
      check,
    },
  ],
  ['a policy that fails open', { check, spec: { failurePolicy: 'Ignore' } }],
  ['a binding that warns', { check, binding: { validationActions: ['Warn'] } }],
  ['a binding that leaves kube-system out', { check, binding: { matchResources: outside('kube-system') } }],
  ['namespaces that opt in', { check, match: { namespaceSelector: { matchLabels: { tier: 'prod' } } } }],
  [
    'a kube-system that has opted in',
    {
      check,
      match: { namespaceSelector: { matchLabels: { tier: 'prod' } } },
      objects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system', labels: { tier: 'prod' } } }],
    },
    SYSTEM,
  ],
  ['objects that opt in', { check, match: { objectSelector: { matchLabels: { guarded: 'yes' } } } }],
  ['objects that opt in through CEL', { check, when: 'has(object.metadata.?labels.guarded)' }],
  ['an exemption in a match condition', { check, when: "!request.namespace.startsWith('kube-')" }],
  ['an exemption in the rule', { check: `object.metadata.namespace in ['kube-system', 'a'] || ${check}` }],
  ['an exemption by group', { on: rule('nodes'), check, when: "!('system:nodes' in request.userInfo.groups)" }],
  ["one user's requests", { on: anything, check, when: "request.userInfo.username == 'robot'" }],
  ['one object, by name', { on: rule('configmaps', ['UPDATE'], { resourceNames: ['a'] }), check }],
  ['one object, by a test', { on: rule('configmaps'), check: `object.metadata.name != 'a' || ${check}` }],
  ['a kind that the cluster does not need', { on: rule('networking.k8s.io:ingresses'), check }],
]);

const spec = { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } };
const bound = (paramRef) => ({
  spec,
  binding: { paramRef: { name: 'limits', parameterNotFoundAction: 'Deny', ...paramRef } },
});
const central = { on: rule('configmaps'), ...bound({ namespace: 'policy' }) };

table(test, /^lockout-params/, [
  [
    'params that cannot be created',
    central,
    'lockout-params: this policy matches its own params, so once the ConfigMap is missing nobody can create it',
  ],
  [
    'params that can block their repair',
    {
      ...central,
      ...bound({ namespace: 'policy', parameterNotFoundAction: 'Allow' }),
      check: 'object.metadata.name.size() < int(params.data.max)',
    },
    'lockout-params: this policy matches its own params, so a wrong ConfigMap can block its own repair',
  ],
  ['params in a namespace that is left out', { ...central, match: outside('policy') }],
  [
    'params that are left out by name',
    { ...central, match: { excludeResourceRules: [rule('configmaps', ['*'], { resourceNames: ['limits'] })] } },
  ],
  ['params of another kind', { ...central, on: rule('pods') }],
]);

table(test, /^lockout-namespace/, [
  [
    'a param in each namespace',
    { on: rule('pods', ['DELETE']), ...bound() },
    "lockout-namespace-deletion: a namespace's deletion can stall: once its ConfigMap is gone, this binding denies DELETE of pods",
  ],
  ['the same, on UPDATE', bound(), 'lockout-namespace-deletion'],
  ['the same, on CREATE', { on: rule('pods', ['CREATE']), ...bound() }],
  ['a param that may be missing', bound({ parameterNotFoundAction: 'Allow' })],
  ['a param in one namespace', bound({ namespace: 'policy' })],
]);

table(test, /^lockout-finalizers/, [
  [
    'a rule on UPDATE',
    { check },
    'lockout-finalizers: validation 0 also refuses to remove a finalizer from an object that already breaks it, which then can never be deleted',
  ],
  ['a rule on CREATE', { on: rule('pods', ['CREATE']), check }],
  ['a match condition on deletion', { check, when: '!has(object.metadata.deletionTimestamp)' }],
  ['a test for deletion in the rule', { check: `has(oldObject.?metadata.deletionTimestamp) || ${check}` }],
  ['only new violations', { check: `${check} || (oldObject != null && !has(oldObject.metadata.?labels.team))` }],
  [
    'an unchanged spec',
    { check: '!has(object.spec.hostPID)', when: 'oldObject == null || object.spec != oldObject.spec' },
  ],
  [
    'an immutable field',
    { on: rule('pods', ['UPDATE']), check: 'object.metadata.?labels.team == oldObject.metadata.?labels.team' },
  ],
  [
    'a number that may only grow',
    { on: rule('apps:deployments', ['UPDATE']), check: 'object.spec.replicas >= oldObject.spec.replicas' },
  ],
  [
    'a quantity that may only grow',
    {
      on: rule('persistentvolumeclaims', ['UPDATE']),
      check:
        '!quantity(object.spec.resources.requests.storage).isLessThan(quantity(oldObject.spec.resources.requests.storage))',
    },
  ],
  [
    'fewer finalizers',
    {
      check,
      when: 'size(object.metadata.?finalizers.orValue([])) >= size(oldObject.?metadata.finalizers.orValue([]))',
    },
  ],
]);

const deleted = '!has(object.metadata.deletionTimestamp)';

table(test, /^lockout-(finalizers|orphaning)/, [
  ['an exemption for deletion alone', { check, when: deleted }, 'lockout-orphaning'],
  [
    'an exemption for the garbage collector',
    { check, when: "!request.userInfo.username.endsWith(':generic-garbage-collector')" },
  ],
  [
    'a policy that ignores errors, but still denies',
    { check, spec: { failurePolicy: 'Ignore' } },
    'lockout-finalizers',
  ],
  [
    'an acceptance for finalizers alone',
    { check, annotations: { 'vapc/accept.lockout-finalizers': 'none is set' } },
    'lockout-orphaning',
  ],
  [
    'owner references that cannot change',
    { on: rule('pods', ['UPDATE']), check: 'object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences' },
    'lockout-orphaning',
  ],
]);

const debugged = rule(['pods', 'pods/ephemeralcontainers']);
const everyContainer = (test) =>
  `(object.spec.containers + object.spec.?ephemeralContainers.orValue([])).all(c, ${test})`;
const limited = everyContainer('has(c.resources.limits)');

table(test, /^lockout-debug/, [
  [
    'limits',
    { on: debugged, check: limited },
    'lockout-debug: validation 0 asks ephemeral containers for `resources.limits`',
  ],
  ['a probe', { on: debugged, check: everyContainer('has(c.readinessProbe)') }, 'lockout-debug'],
  ['an unguarded limit', { on: debugged, check: everyContainer("c.resources.limits.cpu != '0'") }, 'lockout-debug'],
  [
    'limits, but for one user',
    { on: debugged, check: `request.userInfo.username == 'a' || ${limited}` },
    'lockout-debug',
  ],
  [
    'limits, where there are any',
    { on: debugged, check: everyContainer('!has(c.resources.limits) || size(c.resources.limits) > 1') },
  ],
  ['no host ports', { on: debugged, check: everyContainer('c.?ports.orValue([]).all(p, !has(p.hostPort))') }],
  ['limits, but not on the subresource', { on: debugged, check: limited, when: '!has(request.subResource)' }],
  ['debugging that is forbidden on purpose', { on: debugged, check: '!has(object.spec.ephemeralContainers)' }],
]);
