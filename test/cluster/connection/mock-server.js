import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from '#tools/cluster';
import { makeProject } from '../../support/project.js';

export const TOKEN = 'the-secret-token';

/** Options for `mockCluster`, whose user signs in by a credential plugin that is this script. */
export const plugin = (script, more) => ({
  user: {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script], ...more },
  },
});

export function kubeconfig(
  server,
  user = { token: TOKEN },
  name = 'mock',
  cluster = { 'insecure-skip-tls-verify': true },
) {
  return JSON.stringify({
    clusters: [{ name, cluster: { server, ...cluster } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}

/** A server on loopback. `answer(request)` gives `{ status, headers, body }`, or nothing to leave the request hanging. */
export async function mockServer(t, answer = () => ({ body: {} }), tls = undefined) {
  const requests = [];
  const serve = async (incoming, outgoing) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://mock');
    const { method, headersDistinct: headers } = incoming;
    const request = { method, path, query: Object.fromEntries(searchParams), headers, body: await text(incoming) };
    requests.push({ ...request, client: incoming.socket.getPeerCertificate?.().subject?.CN });
    const response = answer(request, requests.length);
    if (response === undefined) return;
    const { status = 200, body = {} } = response;
    outgoing.writeHead(status, response.headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  };
  const server = tls ? createTlsServer(tls, serve) : createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  t.teardown(stop);
  const { port } = server.address();
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, port, requests, stop };
}

export async function mockCluster(t, answer, { user, cluster, files, tls, ...options } = {}) {
  const server = await mockServer(t, answer, tls);
  const file = join(makeProject(t, { config: kubeconfig(server.url, user, 'mock', cluster), ...files }), 'config');
  return { ...server, file, connection: await connect({ kubeconfig: file, env: {}, ...options }) };
}
