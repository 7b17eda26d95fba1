/** How MutatingAdmissionPolicy differs from release to release. */
import { isJsonObject } from '#base';
import { isAtLeast, NEWEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';

export const MUTATION_SINCE: KubernetesVersion = '1.32';

/** From here the feature is on by default. Before, it needs its feature gate and its API version switched on. */
export const MUTATION_STABLE_SINCE: KubernetesVersion = '1.36';

/** Before this, an ApplyConfiguration fails on an object with two list items of one key, such as a repeated `env` name. */
export const REPEATED_KEYS_SINCE: KubernetesVersion = '1.35';

/** Before this, a JSONPatch whose `value` is a list or a map of `Object.…{}` crashes the request's handler. */
export const NESTED_OBJECTS_SINCE: KubernetesVersion = '1.37';

const API_VERSIONS = [
  { version: 'v1', since: MUTATION_STABLE_SINCE },
  { version: 'v1beta1', since: '1.34' },
  { version: 'v1alpha1', since: MUTATION_SINCE },
] as const;

/** The `apiVersion`s that a release can serve, newest first. None before 1.32. */
export function mutatingApiVersions(kubernetes: KubernetesVersion): string[] {
  return API_VERSIONS.filter(({ since }) => isAtLeast(kubernetes, since)).map(
    ({ version }) => `admissionregistration.k8s.io/${version}`,
  );
}

/** Where nobody has named a release, a mutating policy of a later one is not refused for its `apiVersion` alone. */
export function inServedVersion(manifest: unknown, kubernetes: KubernetesVersion): unknown {
  if (!isJsonObject(manifest) || typeof manifest['kind'] !== 'string' || !manifest['kind'].startsWith('Mutating'))
    return manifest;
  const [newest] = mutatingApiVersions(NEWEST_KUBERNETES);
  return manifest['apiVersion'] === newest ? { ...manifest, apiVersion: mutatingApiVersions(kubernetes)[0] } : manifest;
}

/** A `v1` policy cannot meet the faults of the releases that lack `v1`, whichever release vapc assumes by default. */
export function releaseThatRuns(
  { apiVersion }: { readonly apiVersion: string },
  assumed: KubernetesVersion,
): KubernetesVersion {
  return apiVersion.endsWith('/v1') && !isAtLeast(assumed, MUTATION_STABLE_SINCE) ? MUTATION_STABLE_SINCE : assumed;
}

/** The flags with which a release's kube-apiserver runs mutating policies. None where it always does, or never. */
export function mutationFlagsOf(kubernetes: KubernetesVersion): string[] {
  const [apiVersion] = mutatingApiVersions(kubernetes);
  if (apiVersion === undefined || isAtLeast(kubernetes, MUTATION_STABLE_SINCE)) return [];
  return ['--feature-gates=MutatingAdmissionPolicy=true', `--runtime-config=${apiVersion}=true`];
}
