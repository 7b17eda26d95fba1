// The shipped output on a real control plane, where controllers act on what the policies guard.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import ava from 'ava';
import { serviceAccount, user } from 'vapc';
import { readDocuments } from '#base';
import { Catalogue } from '#k8s/schema';
import { Daemon, findBinaries, listObjects, resourcePath, startServer } from '#tools/cluster';
import { ROOT } from '../support/project.js';

const binaries = findBinaries();
const controllerManager = binaries && join(dirname(binaries.apiServer), 'kube-controller-manager');
const available = Boolean(controllerManager) && existsSync(controllerManager);
const test = available
  ? ava.serial
  : (title, body) => ava.skip(`${title} (needs etcd, kube-apiserver and kube-controller-manager)`, body);

const CONTROLLERS = [
  'namespace',
  'garbage-collector',
  'deployment',
  'replicaset',
  'serviceaccount',
  'endpoints',
  'endpointslice',
  'persistentvolume-binder',
  'persistentvolumeclaim-protection',
  'clusterrole-aggregation',
  'validatingadmissionpolicy-status',
].map((name) => `${name}-controller`);
const OPERATOR = serviceAccount('template-operator-system/template-operator');
const TENANT = user('tenant');
const RBAC = 'rbac.authorization.k8s.io';
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
const OWNER = 'templates.v2.stakater.com/instance-namespace';
const STRICT = { 'templates.v2.stakater.com/sync': 'strict' };
const INSTANCE_REF = 'templates.v2.stakater.com/instance-ref';

const valuesIn = (paths) => readDocuments(paths).map(({ value }) => value);
const crds = valuesIn(
  readdirSync(join(ROOT, 'fixtures'))
    .map((folder) => join(ROOT, 'fixtures', folder, 'crds.yaml'))
    .filter(existsSync),
);
const catalogue = new Catalogue(crds);
let server, controllers;

const pathOf = ({ apiVersion, kind, metadata: { namespace } }, name) =>
  resourcePath(catalogue.byKind(apiVersion, kind), { namespace, name });
const create = (body, as) => server.connection.expect({ method: 'POST', path: pathOf(body), body, as });
const read = (object) => server.connection.get(pathOf(object, object.metadata.name));
const remove = (object, options) =>
  server.connection.request({ method: 'DELETE', path: pathOf(object, object.metadata.name), ...options });

async function list(path) {
  const objects = [];
  for await (const object of listObjects(server.connection, path)) objects.push(object);
  return objects;
}

/** Controllers work in their own time. */
async function eventually(what, probe) {
  for (let tries = 0; tries < 600; tries++, await sleep(250)) {
    const result = await probe();
    if (result) return result;
    if (controllers?.failure()) break;
  }
  throw new Error(`gave up waiting until ${what}\n${controllers?.lastLines() ?? ''}`);
}

/** The name of the policy that refuses the tenant's object. A new policy takes a moment to come into force. */
async function refusedBy(body) {
  const request = { method: 'POST', path: pathOf(body), body, as: TENANT, dryRun: true };
  const { message } = await eventually(`the ${body.kind} is refused`, async () => {
    const response = await server.connection.request(request);
    return !response.ok && response.body;
  });
  return /ValidatingAdmissionPolicy '(.*?)'/.exec(message)?.[1] ?? message;
}

const namespaceNamed = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const namespace = namespaceNamed('shop');
const inBlog = (apiVersion, kind, content, metadata) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace: 'blog', ...metadata },
  ...content,
});
const roleBinding = (role, subject, metadata) =>
  inBlog(
    `${RBAC}/v1`,
    'RoleBinding',
    {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ apiGroup: RBAC, kind: 'User', name: subject }],
    },
    metadata,
  );
const clusterRole = (content) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRole',
  metadata: { name: 'mine' },
  ...content,
});
const selector = { matchLabels: { app: 'web' } };
const podTemplate = ({ labels, annotations } = {}, spec = {}) => ({
  metadata: { labels: { ...selector.matchLabels, ...labels }, annotations },
  spec: { containers: [{ name: 'app', image: 'web:1' }], ...spec },
});

// Each breaks a policy, and is created before the policies are, as a dependent of `owner`.
const owner = namespaceNamed('owner');
const dependents = [
  roleBinding('view', 'system:anonymous', { name: 'public' }),
  roleBinding('edit', 'bob', { name: 'editors', namespace: 'kro-system' }),
  roleBinding('view', 'bob', { name: 'cilium-gateway-secrets' }),
  { ...clusterRole({ rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }), metadata: { name: 'cilium' } },
  inBlog('keel.tlspu.io/v1', 'NodeConfig', { spec: { type: 'unknown-handler' } }),
  inBlog('templates.v2.stakater.com/v1alpha1', 'Template', { spec: { targetNamespaces: ['*'] } }),
  inBlog('ichor.dev/v1alpha1', 'TalosCluster', {
    spec: { cni: { cilium: { values: { tls: { secretsBackend: 'k8s' } } } } },
  }),
  { apiVersion: 'kro.run/v1alpha1', kind: 'ResourceGraphDefinition', metadata: { name: 'web' }, spec: {} },
];
const rendered = (kind, spec) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'web', namespace: 'shop', labels: { [OWNER]: 'shop', ...STRICT } },
  spec,
});
const registration = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name: 'keel-nodeconfig' },
};
const storage = { accessModes: ['ReadWriteOnce'], storageClassName: 'manual' };

if (available) {
  ava.before(async () => {
    server = await startServer({ binaries });
    for (const object of [...crds, namespace, ...['blog', 'kro-system'].map(namespaceNamed), owner])
      await create(object);
    // Broad rights that stop short of an admin's.
    const apiGroups = ['', 'apps', 'batch', 'resource.k8s.io', RBAC, 'admissionregistration.k8s.io'];
    const rules = [{ apiGroups, resources: ['*'], verbs: ['*'] }];
    await create({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name: 'broad' }, rules });
    await create({
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'broad' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'broad' },
      subjects: [OPERATOR, TENANT].map(({ username }) => ({ apiGroup: RBAC, kind: 'User', name: username })),
    });
    // The type check passes over a kind whose schema is not published yet.
    for (const { spec } of crds) {
      const path = `/openapi/v3/apis/${spec.group}/${spec.versions[0].name}`;
      const published = async () =>
        JSON.stringify((await server.connection.get(path)) ?? '').includes(spec.names.plural);
      await eventually(`${spec.names.kind} is published`, published);
    }
    const ownerReferences = [
      { apiVersion: 'v1', kind: 'Namespace', name: 'owner', uid: (await read(owner)).metadata.uid },
    ];
    for (const object of [...dependents, registration])
      await create({ ...object, metadata: { ...object.metadata, ownerReferences } });
    for (const object of valuesIn(join(ROOT, 'emitted'))) await create(object);
    const flags = [
      `--kubeconfig=${server.kubeconfig}`,
      `--controllers=${CONTROLLERS}`,
      '--use-service-account-credentials',
      '--leader-elect=false',
      '--secure-port=0',
    ];
    controllers = new Daemon(controllerManager, flags, dirname(server.kubeconfig));
  });

  ava.after.always(async () => {
    controllers?.kill();
    await controllers?.ended;
    await server?.stop();
  });
}

test("the server's type check has no warning for any shipped policy", async (t) => {
  const policies = await eventually('every policy is type-checked', async () => {
    const all = await list(POLICIES);
    return all.every(({ status }) => status?.observedGeneration) && all;
  });
  t.true(policies.length > 20);
  t.deepEqual(
    policies.flatMap(({ metadata, status }) =>
      (status.typeChecking?.expressionWarnings ?? []).map((w) => `${metadata.name} ${w.fieldRef}: ${w.warning}`),
    ),
    [],
  );
});

test('a policy guards a ValidatingWebhookConfiguration', async (t) => {
  const refused = await eventually('the policy is in force', async () => {
    const response = await remove(registration, { as: TENANT, dryRun: true });
    return !response.ok && response;
  });
  t.regex(refused.body.message, /'keel-webhook-configuration'.* denied request: only admins and/);
});

test('a tenant cannot put its RoleBinding beyond the reach of admins', async (t) => {
  t.is(await refusedBy(roleBinding('view', 'tenant', { labels: STRICT })), 'template-operator-v2-strict-label');
});

test("a tenant cannot have the control plane copy the operator's marks from a template", async (t) => {
  const claim = { ...storage, resources: { requests: { storage: '1Gi' } } };
  const hasClaimTemplates = Boolean(await server.connection.get('/apis/resource.k8s.io/v1'));
  const marks = [{ labels: STRICT }, { labels: { [OWNER]: 'shop' } }, { annotations: { [INSTANCE_REF]: 'shop/app' } }];
  for (const metadata of marks) {
    const template = podTemplate(metadata);
    const job = { template: podTemplate({}, { restartPolicy: 'Never' }) };
    const volumes = [{ name: 'data', ephemeral: { volumeClaimTemplate: { metadata, spec: claim } } }];
    const volumeClaimTemplates = [{ metadata: { name: 'data', ...metadata }, spec: claim }];
    const holders = [
      ...['Deployment', 'ReplicaSet', 'DaemonSet'].map((kind) =>
        inBlog('apps/v1', kind, { spec: { selector, template } }),
      ),
      inBlog('apps/v1', 'StatefulSet', { spec: { selector, template: podTemplate(), volumeClaimTemplates } }),
      inBlog('batch/v1', 'CronJob', { spec: { schedule: '0 0 * * *', jobTemplate: { metadata, spec: job } } }),
      inBlog('v1', 'Pod', { spec: podTemplate({}, { volumes }).spec }),
      ...(hasClaimTemplates
        ? [inBlog('resource.k8s.io/v1', 'ResourceClaimTemplate', { spec: { metadata, spec: {} } })]
        : []),
    ];
    for (const holder of holders) t.is(await refusedBy(holder), 'template-operator-v2-workload-templates', holder.kind);
  }
});

test("the operator's own Deployment gets its labelled Pods", async (t) => {
  const labels = { [OWNER]: 'blog', ...STRICT };
  await create(
    inBlog('apps/v1', 'Deployment', { spec: { selector, template: podTemplate({ labels }) } }, { labels }),
    OPERATOR,
  );
  const pod = await eventually('there is a Pod', async () => (await list('/api/v1/namespaces/blog/pods'))[0]);
  t.like(pod.metadata.labels, labels);
});

test('a tenant who may bind and escalate cannot hand out impersonation', async (t) => {
  const binding = roleBinding('system:aggregate-to-edit', 'tenant', { namespace: 'kro-system' });
  t.is(await refusedBy(binding), 'kro-impersonation-bindings');
  const clusterRoleSelectors = [{ matchLabels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } }];
  t.is(await refusedBy(clusterRole({ aggregationRule: { clusterRoleSelectors } })), 'kro-impersonation-roles');
  const rules = [{ apiGroups: ['authentication.k8s.io'], resources: ['users'], verbs: ['impersonate:user-info'] }];
  t.is(await refusedBy(clusterRole({ rules })), 'kro-impersonation-roles');
});

test('an owner is deleted with --cascade=orphan, although its dependents break the policies', async (t) => {
  t.true((await remove(owner, { body: { kind: 'DeleteOptions', apiVersion: 'v1', propagationPolicy: 'Orphan' } })).ok);
  await eventually('the owner is gone', async () => !(await read(owner)));
  for (const object of [...dependents, registration])
    t.is((await read(object)).metadata.ownerReferences, undefined, object.kind);
});

test('a namespace with a rendered Service and claim works, and can be deleted', async (t) => {
  const service = rendered('Service', { selector: { app: 'web' }, ports: [{ port: 80 }] });
  const claim = rendered('PersistentVolumeClaim', { ...storage, resources: { requests: { storage: '1Gi' } } });
  const spec = { ...storage, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
  await create({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec });
  for (const object of [service, claim]) await create(object, OPERATOR);

  await eventually('drift is refused', async () => !(await remove(service, { as: TENANT, dryRun: true })).ok);
  t.regex((await remove(claim, { as: TENANT })).body.message, /'template-operator-v2-drift'/);

  const slices = '/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices';
  const slice = await eventually('the Service has a slice', async () => (await list(slices))[0]);
  t.is(slice.metadata.labels[OWNER], 'shop');
  await eventually('the claim is bound', async () => (await read(claim)).status.phase === 'Bound');
  t.deepEqual((await read(claim)).metadata.finalizers, ['kubernetes.io/pvc-protection']);

  t.true((await remove(namespace)).ok);
  await eventually('the namespace is gone', async () => !(await read(namespace)));
});
