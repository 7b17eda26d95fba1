import test from 'ava';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect } from '#tools/cluster';
import { findProgram, needing } from '../../emit/project.js';
import { makeProject, run, vapc } from '../../support/project.js';
import { certificateFor } from './certificates.js';
import { kubeconfig, mockCluster, mockServer, plugin, TOKEN } from './mock-server.js';

const VERSION = { path: '/version' };
const tokensOf = (requests) => requests.map(({ headers }) => headers.authorization?.[0].replace('Bearer ', ''));

/** A plugin whose token is `x` on its first run, `xx` on its second, and so on. */
function countingPlugin(t, expirationTimestamp) {
  const script = `fs.appendFileSync(process.env.LOG, 'x');
    console.log(JSON.stringify({ status: { token: fs.readFileSync(process.env.LOG, 'utf8'), expirationTimestamp: '${expirationTimestamp}' } }))`;
  return plugin(script, { env: [{ name: 'LOG', value: join(makeProject(t), 'runs') }] });
}

test('a 401 runs the plugin again although its token has not expired, once for all waiting requests', async (t) => {
  const answer = (request) => ({ status: tokensOf([request])[0] === 'x' ? 401 : 200 });
  const { connection, requests } = await mockCluster(t, answer, countingPlugin(t, '2999-01-01T00:00:00Z'));
  await Promise.all([1, 2, 3].map(() => connection.expect(VERSION)));
  t.deepEqual(tokensOf(requests).sort(), ['x', 'x', 'x', 'xx', 'xx', 'xx']);
});

test('an expired token is replaced before it is sent', async (t) => {
  const { connection, requests } = await mockCluster(t, undefined, countingPlugin(t, '2001-01-01T00:00:00Z'));
  for (let i = 0; i < 2; i++) await connection.expect(VERSION);
  t.deepEqual(tokensOf(requests), ['x', 'xx']);
});

test('a 401 reads a token file again', async (t) => {
  const answer = (_, count) => {
    writeFileSync(join(dirname(file), 'token'), 'new');
    return { status: count === 1 ? 401 : 200 };
  };
  const options = { user: { tokenFile: 'token' }, files: { token: 'old' } };
  const { connection, requests, file } = await mockCluster(t, answer, options);
  await connection.expect(VERSION);
  t.deepEqual(tokensOf(requests), ['old', 'new']);
});

test('a user with a token of its own does not run its plugin', async (t) => {
  const user = { ...plugin('process.exit(1)').user, token: TOKEN };
  const { connection, requests } = await mockCluster(t, undefined, { user });
  await connection.expect(VERSION);
  t.deepEqual(tokensOf(requests), [TOKEN]);
});

test("a plugin's prompt is heard while it waits, with its link whole and no credential", async (t) => {
  const signedIn = join(makeProject(t), 'signed-in');
  const [long, link] = ['a1'.repeat(20), `https://login.test/device?state=${'b2'.repeat(20)}`];
  const script = `process.stderr.write('debug: ${long} ' + process.env.CLIENT_SECRET + ' https://a.test/?id_token=abc&b=c\\nOpen ${link} and enter WXYZ-1234: ');
    const timer = setInterval(() => fs.existsSync('${signedIn}') && (clearInterval(timer), console.log('{"status":{"token":"t"}}')), 20)`;
  let heard = '';
  const onPluginOutput = (text) => (heard += text).endsWith('1234: ') && writeFileSync(signedIn, '');
  const options = { ...plugin(script, { env: [{ name: 'CLIENT_SECRET', value: 'hunter22' }] }), onPluginOutput };
  await (await mockCluster(t, undefined, options)).connection.expect(VERSION);
  t.is(
    heard,
    `debug: [redacted] [redacted] https://a.test/?id_token=[redacted]&b=c\nOpen ${link} and enter WXYZ-1234: `,
  );
});

test("the command line prints a plugin's words to stderr", async (t) => {
  const script = `console.error('enter WXYZ-1234'); console.log('{"status":{"token":"${TOKEN}"}}')`;
  const { file } = await mockCluster(t, () => ({ status: 403 }), plugin(script));
  const cwd = makeProject(t, { 'emitted/none.yaml': '{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }' });
  for (const command of ['status', 'types']) {
    const { stdout, stderr } = await vapc([command, '--kubeconfig', file], { cwd });
    t.regex(stderr, /^enter WXYZ-1234\n/);
    t.false((stdout + stderr).includes(TOKEN));
  }
});

test('a plugin that must have a terminal is refused without one', async (t) => {
  const { connection } = await mockCluster(t, undefined, plugin('', { interactiveMode: 'Always' }));
  await t.throwsAsync(connection.request(VERSION), { message: /it needs a terminal/ });
});

needing(test, 'openssl')("a plugin's client certificate is presented", async (t) => {
  const { tls } = certificateFor(t, 'IP:127.0.0.1');
  const credential = JSON.stringify({ status: { clientCertificateData: tls.cert, clientKeyData: tls.key } });
  const options = { ...plugin(`console.log(${JSON.stringify(credential)})`), tls };
  const { connection, requests } = await mockCluster(t, undefined, options);
  await connection.expect(VERSION);
  t.is(requests[0].client, 'mock');
});

needing(
  test,
  'openssl',
  'kubectl',
)('a plugin is told about the cluster what kubectl tells it', async (t) => {
  const { tls, caFile } = certificateFor(t, 'DNS:api.test');
  const script = `console.log(JSON.stringify({ kind: 'ExecCredential', apiVersion: 'client.authentication.k8s.io/v1', status: { token: btoa(process.env.KUBERNETES_EXEC_INFO) } }))`;
  const extension = { name: 'client.authentication.k8s.io/exec', extension: { audience: 'shop' } };
  for (const [provideClusterInfo, extensions] of [
    [true, [extension]],
    [true, []],
    [false, []],
  ]) {
    const cluster = { 'certificate-authority': caFile, 'tls-server-name': 'api.test', extensions };
    const options = { ...plugin(script, { provideClusterInfo, interactiveMode: 'Never' }), cluster, tls };
    const { connection, requests, file } = await mockCluster(t, undefined, options);
    await connection.expect(VERSION);
    await run(findProgram('kubectl'), ['--kubeconfig', file, 'get', '--raw', '/version'], {
      env: { HOME: dirname(file) },
    });
    const [ours, theirs] = tokensOf(requests).map((token) => JSON.parse(atob(token)));
    t.deepEqual(ours, theirs);
    t.is(ours.spec.cluster?.['certificate-authority-data'], provideClusterInfo ? btoa(tls.cert) : undefined);
  }
});

needing(test, 'openssl')('in a Pod, its service account is used unless the kubeconfig chooses a cluster', async (t) => {
  const { tls } = certificateFor(t, 'IP:127.0.0.1');
  const { url, port, requests } = await mockServer(t, undefined, tls);
  const account = 'var/run/secrets/kubernetes.io/serviceaccount';
  const podRoot = makeProject(t, {
    [`${account}/namespace`]: 'ci\n',
    [`${account}/token`]: 'of-the-pod\n',
    [`${account}/ca.crt`]: tls.cert,
    empty: '',
    bare: 'apiVersion: v1\nkind: Config\nclusters: null\ncontexts: null\ncurrent-context: ""\n',
    namespaced: '{ contexts: [{ name: c, context: { namespace: shop } }], current-context: c }',
    full: kubeconfig('https://other.test'),
  });
  const env = { HOME: podRoot, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: `${port}` };
  const using = (name, more) => connect({ env: { ...env, KUBECONFIG: join(podRoot, name) }, podRoot, ...more });
  for (const name of ['absent', 'empty', 'bare', 'namespaced']) {
    const connection = await using(name);
    t.like(connection, { server: url, namespace: name === 'namespaced' ? 'shop' : 'ci' });
    await connection.expect(VERSION);
  }
  t.deepEqual(tokensOf(requests), Array(4).fill('of-the-pod'));
  t.is((await using('full')).server, 'https://other.test');
  await t.throwsAsync(using('empty', { context: 'prod' }), { message: 'the kubeconfig has no context `prod`' });
  await t.throwsAsync(using('empty', { podRoot: makeProject(t) }), {
    message: 'the kubeconfig has no current context',
  });
});
