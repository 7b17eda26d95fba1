/** An audit passes nothing that it did not judge. */
import { join } from 'node:path';
import test from 'ava';
import { audit } from '#commands/audit';
import { makeProject, vapc } from '../../support/project.js';
import { mockCluster } from '../connection/mock-server.js';
import { deployment, lines, liveCluster, namespace, policy } from '../samples.js';

const REPLICAS = policy('replicas', 'object.spec.replicas <= 5');
const on = (resource, expression, more) =>
  policy('p', expression, { ...more, rule: { resources: [resource], operations: ['CREATE'], ...more?.rule } });
const object = (apiVersion, kind, rest, metadata) => ({
  apiVersion,
  kind,
  metadata: { name: 'x', namespace: 'shop', ...metadata },
  ...rest,
});
const podSpec = (more) => ({ containers: [{ name: 'a', image: 'a' }], ...more });
const pod = (more) => object('v1', 'Pod', { spec: podSpec(more) });

/** `input` is a list of objects, or files by name. */
function run(t, policies, input, options) {
  const files = Array.isArray(input) ? { 'all.jsonl': lines(input) } : input;
  const paths = options?.kubeconfig ? [] : [makeProject(t, files)];
  return audit({ policies: [makeProject(t, { 'policies.jsonl': lines(policies) })], paths, ...options });
}

const refused = ({ findings }) => findings.map(({ object, makes }) => (makes ? `${makes} of ${object}` : object));
const ids = ({ diagnostics }) =>
  diagnostics.filter(({ id }) => id !== 'violation').map(({ id, severity }) => `${severity} ${id}`);

test('a verdict that depends on an unknown namespace is a warning, and under strict an error', async (t) => {
  const selecting = (matchLabels) =>
    on('pods', 'false', { binding: { matchResources: { namespaceSelector: { matchLabels } } } });
  const result = await run(t, selecting({ env: 'prod' }), [pod(), object('v1', 'ConfigMap')]);
  t.like(result, { ok: true, complete: true, unjudged: 1, noRuleRan: { 'unknown-namespace': 1, unmatched: 1 } });
  t.deepEqual(ids(result), ['warning unknown-namespace']);
  t.like(await run(t, selecting({ env: 'prod' }), [pod()], { strict: true }), { ok: false, complete: false });
  t.is((await run(t, on('pods', "!('env' in namespaceObject.metadata.labels)"), [pod()])).unjudged, 1);

  t.deepEqual(ids(await run(t, selecting({ env: 'prod' }), [pod(), namespace('shop')])), []);
  t.deepEqual(ids(await run(t, selecting({ 'kubernetes.io/metadata.name': 'lab' }), [pod()])), []);
  t.deepEqual(ids(await run(t, on('pods', "namespaceObject.metadata.name != ''"), [pod()])), []);
});

test('params that were not given are no pass', async (t) => {
  const policies = on('pods', 'false', {
    spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
    binding: { paramRef: { name: 'x', parameterNotFoundAction: 'Allow' } },
  });
  t.deepEqual(ids(await run(t, policies, [pod()])), ['warning unknown-params']);
  t.deepEqual(refused(await run(t, policies, [pod(), object('v1', 'ConfigMap')])), ['Pod shop/x']);
});

test("a project's shared cluster objects count, and the summary says what no rule ran on", async (t) => {
  const cwd = makeProject(t, {
    'policies/a.ts': `import { policy } from 'vapc';\nimport { Pod } from 'vapc/k8s';
      export default policy({ name: 'a', resources: [Pod], namespaceSelector: { matchLabels: { env: 'prod' } }, rules: { r: { check: ({ object }) => !object.spec.hostNetwork } } });`,
    'fixtures/cluster/ns.jsonl': lines([namespace('shop', { env: 'prod' })]),
    'all.jsonl': lines([pod({ hostNetwork: true }), deployment('web', 1, 'lab'), object('v1', 'ConfigMap')]),
  });
  const { code, stdout } = await vapc(['audit', 'all.jsonl', '--strict'], { cwd });
  t.regex(
    stdout,
    /deny {2}Pod shop\/x: .*\n3 objects checked: 1 finding, 1 denied\nno rule ran on 2 objects: 1 in an unknown namespace, 1 that no policy matches\n/,
  );
  t.is(code, 2);
});

test('the Pods of every workload are judged, as their controller would create them', async (t) => {
  const spec = { template: { spec: podSpec({ hostNetwork: true }) } };
  const workloads = [
    ...['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'].map((kind) => object('apps/v1', kind, { spec })),
    object('v1', 'ReplicationController', { spec }),
    object('batch/v1', 'Job', { spec }),
    object('batch/v1', 'CronJob', { spec: { jobTemplate: { spec } } }),
  ];
  const expression = "!object.spec.hostNetwork || !request.userInfo.username.endsWith('-controller')";
  const result = await run(t, on('pods', expression), [...workloads, object('example.com/v1', 'Rollout', { spec })]);
  t.deepEqual(
    refused(result),
    workloads.map(({ kind }) => `Pod of ${kind} shop/x`),
  );
  t.true(ids(result).includes('warning unknown-controller'));

  const claims = object('apps/v1', 'StatefulSet', {
    spec: { ...spec, volumeClaimTemplates: [{ metadata: { name: 'd' } }] },
  });
  t.deepEqual(refused(await run(t, on('persistentvolumeclaims', "object.metadata.name != 'd-x-0'"), [claims])), [
    'PersistentVolumeClaim of StatefulSet shop/x',
  ]);
  t.deepEqual(refused(await run(t, on('*', 'false'), [workloads[0]])), ['Deployment shop/x']);
});

test('what the server takes from other objects is applied, or named as unknown', async (t) => {
  const claim = object('v1', 'PersistentVolumeClaim', { spec: {} });
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  const notSlow = on('persistentvolumeclaims', "object.spec.?storageClassName.orValue('') != 'x'");
  t.deepEqual(ids(await run(t, notSlow, [claim])), ['warning unknown-class']);
  t.is(
    (await run(t, notSlow, [claim, object('storage.k8s.io/v1', 'StorageClass', {}, { annotations })])).findings.length,
    1,
  );

  const seen = [
    "object.spec.containers[0].resources.requests.cpu == '2'",
    'object.spec.priority == 7',
    "object.spec.overhead.cpu == '1'",
    "object.spec.imagePullSecrets[0].name == 'pull' && !has(object.spec.volumes)",
  ];
  const result = await run(t, on('pods', seen.join(' && ')), [
    pod({ priorityClassName: 'x', runtimeClassName: 'x', serviceAccountName: 'x' }),
    object('v1', 'LimitRange', { spec: { limits: [{ type: 'Container', default: { cpu: 2 } }] } }),
    object('scheduling.k8s.io/v1', 'PriorityClass', { value: 7 }),
    object('node.k8s.io/v1', 'RuntimeClass', { overhead: { podFixed: { cpu: 1 } } }),
    object('v1', 'ServiceAccount', { automountServiceAccountToken: false, imagePullSecrets: [{ name: 'pull' }] }),
  ]);
  t.like(result, { diagnostics: [], noRuleRan: { unmatched: 4 } });
  t.true(result.ok);
});

test('another version of a kind with no CRD is judged, unless the policy matches exactly', async (t) => {
  const rule = { apiGroups: ['example.com'] };
  const carts = on('carts', 'false', { rule });
  const input = [object('example.com/v1beta1', 'Cart'), object('example.org/v1', 'Other')];
  const result = await run(t, carts, input);
  t.deepEqual([refused(result), ids(result)], [['Cart shop/x'], ['warning unknown-kind']]);
  carts[0].spec.matchConstraints.matchPolicy = 'Exact';
  t.deepEqual(refused(await run(t, carts, input)), []);
});

test('a repository is read as kubectl and Helm read it, and a bad file loses no finding', async (t) => {
  const web = (metadata) => `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n${metadata}\nspec: {replicas: 9}\n`;
  const files = {
    'a.yaml': web('  name: a\n  namespace:'),
    'b.yaml': web('  name: first\n  name: b'),
    'chart/Chart.yaml': 'apiVersion: v2\nname: x',
    'chart/templates/d.yaml': web('  name: {{ .Release.Name }}'),
    'kind.yaml': 'apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster',
  };
  const warnings = [];
  const result = await run(t, REPLICAS, files, { onWarning: ({ id }) => warnings.push(id) });
  t.deepEqual(refused(result), ['Deployment default/a', 'Deployment default/b']);
  t.deepEqual(
    [warnings, ids(result)],
    [['duplicate-key', 'not-an-object', 'not-an-object'], ['warning chart-not-rendered']],
  );

  const broken = await run(t, REPLICAS, { ...files, 'c.yaml': `a: [\n---\n${web('  name: c')}`, 'd.json': '{' });
  t.deepEqual([broken.findings.length, broken.complete], [3, false]);
  t.deepEqual(ids(broken).slice(1), ['error bad-yaml', 'error bad-json']);
});

test('each overlay is judged with its own patches and its own Namespace', async (t) => {
  const overlay = (name, tier, replicas) => ({
    [`${name}/kustomization.yaml`]: `resources: [../.base, ns.json]\nreplicas: [{name: web, count: ${replicas}}]`,
    [`${name}/ns.json`]: lines([namespace('shop', { tier })]),
  });
  const inProd = policy('p', 'object.spec.replicas <= 5', {
    binding: { matchResources: { namespaceSelector: { matchLabels: { tier: 'prod' } } } },
  });
  const { findings } = await run(t, inProd, {
    '.base/kustomization.yaml': 'resources: [web.json]',
    '.base/web.json': lines([deployment('web', 1)]),
    ...overlay('live', 'prod', 9),
    ...overlay('small', 'prod', 2),
    ...overlay('test', 'dev', 9),
  });
  t.is(findings.length, 1);
  t.true(findings[0].kustomization.endsWith(join('live', 'kustomization.yaml')));
});

test('a live audit is incomplete where a group is down, and refuses a namespace that does not exist', async (t) => {
  const { file } = await mockCluster(t, ({ path }) => {
    if (path === '/apis') return { body: { groups: [{ name: 'apps', versions: [{ groupVersion: 'apps/v1' }] }] } };
    return path === '/api/v1' ? { body: { resources: [] } } : { status: path === '/apis/apps/v1' ? 503 : 404 };
  });
  const result = await run(t, REPLICAS, [], { kubeconfig: file });
  t.deepEqual([result.complete, ids(result)], [false, ['error unlisted']]);
  await t.throwsAsync(run(t, REPLICAS, [], { kubeconfig: file, namespace: 'shpo' }), {
    message: /no namespace `shpo`/,
  });
});

test('a live audit lists workloads for a policy on Pods', async (t) => {
  const { file } = await liveCluster(t, {
    '/api/v1/namespaces': [namespace('shop')],
    '/apis/apps/v1/deployments': [deployment('web', 0)],
  });
  t.deepEqual(refused(await run(t, on('pods', 'false'), [], { kubeconfig: file })), ['Pod of Deployment shop/web']);
});
