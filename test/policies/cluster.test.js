// The shipped output on a real control plane, where controllers act on what the policies guard.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import ava from 'ava';
import { serviceAccount, user } from 'vapc';
import { listObjects, resourcePath } from '#compiler/tools/cluster/connection/index.js';
import { Daemon } from '#compiler/tools/cluster/server/daemon.js';
import { findBinaries, startServer } from '#compiler/tools/cluster/server/index.js';
import { readDocuments } from '#compiler/base/input/read.js';
import { Catalogue } from '#compiler/k8s/schema/catalogue.js';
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

const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
const rendered = (kind, spec) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'web', namespace: 'shop', labels: { [OWNER]: 'shop', 'templates.v2.stakater.com/sync': 'strict' } },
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
    for (const object of [...crds, namespace, registration]) await create(object);
    // Broad rights that stop short of an admin's.
    const rules = [{ apiGroups: ['', 'admissionregistration.k8s.io'], resources: ['*'], verbs: ['*'] }];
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
