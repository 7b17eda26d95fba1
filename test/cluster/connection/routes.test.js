/** Proxies and redirects. Each proxy here leads to one mock on loopback, whatever it is asked for. */
import test from 'ava';
import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { connect } from '#tools/cluster';
import { findProgram, needing } from '../../emit/project.js';
import { makeProject, run } from '../../support/project.js';
import { certificateFor } from './certificates.js';
import { kubeconfig, mockCluster, mockServer, TOKEN } from './mock-server.js';

const VERSION = { path: '/version' };

/** For each kind of proxy: reads which host the client wants, and agrees. */
const HANDSHAKES = {
  async socks5(socket) {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    return request[3] === 3 ? request.subarray(5, -2).toString() : request.subarray(4, -2).join('.');
  },
  async http(socket) {
    const [request] = await once(socket, 'data');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    return /^CONNECT (\S+):\d+ /.exec(request)[1];
  },
};

async function proxyTo(t, scheme, port) {
  const asked = [];
  const proxy = createServer(async (socket) => {
    asked.push(await HANDSHAKES[scheme](socket));
    const onward = createConnection(port, '127.0.0.1');
    for (const each of [socket, onward]) each.on('error', () => {}).unref();
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => proxy.close());
  return { url: `${scheme}://127.0.0.1:${proxy.address().port}`, asked };
}

for (const [scheme, host, names, isTrusted, more] of [
  ['socks5', '127.0.0.1', 'IP:127.0.0.1', true],
  ['socks5', '127.0.0.1', 'DNS:localhost', false],
  ['socks5', '127.0.0.1', 'DNS:api.test', true, { 'tls-server-name': 'api.test' }],
  ['socks5', 'api.test', 'DNS:api.test', true],
  ['http', '127.0.0.1', 'IP:127.0.0.1', true],
  ['http', '127.0.0.1', 'DNS:localhost', false],
  ['http', '[::1]', 'IP:::1', true],
]) {
  const title = `through ${scheme} to ${host}, a certificate for ${names} is ${isTrusted ? 'taken' : 'refused'}, as by kubectl`;
  needing(
    test,
    'openssl',
    'kubectl',
  )(title, async (t) => {
    const { tls, caFile } = certificateFor(t, names);
    const { port } = await mockServer(t, undefined, tls);
    const proxy = await proxyTo(t, scheme, port);
    const cluster = { 'certificate-authority': caFile, 'proxy-url': proxy.url, ...more };
    const file = join(
      makeProject(t, { config: kubeconfig(`https://${host}:${port}`, undefined, 'mock', cluster) }),
      'config',
    );
    const connection = await connect({ kubeconfig: file, env: {} });
    if (isTrusted) await connection.expect(VERSION);
    else await t.throwsAsync(connection.expect(VERSION), { message: /does not match certificate/ });
    const { code } = await run(findProgram('kubectl'), ['--kubeconfig', file, 'get', '--raw', '/version'], {
      env: { HOME: dirname(file) },
    });
    t.is(code === 0, isTrusted);
    t.deepEqual(proxy.asked, [host, host]);
  });
}

const redirect = (status, Location) => () => ({ status, headers: { Location } });
const WRITE = { method: 'POST', path: '/p', body: { a: 1 }, dryRun: true, as: { username: 'bob' } };

for (const status of [307, 308]) {
  test(`${status} repeats a write on the same host, and it stays a dry run`, async (t) => {
    const other = await mockServer(t);
    const { connection } = await mockCluster(t, redirect(status, `${other.url}/moved`));
    await connection.expect(WRITE);
    const headers = { authorization: [`Bearer ${TOKEN}`], 'impersonate-user': ['bob'] };
    t.like(other.requests, [{ method: 'POST', path: '/moved', query: { dryRun: 'All' }, body: '{"a":1}', headers }]);
  });
}

test('302 is followed by a read, and never turns a write into one', async (t) => {
  const { connection } = await mockCluster(t, ({ path }) => (path === '/moved' ? {} : redirect(302, '/moved')()));
  t.true((await connection.request(VERSION)).ok);
  t.is((await connection.request(WRITE)).status, 302);
});

test('redirects in a circle end', async (t) => {
  const { connection } = await mockCluster(t, redirect(307, '/version'));
  await t.throwsAsync(connection.request(VERSION), { message: /redirected GET \/version more than 10 times$/ });
});

needing(test, 'openssl')('another host gets no token, certificate or user name, and TLS is not given up', async (t) => {
  const { tls } = certificateFor(t, 'IP:127.0.0.1');
  const user = { token: TOKEN, 'client-certificate-data': btoa(tls.cert), 'client-key-data': btoa(tls.key) };
  const other = await mockServer(t, (_, count) => ({ status: count === 1 ? 200 : 401 }), tls);
  const { connection, requests } = await mockCluster(t, redirect(307, `https://localhost:${other.port}/`), {
    user,
    tls,
  });
  await connection.expect(VERSION);
  await t.throwsAsync(connection.request(WRITE), { message: /to https:\/\/localhost:\d+, which answered 401$/ });
  t.is(requests[0].client, 'mock');
  t.is(other.requests.length, 2);
  for (const { client, headers } of other.requests)
    t.falsy(client ?? headers.authorization ?? headers['impersonate-user']);

  const plain = await mockServer(t);
  const downgrading = await mockCluster(t, redirect(307, plain.url), { tls });
  await t.throwsAsync(downgrading.connection.request(VERSION), { message: /which has no TLS$/ });
  t.deepEqual(plain.requests, []);
});
