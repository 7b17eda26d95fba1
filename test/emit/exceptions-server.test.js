// Real controllers make ReplicaSets, Jobs and Pods from workloads that have an exception.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import ava from 'ava';
import { policy } from 'vapc';
import { allowedRegistries, workloads } from 'vapc/rules';
import { Catalogue } from '#k8s/schema';
import { compilePolicies } from '#targets/compile';
import { Daemon, findBinaries, resourcePath, startServer } from '#tools/cluster';

const binaries = findBinaries();
const controllerManager = binaries && join(dirname(binaries.apiServer), 'kube-controller-manager');
const test = controllerManager && existsSync(controllerManager) ? ava : ava.skip;

const CONTROLLERS = ['deployment', 'replicaset', 'statefulset', 'daemonset', 'job', 'cronjob', 'serviceaccount'];
const [LONG, LONGEST] = ['l'.repeat(70), 'm'.repeat(253)];
const LEGACY = { legacy: 'yes' };
const SUBJECTS = [
  ...['web', 'db', 'agent', 'once', 'nightly', LONGEST].map((name) => ({ namespace: 'shop', name })),
  { namePrefix: LONG },
  { labels: LEGACY },
  { group: 'system:masters', name: 'by-admin' },
];

function workload(kind, name, labels = {}) {
  const selector = { matchLabels: { app: name.slice(0, 20) } };
  const pod = { containers: [{ name: 'app', image: 'nginx:1' }] };
  const template = { metadata: { labels: { ...selector.matchLabels, ...labels } }, spec: pod };
  const job = { template: { ...template, spec: { ...pod, restartPolicy: 'Never' } } };
  const spec = {
    Job: { ...job, completionMode: 'Indexed', completions: 1 },
    CronJob: { schedule: '* * * * *', jobTemplate: { spec: job } },
  }[kind] ?? { selector, template };
  return {
    apiVersion: kind.endsWith('Job') ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name, namespace: 'shop' },
    spec,
  };
}

test('an excepted workload gets its Pods from real controllers, and its neighbour gets none', async (t) => {
  t.timeout(300_000);
  const definition = policy({
    name: 'registry',
    resources: workloads,
    rules: { ours: allowedRegistries(['registry.example.com']) },
    exceptions: SUBJECTS.map((subject) => ({ rule: 'ours', subject, reason: 'a test', until: '2099-01-01' })),
  });
  const [{ manifest, bindings }] = await compilePolicies([definition], { kubernetes: '1.30' });
  const server = await startServer({ binaries });
  t.teardown(() => server.stop());
  const { connection, kubeconfig } = server;
  const catalogue = new Catalogue();
  const pathOf = ({ apiVersion, kind, metadata: { namespace } }, name) =>
    resourcePath(catalogue.byKind(apiVersion, kind), { namespace, name });
  const posting = (body) => ({ method: 'POST', path: pathOf(body), body });
  const until = async (isDone) => {
    for (let tries = 0; tries < 600 && !(await isDone()); tries++) await sleep(250);
  };

  // The neighbours are stored before the policy is, so that only what the controllers make of them is judged.
  const neighbours = [workload('Deployment', 'web-admin'), workload('StatefulSet', 'web-db')];
  const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node-1' } };
  const shop = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
  for (const body of [shop, node, ...neighbours, manifest, ...bindings]) await connection.expect(posting(body));
  await until(async () => !(await connection.request({ ...posting(workload('Deployment', 'a')), dryRun: true })).ok);

  const excepted = [
    ...['web', 'by-admin', LONG, LONGEST].map((name) => workload('Deployment', name)),
    workload('Deployment', 'labelled', LEGACY),
    workload('StatefulSet', 'db'),
    workload('DaemonSet', 'agent'),
    workload('Job', 'once'),
    workload('CronJob', 'nightly'),
    workload('CronJob', 'labelled-job', LEGACY),
  ];
  for (const body of excepted) {
    const stored = await connection.expect(posting(body));
    if (body.kind !== 'CronJob') continue;
    // A run is then overdue, so the test need not wait for the next minute.
    const status = { lastScheduleTime: new Date(Date.now() - 120_000).toISOString() };
    await connection.expect({
      method: 'PUT',
      path: `${pathOf(body, body.metadata.name)}/status`,
      body: { ...stored, status },
    });
  }
  await connection.expect({ method: 'PUT', path: pathOf(node, 'node-1'), body: node }); // Takes away the taint of a new node.

  const flags = [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${CONTROLLERS.map((name) => `${name}-controller`)}`,
    '--use-service-account-credentials',
    '--leader-elect=false',
    '--secure-port=0',
  ];
  const controllers = new Daemon(controllerManager, flags, dirname(kubeconfig));
  t.teardown(async () => {
    controllers.kill();
    await controllers.ended;
  });

  const listed = async (plural) => (await connection.get(`/api/v1/namespaces/shop/${plural}`)).items;
  const running = async () => new Set((await listed('pods')).map(({ metadata }) => metadata.labels.app));
  const refused = async () => {
    const denials = (await listed('events')).filter(({ message }) => message.includes("Policy 'registry'"));
    return new Set(denials.map(({ involvedObject }) => involvedObject.name));
  };
  await until(
    async () => controllers.failure() || ((await running()).size >= excepted.length && (await refused()).size >= 2),
  );
  t.deepEqual([...(await running())].sort(), excepted.map(({ metadata }) => metadata.name.slice(0, 20)).sort());
  t.deepEqual([...(await refused())].sort(), ['web-admin', 'web-db']);
});
