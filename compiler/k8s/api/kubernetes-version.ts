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

/** Reads `1.32`, `v1.32` or `1.32.3`. A release after the newest known one counts as that one. */
export function parseKubernetesVersion(text: string): KubernetesVersion | undefined {
  const minor = Number(/^v?1\.(\d+)(?:\.\d+)?$/.exec(text)?.[1]);
  return KUBERNETES_VERSIONS.findLast((known) => Number(known.slice(2)) <= minor);
}
