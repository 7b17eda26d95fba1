import { isExempt, ruleCovers, type Route } from '../../../k8s/matching/route.js';
import type { PolicyManifest } from '../../../k8s/api/manifests.js';
import type { ApiResource } from '../connection/index.js';
import { fullName } from '../sources/live.js';

/** The resources to list, each with the policies to try on it. A policy gets one version, the first that it names. */
export function resourcesToAudit(
  resources: readonly ApiResource[],
  policies: readonly PolicyManifest[],
): Map<ApiResource, Set<string>> {
  const listable = resources.filter(
    ({ group, plural, verbs }) =>
      verbs.includes('list') && verbs.includes('create') && !isExempt({ group, resource: plural }),
  );
  const plan = new Map<ApiResource, Set<string>>();
  for (const policy of policies) {
    const taken = new Set<string>();
    for (const resource of listable.filter((each) => covers(policy, each))) {
      // Two groups serve the same Events.
      const family = resource.group === 'events.k8s.io' ? resource.plural : fullName(resource);
      if (taken.size < taken.add(family).size)
        plan.set(resource, (plan.get(resource) ?? new Set<string>()).add(policy.metadata.name));
    }
  }
  return plan;
}

/** Whether a group that did not answer may hold objects of these policies. */
export function concernsGroup(policies: readonly PolicyManifest[], group: string): boolean {
  return policies.some(({ spec }) =>
    spec.matchConstraints.resourceRules?.some(({ apiGroups }) => apiGroups.includes(group) || apiGroups.includes('*')),
  );
}

function covers({ spec }: PolicyManifest, { group, version, plural, kind, namespaced }: ApiResource): boolean {
  const target = { resource: { group, version, resource: plural }, kind: { group, version, kind } };
  return (['CREATE', 'UPDATE'] as const).some((operation) => {
    const route: Route = { requested: target, equivalents: [], subresource: '', operation, isNamespaced: namespaced };
    return spec.matchConstraints.resourceRules?.some((rule) => ruleCovers(rule, route, target));
  });
}
