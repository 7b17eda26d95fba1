import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from '#tools/cluster';
import { makeProject } from '../../support/project.js';

export const TOKEN = 'the-secret-token';

export function kubeconfig(server, user = { token: TOKEN }, name = 'mock') {
  return JSON.stringify({
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}

/** A server on loopback. `answer(request)` gives `{ status, headers, body }`, or nothing to leave the request hanging. */
export async function mockServer(t, answer = () => ({ body: {} })) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://mock');
    const { method, headersDistinct: headers } = incoming;
    const request = { method, path, query: Object.fromEntries(searchParams), headers, body: await text(incoming) };
    requests.push(request);
    const response = answer(request, requests.length);
    if (response === undefined) return;
    const { status = 200, body = {} } = response;
    outgoing.writeHead(status, response.headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  t.teardown(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

export async function mockCluster(t, answer, { user, files, ...options } = {}) {
  const server = await mockServer(t, answer);
  const file = join(makeProject(t, { config: kubeconfig(server.url, user), ...files }), 'config');
  return { ...server, file, connection: await connect({ kubeconfig: file, env: {}, ...options }) };
}
