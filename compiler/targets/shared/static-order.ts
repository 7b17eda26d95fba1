import { isStaticName, type AnyPolicyManifest, type KubernetesVersion } from '#k8s/api';

/** The server runs static policies before the others, in the order of their names. */
export function staticFirst<T extends { readonly policy: AnyPolicyManifest }>(
  all: readonly T[],
  kubernetes: KubernetesVersion,
): readonly T[] {
  const first = all
    .filter(({ policy }) => isStaticName(policy.metadata.name, kubernetes))
    .sort((a, b) => (a.policy.metadata.name < b.policy.metadata.name ? -1 : 1));
  return first.length === 0 ? all : [...first, ...all.filter((each) => !first.includes(each))];
}
