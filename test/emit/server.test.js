/** The output on a real API server, applied with the real tools by the commands of the docs. */
import test from 'ava';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readDocuments } from '#base';
import { compareWithCluster, startServer } from '#tools/cluster';
import { codeBlocks } from '../support/docs.js';
import { run, writeFiles } from '../support/project.js';
import { compiled, emitted, findProgram, needing, WIDE_PROJECT } from './project.js';

const onServer = needing(test.serial, 'kube-apiserver', 'etcd', 'kubectl');
let server;
let project;
test.after.always(() => server?.stop());

async function shell(t, line, directory = '.') {
  const [program, ...args] = line.split(' ');
  const env = { KUBECONFIG: server.kubeconfig, HOME: dirname(server.kubeconfig) };
  const { code, stdout, stderr } = await run(findProgram(program), args, { cwd: dirname(directory), env });
  t.is(code, 0, stderr);
  return stdout;
}

async function followDocs(t, heading, directory) {
  const { code } = ['docs/gitops.md', 'docs/rollout.md']
    .flatMap((page) => codeBlocks(page))
    .find((block) => block.heading === heading);
  for (const line of code.trim().split('\n')) await shell(t, line, directory);
}

const dryRun = (path, body) => server.connection.request({ method: 'POST', path, body, dryRun: true });
const secret = (labels) => dryRun('/api/v1/namespaces/default/secrets', { metadata: { name: 's', labels } });
function deployment(replicas) {
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const spec = { replicas, selector: { matchLabels: { a: 'b' } }, template };
  return dryRun('/apis/apps/v1/namespaces/default/deployments', { metadata: { name: 'd' }, spec });
}

/** The server takes a moment to notice a change to its policies. */
async function eventually(t, send, pattern) {
  const outcome = ({ ok, body, warnings }) => (ok ? `admitted ${warnings.join()}` : `denied ${body.message}`);
  for (let tries = 0; tries < 300 && !pattern.test(outcome(await send())); tries++) await sleep(200);
  t.regex(outcome(await send()), pattern);
}

async function states(directory) {
  const statuses = await compareWithCluster(server.connection, readDocuments(directory), { labels: {} });
  return [...new Set(statuses.map(({ state }) => state))].sort();
}

async function lockOuts(directory) {
  const statuses = await compareWithCluster(server.connection, readDocuments(directory), { labels: {} });
  return statuses.flatMap(({ diagnostics }) =>
    diagnostics.flatMap(({ id, message }) => (id === 'cluster-lock-out' ? message : [])),
  );
}

onServer('the server stores each environment as it was emitted', async (t) => {
  [server, project] = await Promise.all([startServer(), compiled(t, WIDE_PROJECT)]);
  const directory = await emitted(t, project);
  t.deepEqual(await states(directory), ['missing']);
  await followDocs(t, 'kubectl', directory);
  for (const environment of ['other', 'canary', 'production']) {
    const overlay = join(directory, 'overlays', environment);
    t.true((await states(overlay)).includes('differs'));
    await shell(t, `kubectl apply --server-side -k ${overlay}`);
    t.deepEqual(await states(overlay), ['in-sync']);
    const { items } = JSON.parse(await shell(t, `kubectl get -o json -k ${overlay}`));
    const contents = (objects) =>
      Object.fromEntries(objects.map((o) => [`${o.kind} ${o.metadata.name}`, o.spec ?? o.data]));
    t.deepEqual(contents(items), contents(readDocuments(overlay).map(({ value }) => value)));
  }
});

onServer('what Deny refuses, on an error or without its params too, Audit and Warn admit', async (t) => {
  const directory = await emitted(t, project);
  const stage = (name) => shell(t, `kubectl apply --server-side -k ${join(directory, name)}`);
  const errs = () => secret({ one: 'yes' });
  await stage('.');
  await eventually(t, () => deployment(11), /^denied .*at most 10 replicas/);
  await eventually(t, errs, /^denied .*resulted in error/);
  await stage('overlays/warn');
  await eventually(t, () => deployment(11), /^admitted .*at most 10 replicas/);
  await eventually(t, errs, /^admitted/);

  for (const name of ['overlays/audit', 'overlays/warn']) {
    await stage('.');
    await shell(t, 'kubectl delete limits standard');
    await eventually(t, () => deployment(1), /^denied .*no params found/);
    await stage(name);
    await shell(t, 'kubectl delete limits standard');
    await eventually(t, () => deployment(11), /^admitted $/);
    await eventually(t, errs, /^admitted/);
  }
  await shell(t, 'kubectl delete -k emitted --ignore-not-found', directory);
});

needing(
  test.serial,
  'kube-apiserver',
  'etcd',
  'kubectl',
  'helm',
)('helm installs the chart', async (t) => {
  const chart = await emitted(t, project, { format: 'helm' });
  await followDocs(t, 'Helm', chart);
  t.deepEqual(await states(join(chart, 'overlays/warn')), ['in-sync']);
  await shell(t, 'helm uninstall policies');
  t.is(await shell(t, 'kubectl get configmap/texts --ignore-not-found -n default -o name'), '');

  // Where they deny, bindings never outlive their params, and a second installation takes the params back.
  for (let round = 0; round < 2; round++) {
    await shell(t, 'helm install policies ./emitted', chart);
    t.deepEqual(await states(chart), ['in-sync']);
    t.regex(
      await shell(t, 'helm uninstall policies'),
      /kept due to the resource policy:\n\[ConfigMap\] texts\n\[Limits\] standard/,
    );
    t.is(await shell(t, 'kubectl get validatingadmissionpolicybindings -o name'), '');
  }
  await shell(t, 'kubectl delete configmap/texts limits/standard -n default');
});

onServer(
  'under a parent kustomization a new name is safe, and status names the lock-out of a new namespace',
  async (t) => {
    const directory = await emitted(t, project);
    const apply = (fields) => {
      writeFiles(dirname(directory), { 'kustomization.yaml': JSON.stringify({ resources: ['emitted'], ...fields }) });
      return shell(t, 'kubectl apply -k .', directory);
    };
    await apply({ namePrefix: 'team-' });
    await eventually(t, () => deployment(11), /^denied .*team-replica-limit.*at most 10 replicas/);
    await eventually(t, () => deployment(1), /^admitted/);
    t.deepEqual(await lockOuts(directory), []);
    await followDocs(t, 'Getting out of a lock-out', directory);

    await apply({ namespace: 'kube-public' });
    await eventually(t, () => secret({ one: 'yes' }), /^denied .*no params found/);
    t.deepEqual(
      await lockOuts(directory),
      ['one', 'two'].map(
        (name) =>
          `ValidatingAdmissionPolicyBinding ${name} denies every request that it matches: there is no ConfigMap default/texts`,
      ),
    );
    await followDocs(t, 'Getting out of a lock-out', directory);
  },
);

onServer('the way out of a lock-out works under a policy that denies everything', async (t) => {
  const lock = `import { policy } from 'vapc';
export default policy({
  name: 'lock',
  resources: [{ resources: ['*/*'] }],
  operations: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'],
  rules: { nobody: { check: ({ request }) => request.userInfo.username === 'nobody', message: 'locked' } },
});`;
  const directory = await emitted(t, await compiled(t, { 'policies/lock.ts': lock }));
  await shell(t, 'kubectl apply --server-side -k emitted', directory);
  await eventually(t, secret, /^denied .*locked/);
  await followDocs(t, 'Getting out of a lock-out', directory);
  await eventually(t, secret, /^admitted/);
});
