import { isStaticName, type AnyPolicyManifest, type KubernetesVersion } from '#k8s/api';
import { isExempt, ruleCovers, type Route } from '#k8s/admission';
import type { ApiResource } from '../connection/index.js';
import { guessPlural } from '../objects.js';
import { kindsMadeBy } from '../sources/workloads.js';
import { fullName } from '../sources/live.js';

/**
 * The resources to list, each with the policies to try on it: those that cover it, or cover what it makes, as a
 * Deployment makes Pods. A policy gets one version of a resource, the first that it names.
 */
export function resourcesToAudit(
  resources: readonly ApiResource[],
  policies: readonly AnyPolicyManifest[],
  kubernetes: KubernetesVersion,
): Map<ApiResource, Set<string>> {
  const listable = resources.filter(({ verbs }) => verbs.includes('list') && verbs.includes('create'));
  const plan = new Map<ApiResource, Set<string>>();
  for (const policy of policies) {
    const taken = new Set<string>();
    const isStatic = isStaticName(policy.metadata.name, kubernetes);
    const visible = listable.filter(({ group, plural }) => !isExempt({ group, resource: plural }, isStatic));
    for (const resource of visible.filter(
      (each) => covers(policy, each) || kindsMadeBy(each.group, each.kind).some((kind) => coversKind(policy, kind)),
    )) {
      // Two groups serve the same Events.
      const family = resource.group === 'events.k8s.io' ? resource.plural : fullName(resource);
      if (taken.size < taken.add(family).size)
        plan.set(resource, (plan.get(resource) ?? new Set<string>()).add(policy.metadata.name));
    }
  }
  return plan;
}

/** Whether an API group may hold objects of these policies. */
export function concernsGroup(policies: readonly AnyPolicyManifest[], group: string): boolean {
  return policies.some(({ spec }) =>
    spec.matchConstraints.resourceRules?.some(({ apiGroups }) => apiGroups.includes(group) || apiGroups.includes('*')),
  );
}

/** Whether a policy covers a kind that controllers make, such as `Pod`. */
export function coversKind(policy: AnyPolicyManifest, kind: string): boolean {
  const group = { ReplicaSet: 'apps', Job: 'batch' }[kind] ?? '';
  return covers(policy, { group, version: 'v1', plural: guessPlural(kind), kind, namespaced: true });
}

export function covers(
  { spec }: AnyPolicyManifest,
  {
    group,
    version,
    plural,
    kind,
    namespaced,
  }: Pick<ApiResource, 'group' | 'version' | 'plural' | 'kind' | 'namespaced'>,
): boolean {
  const target = { resource: { group, version, resource: plural }, kind: { group, version, kind } };
  return (['CREATE', 'UPDATE'] as const).some((operation) => {
    const route: Route = { requested: target, equivalents: [], subresource: '', operation, isNamespaced: namespaced };
    return spec.matchConstraints.resourceRules?.some((rule) => ruleCovers(rule, route, target));
  });
}
