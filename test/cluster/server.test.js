import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { findBinaries, requireBinaries, startServer } from '#tools/cluster';
import { makeProject } from '../support/project.js';
import { testWithServer } from './real-server.js';

function programs(t, scripts) {
  const directory = makeProject(
    t,
    Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, `#!/bin/sh\n${script}\n`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(directory, name), 0o755);
  return directory;
}

/** Notes its process id and its first flag, which names the server's directory, and then waits. */
const WAITING_ETCD = 'echo "$$ $1" > "$0.started"; exec sleep 600';

function assertGone(t, directory) {
  const [pid, dataFlag] = readFileSync(join(directory, 'etcd.started'), 'utf8').trim().split(' ');
  t.throws(() => process.kill(Number(pid), 0), { code: 'ESRCH' });
  t.false(existsSync(dirname(dataFlag.replace('--data-dir=', ''))));
}

test('binaries come from the given directory, else KUBEBUILDER_ASSETS, else PATH', (t) => {
  const [given, assets, onPath] = [1, 2, 3].map(() => programs(t, { etcd: '', 'kube-apiserver': '' }));
  const env = { KUBEBUILDER_ASSETS: assets, PATH: onPath };
  t.is(findBinaries(given, env).etcd, join(given, 'etcd'));
  t.is(findBinaries(undefined, env).etcd, join(assets, 'etcd'));
  t.is(findBinaries(undefined, { PATH: onPath }).apiServer, join(onPath, 'kube-apiserver'));
  t.is(findBinaries(programs(t, { etcd: '' }), env), undefined);
});

test('missing binaries come with the way to get them', (t) => {
  const empty = makeProject(t);
  const [{ message, help }] = t.throws(() => requireBinaries(empty)).diagnostics;
  t.is(message, `kube-apiserver and etcd are not both in ${empty}`);
  t.regex(help, /micromamba create .* kubernetes-server=1\.34 etcd/);
});

test('a server that fails to start shows its last words, and leaves nothing', async (t) => {
  const failing = 'until [ -s "$(dirname "$0")/etcd.started" ]; do sleep 0.05; done; echo "unknown flag"; exit 3';
  const directory = programs(t, { etcd: WAITING_ETCD, 'kube-apiserver': failing });
  await t.throwsAsync(startServer({ binaries: findBinaries(directory) }), {
    message: 'kube-apiserver ended with exit code 3\nunknown flag',
  });
  assertGone(t, directory);
});

test('a start that is aborted leaves nothing', async (t) => {
  const directory = programs(t, { etcd: WAITING_ETCD, 'kube-apiserver': 'exec sleep 600' });
  const controller = new AbortController();
  const watch = setInterval(() => existsSync(join(directory, 'etcd.started')) && controller.abort(), 50);
  t.teardown(() => clearInterval(watch));
  await t.throwsAsync(startServer({ binaries: findBinaries(directory), signal: controller.signal }), {
    any: true,
    name: 'AbortError',
  });
  assertGone(t, directory);
});

testWithServer('a real server answers on loopback until it is stopped', async (t) => {
  const { connection, kubeconfig, stop } = await startServer();
  t.regex(connection.server, /^https:\/\/127\.0\.0\.1:/);
  t.like(await connection.get('/api/v1/namespaces/default'), { kind: 'Namespace' });
  await stop();
  t.false(existsSync(kubeconfig));
  await t.throwsAsync(connection.get('/version'), { message: /cannot reach/ });
});
