/** A throwaway etcd and kube-apiserver on loopback. Nothing of it outlives `stop()`, or this process's exit. */
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '#base';
import { mutationFlagsOf } from '#targets';
import { ClusterError, connect, type Connection } from '../connection/index.js';
import { releaseOfBinaries, requireBinaries, type Binaries } from './binaries.js';
import { Daemon } from './daemon.js';

export { findBinaries, requireBinaries, type Binaries } from './binaries.js';

export interface ServerOptions {
  /** From KUBEBUILDER_ASSETS or PATH unless given. */
  readonly binaries?: Binaries;
  /** Keeps the ServiceAccount plugin on. No controller runs, so the caller has to make each Pod's account. */
  readonly serviceAccounts?: boolean;
  /** More admission plugins to turn off. */
  readonly disablePlugins?: readonly string[];
  /** Switches MutatingAdmissionPolicy on, in a release that has it and leaves it off. */
  readonly mutations?: boolean;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
  /** Gives up starting. */
  readonly signal?: AbortSignal;
}

export interface ThrowawayServer {
  /** As a member of `system:masters`. */
  readonly connection: Connection;
  /** The path of a kubeconfig for the same user. */
  readonly kubeconfig: string;
  /** The URL of its etcd. */
  readonly etcd: string;
  stop(): Promise<void>;
}

const HOST = '127.0.0.1';
const START_LIMIT_MS = 180_000;

export async function startServer(options: ServerOptions = {}): Promise<ThrowawayServer> {
  const { binaries = requireBinaries() } = options;
  const release = options.mutations ? releaseOfBinaries(binaries) : undefined;
  const gates = release ? mutationFlagsOf(release) : [];
  const [port = 0, clientPort, peerPort] = await freePorts(3);
  const directory = mkdtempSync(join(tmpdir(), 'vapc-server-'));
  const daemons: Daemon[] = [];
  const discard = (): void => {
    for (const daemon of daemons) daemon.kill();
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  };
  const stop = async (): Promise<void> => {
    for (const daemon of daemons) daemon.kill();
    await Promise.all(daemons.map(({ ended }) => ended));
    process.off('exit', discard);
    discard();
  };
  process.once('exit', discard);

  try {
    const etcd = `http://${HOST}:${clientPort}`;
    const kubeconfig = writeCredentials(directory, port);
    daemons.push(new Daemon(binaries.etcd, etcdFlags(directory, etcd, `http://${HOST}:${peerPort}`), directory));
    daemons.push(
      new Daemon(binaries.apiServer, [...apiServerFlags(directory, etcd, port, options), ...gates], directory),
    );
    const connection = await connectWhenReady(directory, kubeconfig, daemons, options.signal);
    return { connection, kubeconfig, etcd, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function freePorts(count: number): Promise<number[]> {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => (listener.address() as AddressInfo).port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

/** Returns the kubeconfig's path. Only this user can read the directory. */
function writeCredentials(directory: string, port: number): string {
  const token = randomBytes(24).toString('hex');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const cluster = { server: `https://${HOST}:${port}`, 'certificate-authority': join(directory, 'apiserver.crt') };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'throwaway', cluster }],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'throwaway', context: { cluster: 'throwaway', user: 'admin' } }],
    'current-context': 'throwaway',
  };
  writeFileSync(join(directory, 'tokens.csv'), `${token},vapc-admin,vapc-admin,system:masters\n`);
  writeFileSync(join(directory, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(directory, 'kubeconfig'), JSON.stringify(kubeconfig));
  return join(directory, 'kubeconfig');
}

function etcdFlags(directory: string, clientUrl: string, peerUrl: string): string[] {
  return [
    `--data-dir=${join(directory, 'etcd')}`,
    '--unsafe-no-fsync',
    `--listen-client-urls=${clientUrl}`,
    `--advertise-client-urls=${clientUrl}`,
    `--listen-peer-urls=${peerUrl}`,
  ];
}

function apiServerFlags(directory: string, etcd: string, port: number, options: ServerOptions): string[] {
  const disabled = [...(options.serviceAccounts ? [] : ['ServiceAccount']), ...(options.disablePlugins ?? [])];
  return [
    `--etcd-servers=${etcd}`,
    `--bind-address=${HOST}`,
    `--advertise-address=${HOST}`,
    '--endpoint-reconciler-type=none',
    `--secure-port=${port}`,
    `--cert-dir=${directory}`,
    `--token-auth-file=${join(directory, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    `--service-account-key-file=${join(directory, 'accounts.key')}`,
    `--service-account-signing-key-file=${join(directory, 'accounts.key')}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-cluster-ip-range=10.96.0.0/12',
    '--allow-privileged',
    `--disable-admission-plugins=${disabled.join(',')}`,
    ...(options.flags ?? []),
  ];
}

async function connectWhenReady(
  directory: string,
  kubeconfig: string,
  daemons: readonly Daemon[],
  signal: AbortSignal | undefined,
): Promise<Connection> {
  let connection: Connection | undefined;
  for (const deadline = Date.now() + START_LIMIT_MS; Date.now() < deadline; await sleep(100)) {
    signal?.throwIfAborted();
    const failure = daemons.map((daemon) => daemon.failure()).find(Boolean);
    if (failure) throw new InputError({ id: 'server-start', message: failure });
    // The server writes its own certificate, and the key after it.
    if (!existsSync(join(directory, 'apiserver.key'))) continue;
    connection ??= await connect({ kubeconfig });
    if (await isReady(connection)) return connection;
  }
  const message = `kube-apiserver was not ready after ${START_LIMIT_MS / 1000} s\n${daemons.at(-1)?.lastLines()}`;
  throw new InputError({ id: 'server-start', message });
}

async function isReady(connection: Connection): Promise<boolean> {
  try {
    for (const path of ['/readyz', '/api/v1/namespaces/default']) {
      if (!(await connection.request({ path })).ok) return false;
    }
    return true;
  } catch (error) {
    if (error instanceof ClusterError) return false;
    throw error;
  }
}
