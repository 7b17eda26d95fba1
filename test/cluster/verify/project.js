const lines = (documents) => documents.map((document) => JSON.stringify(document)).join('\n');

export const POLICIES = `
import { can, policy, resource, subresource } from 'vapc';
import { ClusterRole, ConfigMap, DeploymentScale, Job, Namespace, PodEviction, PodExec, RoleBinding } from 'vapc/k8s';

const Widget = resource<{ spec: { size: number } }>({ group: 'example.com', version: 'v1', kind: 'Widget', plural: 'widgets', scope: 'Namespaced' });

export default [
  policy({
    name: 'widgets',
    resources: [Widget, subresource(Widget, 'status')],
    params: ConfigMap,
    rules: {
      small: { check: ({ object }) => object.spec.size < 10, message: ({ object }) => \`\${object.spec.size} is too large\` },
      open: { check: ({ params }) => params.data?.['open'] === 'yes', reason: 'Forbidden' },
    },
    auditAnnotations: { name: ({ object }) => object.metadata.name },
    bindings: [{ paramRef: { name: 'widgets' } }],
  }),
  policy({
    name: 'guarded',
    resources: [ClusterRole, ConfigMap, DeploymentScale, Job, Namespace, PodEviction, PodExec, RoleBinding],
    operations: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'],
    rules: { reader: { check: ({ authorizer }) => can(authorizer, 'get', { resource: 'configmaps', namespace: 'shop' }) } },
  }),
];
`;

const named = (apiVersion, kind, name, more = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
  ...more,
});
const RBAC = 'rbac.authorization.k8s.io';
const widget = (size, metadata) => named('example.com/v1', 'Widget', 'w', { spec: { size } }, metadata);
const binding = (name, role) =>
  named(`${RBAC}/v1`, 'RoleBinding', name, {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: 'someone' }],
  });
const params = (open) => [named('v1', 'ConfigMap', 'widgets', { data: { open } })];
const settings = named('v1', 'ConfigMap', 'settings');
const job = named('batch/v1', 'Job', 'j', {
  spec: {
    suspend: true,
    template: { spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'registry.invalid/c' }] } },
  },
});
const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
const leaving = { finalizers: ['example.com/hold'], deletionTimestamp: '2025-01-02T00:00:00Z' };
const denied = (fixture) => ({ ...fixture, deny: 'reader' });

export const PROJECT = {
  'policies/all.ts': POLICIES,
  'fixtures/widgets/all.jsonl': lines([
    { name: 'small', object: widget(1), cluster: params('yes'), expect: 'allow' },
    { name: 'two rules fail', object: widget(11), cluster: params('no'), deny: ['small', 'open'] },
    { name: 'no param', object: widget(1), expect: 'error' },
    {
      name: 'a broken one is mended',
      oldObject: widget(11),
      object: widget(1),
      cluster: params('yes'),
      expect: 'allow',
    },
    {
      name: 'in deletion',
      oldObject: widget(11, leaving),
      remove: 'metadata.finalizers',
      cluster: params('yes'),
      deny: 'small',
    },
    {
      name: 'status',
      oldObject: widget(11),
      subresource: 'status',
      set: { 'status.ready': true },
      cluster: params('yes'),
      deny: 'small',
    },
    { name: 'deletion', oldObject: widget(11), expect: 'not-matched' },
  ]),
  'fixtures/guarded/all.jsonl': lines([
    { name: 'through an aggregated role', object: settings, cluster: [binding('viewer', 'view')], expect: 'allow' },
    denied({ name: 'anonymous', as: 'anonymous', object: settings }),
    denied({ name: 'a collection', oldObject: settings, request: { name: '' } }),
    denied({ name: 'invalid', object: named('v1', 'ConfigMap', 'Not_A_Name') }),
    denied({
      name: 'escalation',
      object: {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRole',
        metadata: { name: 'all' },
        rules: [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'] }],
      },
    }),
    denied({ name: 'binding', object: binding('boss', 'cluster-admin') }),
    denied({ name: 'a new job', object: job }),
    denied({ name: 'a changed job', oldObject: job, set: { 'spec.backoffLimit': 2 } }),
    denied({
      name: 'scale',
      oldObject: named('autoscaling/v1', 'Scale', 'web', { spec: { replicas: 1 } }),
      set: { 'spec.replicas': 2 },
    }),
    denied({ name: 'eviction', object: named('policy/v1', 'Eviction', 'web') }),
    {
      name: 'exec',
      as: 'user root in system:masters',
      object: { apiVersion: 'v1', kind: 'PodExecOptions', command: ['sh', '-c'], stdout: true },
      expect: 'allow',
    },
    denied({ name: 'a new namespace', object: namespace }),
    denied({ name: 'a namespace goes', oldObject: namespace }),
  ]),
};

export const WRONG_MESSAGE = {
  name: 'wrong message',
  object: widget(11),
  cluster: params('yes'),
  deny: 'small',
  message: 'too small',
};

/** Each fixture stores a param, an old object and a right to read all Secrets. */
export const LEAVING = {
  'policies/few.ts': `
import { policy, resource, type Int } from 'vapc';
import { ConfigMap } from 'vapc/k8s';

const Limits = resource<{ spec: { max: Int } }>({ group: 'example.com', version: 'v1', kind: 'Limits', plural: 'limits', scope: 'Cluster' });

export default policy({
  name: 'few',
  resources: [ConfigMap],
  params: Limits,
  paramObjects: [{ metadata: { name: 'standard' }, spec: { max: 1 } }],
  rules: { few: { check: ({ object, params }) => Object.keys(object.data ?? {}).length <= params.spec.max } },
});
`,
  'fixtures/few/all.jsonl': lines(
    Array.from({ length: 25 }, (_, n) => ({
      name: `update ${n}`,
      as: 'alice',
      oldObject: named('v1', 'ConfigMap', `c${n}`, {}, { namespace: 'team' }),
      set: { data: { a: 'b' } },
      can: [{ verb: 'get', resource: 'secrets' }],
      expect: 'allow',
    })),
  ),
};
