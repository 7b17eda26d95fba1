import type { AnyPolicyManifest } from '#k8s/api';
import type { Loaded, PolicySet } from '#analysis/project';
import { requirePolicyNames } from '../policy-names.js';

/**
 * `set` with only the validating policies of these names, or all if there are no names, and the names of the chosen
 * manifests. Every mutation stays, since the rules judge the object that the mutations make.
 */
export function choosePolicies(set: PolicySet, names: readonly string[]): { set: PolicySet; chosen: string[] } {
  if (names.length === 0) return { set, chosen: [] };
  const namesOf = ({ manifest, compiled }: Loaded<AnyPolicyManifest>): string[] =>
    compiled ? [manifest.metadata.name, compiled.definition.name] : [manifest.metadata.name];
  const all = [...set.mutating.policies, ...set.policies];
  requirePolicyNames(names, all.flatMap(namesOf));
  const chosen = all.filter((policy) => namesOf(policy).some((name) => names.includes(name)));
  return {
    set: { ...set, policies: set.policies.filter((policy) => chosen.includes(policy)) },
    chosen: chosen.map(({ manifest }) => manifest.metadata.name),
  };
}

export function withoutPolicies(set: PolicySet, names: readonly string[]): PolicySet {
  const isKept = ({ manifest }: Loaded<AnyPolicyManifest>): boolean => !names.includes(manifest.metadata.name);
  const mutating = { ...set.mutating, policies: set.mutating.policies.filter(isKept) };
  return { ...set, policies: set.policies.filter(isKept), mutating };
}
