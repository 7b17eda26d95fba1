import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { InputError } from '#base';
import { parseKubernetesVersion, type KubernetesVersion } from '#k8s/api';

export interface Binaries {
  readonly etcd: string;
  readonly apiServer: string;
}

const HOW_TO_GET = [
  'install both, and give their directory with --server-bin or KUBEBUILDER_ASSETS, or put it on PATH:',
  'micromamba create -p ./k8s -c conda-forge kubernetes-server=1.34 etcd    (they are then in ./k8s/bin)',
  'setup-envtest use -p path 1.34                                           (prints the directory)',
].join('\n');

/** Looks in `directory` alone if it is given, and otherwise in KUBEBUILDER_ASSETS and then on PATH. */
export function findBinaries(directory?: string, env: NodeJS.ProcessEnv = process.env): Binaries | undefined {
  const places =
    directory === undefined ? [env['KUBEBUILDER_ASSETS'], ...(env['PATH']?.split(delimiter) ?? [])] : [directory];
  const find = (name: string): string | undefined =>
    places
      .flatMap((place) => (place ? resolve(place, process.platform === 'win32' ? `${name}.exe` : name) : []))
      .find(isProgram);
  const [etcd, apiServer] = [find('etcd'), find('kube-apiserver')];
  return etcd && apiServer ? { etcd, apiServer } : undefined;
}

export function requireBinaries(directory?: string): Binaries {
  const found = findBinaries(directory);
  if (found) return found;
  const where = directory === undefined ? 'in KUBEBUILDER_ASSETS or on PATH' : `in ${directory}`;
  throw new InputError({ id: 'no-server', message: `kube-apiserver and etcd are not both ${where}`, help: HOW_TO_GET });
}

/** As `kube-apiserver --version` says it. A server refuses to start with a gate that its release lacks. */
export function releaseOfBinaries({ apiServer }: Binaries): KubernetesVersion | undefined {
  const { stdout } = spawnSync(apiServer, ['--version'], { encoding: 'utf8', timeout: 60_000 });
  return parseKubernetesVersion(/v\d+\.\d+\S*/.exec(stdout ?? '')?.[0] ?? '');
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
