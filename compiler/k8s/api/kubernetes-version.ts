import type { Diagnostic } from '#base';

/** The releases that vapc knows, oldest first. */
export const KUBERNETES_VERSIONS = ['1.30', '1.31', '1.32', '1.33', '1.34', '1.35', '1.36', '1.37'] as const;

export type KubernetesVersion = (typeof KUBERNETES_VERSIONS)[number];

/** The default for what vapc compiles, so that it runs everywhere. */
export const OLDEST_KUBERNETES: KubernetesVersion = '1.30';

/** The default for CEL that vapc only reads. */
export const DEFAULT_KUBERNETES: KubernetesVersion = '1.34';

export const NEWEST_KUBERNETES: KubernetesVersion = KUBERNETES_VERSIONS.at(-1)!;

export function isAtLeast(version: KubernetesVersion, minimum: KubernetesVersion): boolean {
  return KUBERNETES_VERSIONS.indexOf(version) >= KUBERNETES_VERSIONS.indexOf(minimum);
}

/** Reads `1.32`, `v1.32`, `1.32.3` or a server's `v1.32.3-eks-1`. A release after the newest known one counts as that one. */
export function parseKubernetesVersion(text: string): KubernetesVersion | undefined {
  return KUBERNETES_VERSIONS.findLast((known) => minorOf(known) <= minorOf(text));
}

/** Undefined unless `text` is after the newest known release. `source` says where it came from, such as `the server`. */
export function newerReleaseWarning(text: string, source: string): Diagnostic | undefined {
  if (!(minorOf(text) > minorOf(NEWEST_KUBERNETES))) return undefined;
  return {
    id: 'newer-kubernetes',
    severity: 'warning',
    message: `${source} gives Kubernetes ${text}, which vapc does not know, so ${NEWEST_KUBERNETES} is used`,
    help: `fields, defaults, roles and CEL that came after ${NEWEST_KUBERNETES} are unknown; a later vapc may have them`,
  };
}

function minorOf(text: string): number {
  return Number(/^v?1\.(\d+)(?:\.\d+(?:[-+][\w.+-]+)?)?$/.exec(text)?.[1]);
}
