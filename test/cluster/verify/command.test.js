import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { startServer } from '#tools/cluster';
import { makeProject, vapc, VAPC } from '../../support/project.js';
import { mockCluster } from '../connection/mock-server.js';
import { testWithServer } from '../real-server.js';
import { LEAVING, PROJECT, WRONG_MESSAGE } from './project.js';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';

const notPassed = ({ cases }) =>
  Object.fromEntries(cases.filter(({ status }) => status !== 'passed').map(({ name, status }) => [name, status]));

/** Presses Ctrl-C, or sends `signal`, once `isUnderWay()` holds, and resolves to the signal that ended the command. */
async function interrupt(args, { cwd, env, signal = 'SIGINT' }, isUnderWay) {
  const child = spawn(process.execPath, [VAPC, ...args], { cwd, env: { ...process.env, ...env }, stdio: 'ignore' });
  const ended = once(child, 'exit');
  while (child.exitCode === null && !(await isUnderWay())) await sleep(50);
  child.kill(signal);
  return (await ended)[1];
}

test('nothing is sent to a cluster without the flag that names it', async (t) => {
  const { file, requests } = await mockCluster(t);
  for (const flags of [['--context', 'mock'], [], ['--write-to-context', '']]) {
    const { code, stderr } = await vapc(['verify', '--kubeconfig', file, ...flags], { cwd: makeProject(t, PROJECT) });
    t.is(code, 2);
    t.regex(stderr, /error\[needs-consent\].*--write-to-context/s);
  }
  t.deepEqual(requests, []);
});

test('without binaries it says how to get them, and does not fall back on a kubeconfig', async (t) => {
  const { file, requests } = await mockCluster(t);
  const { code, stderr } = await vapc(['verify'], {
    cwd: makeProject(t, PROJECT),
    env: { PATH: '', KUBEBUILDER_ASSETS: '', KUBECONFIG: file },
  });
  t.is(code, 2);
  t.regex(stderr, /error\[no-server\].*conda-forge/s);
  t.deepEqual(requests, []);
});

testWithServer(
  'each kind of request agrees, an invalid one is skipped, a wrong one fails, and nothing is left',
  async (t) => {
    const scratch = makeProject(t);
    const { code, stdout } = await vapc(['verify', '-o', 'json'], {
      cwd: makeProject(t, { ...PROJECT, 'fixtures/widgets/wrong.json': JSON.stringify(WRONG_MESSAGE) }),
      env: { TMPDIR: scratch },
    });
    const report = JSON.parse(stdout);
    t.deepEqual(notPassed(report), { invalid: 'skipped', 'wrong message': 'failed' });
    t.is(report.cases.length, 21);
    t.regex(
      report.cases.find(({ name }) => name === 'invalid').reason,
      /^another stage refused it: ConfigMap "Not_A_Name" is invalid/,
    );
    t.notRegex(stdout, /verified-otherwise/);
    t.is(code, 1);
    t.deepEqual(
      readdirSync(scratch).filter((name) => name.startsWith('vapc-server')),
      [],
    );
  },
);

testWithServer('Ctrl-C removes the throwaway server', async (t) => {
  const scratch = makeProject(t);
  const servers = () => readdirSync(scratch).filter((name) => name.startsWith('vapc-server'));
  const options = { cwd: makeProject(t, PROJECT), env: { TMPDIR: scratch } };
  t.is(await interrupt(['verify'], options, () => servers().length > 0), 'SIGINT');
  t.deepEqual(servers(), []);
});

testWithServer("in someone's cluster a disagreement fails, and all is put back, on Ctrl-C too", async (t) => {
  const { connection, kubeconfig, stop } = await startServer();
  t.teardown(stop);
  const create = (path, body) => connection.expect({ method: 'POST', path, body });
  await create('/api/v1/namespaces', { metadata: { name: 'shop', labels: { theirs: 'yes' } } });
  // vapc cannot know of this binding, so the server admits what vapc denies.
  await create(`${RBAC}/namespaces/shop/rolebindings`, {
    metadata: { name: 'theirs' },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: 'system:anonymous' }],
  });
  const collections = [
    ...['validatingadmissionpolicies', 'validatingadmissionpolicybindings'].map((plural) => `${ADMISSION}/${plural}`),
    ...['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'].map((plural) => `${RBAC}/${plural}`),
    ...['namespaces', 'pods', 'namespaces/shop/configmaps'].map((plural) => `/api/v1/${plural}`),
    ...['apiextensions.k8s.io/v1/customresourcedefinitions', 'batch/v1/jobs', 'apps/v1/deployments'].map(
      (path) => `/apis/${path}`,
    ),
  ];
  const contents = () => Promise.all(collections.map(async (path) => (await connection.get(path)).items));
  const before = await contents();
  const [cwd, args] = [
    makeProject(t, PROJECT),
    ['verify', '--kubeconfig', kubeconfig, '--write-to-context', 'throwaway'],
  ];

  const { code, stdout } = await vapc([...args, '-o', 'json'], { cwd });
  const skipped = ['no param', 'invalid', 'exec', 'a new namespace', 'a namespace goes'].map((name) => [
    name,
    'skipped',
  ]);
  // Here no controller fills the role `view`, either.
  t.deepEqual(notPassed(JSON.parse(stdout)), {
    ...Object.fromEntries(skipped),
    anonymous: 'failed',
    'through an aggregated role': 'failed',
  });
  t.is(code, 1);
  t.deepEqual(await contents(), before);

  const hasPolicies = async () => (await connection.get(collections[0])).items.length > 0;
  t.is(await interrupt(args, { cwd }, hasPolicies), 'SIGINT');
  t.deepEqual(await contents(), before);
});

testWithServer(
  'what a killed run leaves is labelled and harmless, the next run names it, and it can be removed',
  async (t) => {
    const { connection, kubeconfig, stop } = await startServer();
    t.teardown(stop);
    const [cwd, args] = [
      makeProject(t, LEAVING),
      ['verify', '--kubeconfig', kubeconfig, '--write-to-context', 'throwaway'],
    ];
    const marked = async (path) => (await connection.expect({ path, query: { labelSelector: 'vapc-verify' } })).items;
    const bindings = () => marked(`${RBAC}/clusterrolebindings`);
    t.is(await interrupt(args, { cwd, signal: 'SIGKILL' }, async () => (await bindings()).length > 0), 'SIGKILL');

    const alice = { username: 'alice', groups: ['system:authenticated'] };
    t.not((await bindings()).length, 0);
    t.is((await connection.request({ path: '/api/v1/namespaces/default/secrets/any', as: alice })).status, 403);
    const withParams = (await marked(`${ADMISSION}/validatingadmissionpolicies`)).filter(({ metadata }) =>
      metadata.name.endsWith('.few'),
    );
    t.deepEqual(
      withParams.map(({ spec }) => Object.keys(spec.matchConstraints.objectSelector.matchLabels)),
      [['vapc-verify'], ['vapc-verify']],
    );

    const next = JSON.parse((await vapc([...args, '-o', 'json'], { cwd })).stdout);
    t.like(next.diagnostics[0], { id: 'left-behind' });
    t.true(next.diagnostics[0].notes.some(({ message }) => message.startsWith('ClusterRoleBinding ')));
    t.is(next.summary.failed, 0);

    const { code, stdout } = await vapc([...args, '--clean-up'], { cwd });
    t.is(code, 0);
    for (const removed of ['Namespace team', 'Limits standard', 'CustomResourceDefinition limits.example.com'])
      t.true(stdout.includes(`removed ${removed}\n`), removed);
    t.deepEqual([await bindings(), await marked(`${ADMISSION}/validatingadmissionpolicies`)], [[], []]);
  },
);
