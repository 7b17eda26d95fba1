import test from 'ava';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { startProgress } from '#cli/progress';
import { connect, listObjects, proxyFor, resourcePath } from '#tools/cluster';
import { makeProject } from '../../support/project.js';
import { kubeconfig, mockCluster, mockServer, plugin, TOKEN } from './mock-server.js';

const ROOT_PATH = { path: '/version' };
const page = (names, token) => ({
  body: {
    apiVersion: 'v1',
    kind: 'PodList',
    metadata: { continue: token },
    items: names.map((name) => ({ metadata: { name } })),
  },
});

async function namesIn(connection) {
  const names = [];
  for await (const { metadata } of listObjects(connection, '/api/v1/pods')) names.push(metadata.name);
  return names;
}

test('of the files in KUBECONFIG the first wins, and a missing one is passed over', async (t) => {
  const root = makeProject(t, {
    a: kubeconfig('https://a.test'),
    b: kubeconfig('https://b.test'),
    c: kubeconfig('https://c.test/k8s/', {}, 'third'),
  });
  const env = { KUBECONFIG: ['absent', 'a', 'b', 'c'].map((name) => join(root, name)).join(delimiter) };
  t.is((await connect({ env })).server, 'https://a.test');
  t.is((await connect({ env, context: 'third' })).server, 'https://c.test/k8s');
  t.is((await connect({ env, kubeconfig: join(root, 'b') })).server, 'https://b.test');
  const { diagnostics } = await t.throwsAsync(connect({ env, context: 'thirt' }));
  t.like(diagnostics, [{ message: 'the kubeconfig has no context `thirt`', help: 'did you mean `third`?' }]);
});

test("the home directory's kubeconfig is the default, in whatever encoding", async (t) => {
  const HOME = makeProject(t, { '.kube/config': Buffer.from(`\ufeff${kubeconfig('https://home.test')}`, 'utf16le') });
  t.is((await connect({ env: { HOME } })).server, 'https://home.test');
});

test('with no kubeconfig, no server is guessed', async (t) => {
  await t.throwsAsync(connect({ env: { HOME: makeProject(t) } }), {
    message: /^there is no kubeconfig at .*\.kube\/config$/,
  });
});

test('a broken kubeconfig is named, but not quoted', async (t) => {
  const file = join(makeProject(t, { config: `users:\n- user: {token: "${TOKEN}\n` }), 'config');
  const { diagnostics } = await t.throwsAsync(connect({ kubeconfig: file }), {
    message: /is not valid YAML at line \d/,
  });
  t.is(diagnostics[0].span, undefined);
  t.false(JSON.stringify(diagnostics).includes(TOKEN));
});

for (const [form, options, header] of [
  ['a token', {}, `Bearer ${TOKEN}`],
  ['a token file beside the kubeconfig', { user: { tokenFile: 'token' }, files: { token: 'filed\n' } }, 'Bearer filed'],
  ['a password', { user: { username: 'a', password: 'b' } }, 'Basic YTpi'],
  [
    'a plugin, which is told the version to print',
    plugin(
      'console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).apiVersion } }))',
    ),
    'Bearer client.authentication.k8s.io/v1',
  ],
]) {
  test(`it signs in with ${form}`, async (t) => {
    const { connection, requests } = await mockCluster(t, undefined, options);
    await connection.expect(ROOT_PATH);
    t.deepEqual(requests[0].headers.authorization, [header]);
  });
}

test('no credential goes over plain HTTP unless the kubeconfig says that it is insecure', async (t) => {
  const { url, requests } = await mockServer(t);
  const root = makeProject(t, { config: kubeconfig(url).replace('true', 'false') });
  await (await connect({ kubeconfig: join(root, 'config'), env: {} })).expect(ROOT_PATH);
  t.is(requests[0].headers.authorization, undefined);
});

test('a plugin runs once, and again when its token has expired', async (t) => {
  const log = join(makeProject(t, { runs: '' }), 'runs');
  const script = `fs.appendFileSync(process.env.LOG, 'x'); console.log('{"status":{"token":"%s"}}', fs.readFileSync(process.env.LOG))`;
  const answer = (_, count) => ({ status: count === 3 ? 401 : 200 });
  const { connection, requests } = await mockCluster(t, answer, plugin(script, { env: [{ name: 'LOG', value: log }] }));
  for (let i = 0; i < 4; i++) await connection.expect(ROOT_PATH);
  t.is(readFileSync(log, 'utf8'), 'xx');
  t.deepEqual(requests.at(-1).headers.authorization, ['Bearer xx']);
});

for (const [title, options, message] of [
  [
    'fails',
    plugin(`console.error('log in again; ' + 'a1'.repeat(20)); process.exit(1)`),
    /: log in again; \[redacted\]$/,
  ],
  ['prints no JSON', plugin(`console.log('${TOKEN}')`), /failed for context `mock`: it gave no valid credential$/],
  [
    'is not installed',
    plugin('', { command: './absent' }),
    /^cannot run `.*absent`, the credential plugin .*\(ENOENT\)$/,
  ],
]) {
  test(`a plugin that ${title} is reported without a credential`, async (t) => {
    const { connection } = await mockCluster(t, undefined, options);
    await t.throwsAsync(connection.request(ROOT_PATH), { name: 'ClusterError', message });
  });
}

test('a missing certificate is named, from beside the kubeconfig', async (t) => {
  const { connection, file } = await mockCluster(t, undefined, { user: { 'client-certificate': 'me.crt' } });
  const message = `cannot read ${join(dirname(file), 'me.crt')}, which context \`mock\` names (ENOENT)`;
  await t.throwsAsync(connection.request(ROOT_PATH), { message });
});

test('a token that the server echoes is hidden', async (t) => {
  const { connection, url } = await mockCluster(t, ({ headers }) => ({
    status: 401,
    body: `bad ${headers.authorization}`,
  }));
  await t.throwsAsync(connection.request(ROOT_PATH), {
    message: `${url} answered GET /version with 401: bad Bearer [redacted]`,
  });
});

test('a request carries its user, dry run and body, and gets its warnings', async (t) => {
  const warnings = ['299 - "say \\"no\\", twice"', Buffer.from('299 - "naïve"').toString('latin1')];
  const { connection, requests } = await mockCluster(t, () => ({
    status: 422,
    headers: { Warning: warnings },
    body: { a: 1 },
  }));
  const as = { username: 'zoë', uid: '7', groups: ['a,b', 'c'], extra: { 'example.com/Scope': ['x', 'y'] } };
  const response = await connection.request({ method: 'POST', path: '/p', as, dryRun: true, body: { big: 2n ** 62n } });
  t.deepEqual(response, { status: 422, ok: false, body: { a: 1 }, warnings: ['say "no", twice', 'naïve'] });
  t.like(requests[0], {
    query: { dryRun: 'All' },
    body: '{"big":4611686018427387904}',
    headers: {
      'impersonate-user': [Buffer.from('zoë').toString('latin1')],
      'impersonate-uid': ['7'],
      'impersonate-group': ['a,b', 'c'],
      'impersonate-extra-example.com%2f%53cope': ['x', 'y'],
    },
  });
});

test("the kubeconfig's own impersonation is sent with its groups", async (t) => {
  const { connection, requests } = await mockCluster(t, undefined, { user: { as: 'bob', 'as-groups': ['dev'] } });
  await connection.expect(ROOT_PATH);
  t.like(requests[0].headers, { 'impersonate-user': ['bob'], 'impersonate-group': ['dev'] });
});

test('a dry run of a DELETE says so in its body, which is all that the server reads then', async (t) => {
  const { connection, requests } = await mockCluster(t);
  await connection.request({ method: 'DELETE', path: '/p', dryRun: true, body: { gracePeriodSeconds: 0 } });
  t.deepEqual(JSON.parse(requests[0].body), { gracePeriodSeconds: 0, dryRun: ['All'] });
});

test('429 is retried, but not for ever, and not after an hour', async (t) => {
  const busy = (seconds) => ({ status: 429, headers: { 'Retry-After': seconds }, body: { message: 'slow down' } });
  const brief = await mockCluster(t, (_, count) => (count < 3 ? busy(0) : { body: { done: true } }));
  t.deepEqual(await brief.connection.expect(ROOT_PATH), { done: true });
  for (const [seconds, tries] of [
    [0, 11],
    [3600, 1],
  ]) {
    const { connection, requests } = await mockCluster(t, () => busy(seconds));
    await t.throwsAsync(connection.request(ROOT_PATH), { message: /with 429: slow down$/ });
    t.is(requests.length, tries);
  }
});

test('a dead server, a silent one and one that is no API server are told apart', async (t) => {
  const dead = await mockCluster(t);
  dead.stop();
  const message = `cannot reach ${dead.url} (context \`mock\`): the connection was refused`;
  await t.throwsAsync(dead.connection.request(ROOT_PATH), { message });
  const silent = await mockCluster(t, () => undefined, { timeoutMs: 50 });
  await t.throwsAsync(silent.connection.request(ROOT_PATH), { message: /no answer for 0.05 s$/ });
  const portal = await mockCluster(t, () => ({ body: '<html>' }));
  await t.throwsAsync(portal.connection.expect(ROOT_PATH), { message: /something that is no Kubernetes object$/ });
});

test('a list asks for a page only when it needs it, and says what its items are', async (t) => {
  const { connection, requests } = await mockCluster(t, ({ query }) =>
    query.continue ? page(['b']) : page(['a'], 'next'),
  );
  const objects = listObjects(connection, '/api/v1/pods', { labelSelector: 'a=b' });
  t.deepEqual((await objects.next()).value, { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } });
  t.is(requests.length, 1);
  await objects.next();
  t.deepEqual(requests[1].query, { limit: '500', labelSelector: 'a=b', continue: 'next' });
  t.true((await objects.next()).done);
});

test('after an expired token a list goes on from the offered one, or starts again without repeating itself', async (t) => {
  const gone = (token) => ({ status: 410, body: { metadata: { continue: token } } });
  const offered = await mockCluster(t, (_, count) => [page(['a'], 'old'), gone('fresh'), page(['b'])][count - 1]);
  t.deepEqual(await namesIn(offered.connection), ['a', 'b']);
  t.is(offered.requests[2].query.continue, 'fresh');
  const again = await mockCluster(t, (_, count) => [page(['a'], 'old'), gone(), page(['a', 'b'])][count - 1]);
  t.deepEqual(await namesIn(again.connection), ['a', 'b']);
  const always = await mockCluster(t, ({ query }) => (query.continue ? gone() : page(['a'], 'old')));
  await t.throwsAsync(namesIn(always.connection), { message: /with 410$/ });
});

test('a forbidden list is an error with its status, never an empty list', async (t) => {
  const { connection } = await mockCluster(t, () => ({ status: 403, body: { message: 'pods is forbidden' } }));
  t.is((await t.throwsAsync(namesIn(connection), { message: /pods is forbidden/ })).status, 403);
});

test('a name stays one segment of the path', (t) => {
  const place = { namespace: 'n', name: 'a/b?c', subresource: 'status' };
  t.is(resourcePath({ group: '', version: 'v1', plural: 'pods' }, place), '/api/v1/namespaces/n/pods/a%2Fb%3Fc/status');
});

test('HTTPS_PROXY is used but for loopback and NO_PROXY', (t) => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', no_proxy: '.inner.test, 192.0.2.0/25,exact.test:6443' };
  const via = (host) => proxyFor(new URL(`https://${host}`), env);
  for (const host of ['api.test', 'winner.test', '192.0.2.200', 'exact.test'])
    t.is(via(host), 'http://proxy.test:3128');
  for (const host of ['127.0.0.1:1', '[::1]', 'a.inner.test', '192.0.2.9', 'exact.test:6443'])
    t.is(via(host), undefined);
});

test.serial('progress is drawn only on a terminal, and is cleared', (t) => {
  process.env.TERM = 'xterm';
  const drawn = (isTTY) => {
    const stream = Object.assign(new PassThrough({ encoding: 'utf8' }), { isTTY, columns: 8 });
    const progress = startProgress(stream);
    progress.update('listing pods');
    progress.stop();
    return stream.read();
  };
  t.is(drawn(true), '\r\x1b[Klisting\r\x1b[K');
  t.is(drawn(false), null);
});
