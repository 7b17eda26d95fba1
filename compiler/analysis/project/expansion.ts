import type { ServedResource } from '#k8s/schema';
import type { AdmissionRequest, Cluster } from '#k8s/admission';
import type { ExpandRequest } from '#targets';
import { declaredResourcesOf, type PolicySet } from './policy-set.js';

/**
 * Makes a request out of a plain object, so that no policy's verdict depends on another policy.
 *
 * A TypeScript policy may declare a custom kind with a schema, which gives objects defaults and drops unknown fields.
 * Two policies may declare one kind differently, so `expandAgain` expands the object again for each, with its own schemas.
 * `request` is made with the kinds' names alone: it says where the object goes, whoever judges it.
 */
export function expandForEachPolicy(
  set: PolicySet,
  expand: (declared: readonly ServedResource[]) => AdmissionRequest,
): { request: AdmissionRequest; expandAgain: ExpandRequest } {
  const namesOnly = declaredResourcesOf(set).map((served) => ({ ...served, schema: undefined }));
  const request = expand(namesOnly);
  const expanded = new Map<Cluster, AdmissionRequest>();
  const isOfRequest = ({ group, plural, schema }: ServedResource): boolean =>
    schema !== undefined && group === request.resource.group && plural === request.resource.resource;
  const expandAgain: ExpandRequest = (_, cluster) => {
    if (!cluster.declared.some(isOfRequest)) return request;
    if (!expanded.has(cluster)) expanded.set(cluster, expand([...cluster.declared, ...namesOnly]));
    return expanded.get(cluster)!;
  };
  return { request, expandAgain };
}
