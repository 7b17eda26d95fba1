import type { GroupVersionKind, GroupVersionResource, Operation, ResourceRule } from '#k8s/api';
import { existsIn } from '#k8s/schema';
import type { Cluster } from '../cluster.js';
import { kindOf, resourceOf } from '../group-version.js';
import type { AdmissionRequest } from '../review.js';

/** A resource in one version, with the kind of its objects. */
export interface VersionedResource {
  readonly resource: GroupVersionResource;
  readonly kind: GroupVersionKind;
}

/**
 * What resource rules look at, apart from the object's name: for example "CREATE of namespaced `apps/v1` deployments".
 * Many requests share a route, so the rules are matched once for each route.
 */
export interface Route {
  readonly requested: VersionedResource;
  /** The other versions and groups that serve the same objects. */
  readonly equivalents: readonly VersionedResource[];
  readonly subresource: string;
  readonly operation: Operation;
  readonly isNamespaced: boolean;
}

const POLICY_GROUP = 'admissionregistration.k8s.io';

/** The server hides these resources from policies. So a bad policy can always be removed, and cannot break authentication. */
const EXEMPT: Readonly<Record<string, readonly string[]>> = {
  [POLICY_GROUP]: [
    'validatingadmissionpolicies',
    'validatingadmissionpolicybindings',
    'mutatingadmissionpolicies',
    'mutatingadmissionpolicybindings',
  ],
  'authentication.k8s.io': ['selfsubjectreviews', 'tokenreviews'],
  'authorization.k8s.io': [
    'localsubjectaccessreviews',
    'selfsubjectaccessreviews',
    'selfsubjectrulesreviews',
    'subjectaccessreviews',
  ],
};

/** A static policy is changed in a file on the server, so it may see the policies and bindings of the API. */
export function isExempt(
  { group, resource }: Pick<GroupVersionResource, 'group' | 'resource'>,
  forStaticPolicy = false,
): boolean {
  if (forStaticPolicy && group === POLICY_GROUP) return false;
  return Object.hasOwn(EXEMPT, group) && EXEMPT[group]!.includes(resource);
}

/** Equal for two requests exactly when their routes are. */
export function routeKeyOf(request: AdmissionRequest): string {
  const { group, version, resource } = request.requestResource ?? request.resource;
  const kind = request.requestKind ?? request.kind;
  const place = `${group || ''}\0${version}\0${resource}\0${request.subResource ?? ''}\0${request.namespace ? 'n' : ''}`;
  return `${request.operation}\0${place}\0${kind.group || ''}\0${kind.version}\0${kind.kind}`;
}

export function isOnRoute(
  request: AdmissionRequest,
  { requested, subresource, operation, isNamespaced }: Route,
): boolean {
  const [resource, kind] = [request.requestResource ?? request.resource, request.requestKind ?? request.kind];
  return (
    resource.resource === requested.resource.resource &&
    isSameVersion(resource, requested.resource) &&
    kind.kind === requested.kind.kind &&
    isSameVersion(kind, requested.kind) &&
    request.operation === operation &&
    (request.subResource ?? '') === subresource &&
    Boolean(request.namespace) === isNamespaced
  );
}

function isSameVersion(given: GroupVersionKind | GroupVersionResource, known: typeof given): boolean {
  return given.version === known.version && (given.group || '') === known.group;
}

export function routeOf(request: AdmissionRequest, cluster: Cluster): Route {
  const { group, version, resource } = request.requestResource ?? request.resource;
  const kind = request.requestKind ?? request.kind;
  const requested = {
    resource: { group: group || '', version, resource },
    kind: { group: kind.group || '', version: kind.version, kind: kind.kind },
  };
  const subresource = request.subResource ?? '';
  const { catalogue, kubernetes } = cluster;
  const served = catalogue.byResource(requested.resource, subresource);
  const equivalents = (served ? catalogue.equivalentsOf(served) : [])
    .filter((other) => existsIn(other, kubernetes))
    .map((other) => ({ resource: resourceOf(other), kind: kindOf(other) }));
  // A request for a Namespace carries that Namespace's name as its namespace.
  const isNamespaced = Boolean(request.namespace) && !(resource === 'namespaces' && !group);
  return { requested, equivalents, subresource, operation: request.operation, isNamespaced };
}

/** Whether a rule covers the route's requests when they are made to `target`, whatever their name. */
export function ruleCovers(rule: ResourceRule, route: Route, { resource }: VersionedResource): boolean {
  const lists = (items: readonly string[], item: string): boolean => items.includes(item) || items.includes('*');
  const coversResource = (pattern: string): boolean => {
    const slash = pattern.indexOf('/');
    const [plural, subresource] = slash < 0 ? [pattern, ''] : [pattern.slice(0, slash), pattern.slice(slash + 1)];
    return lists([plural], resource.resource) && lists([subresource], route.subresource);
  };
  return (
    rule.scope !== (route.isNamespaced ? 'Cluster' : 'Namespaced') &&
    lists(rule.operations, route.operation) &&
    lists(rule.apiGroups, resource.group) &&
    lists(rule.apiVersions, resource.version) &&
    rule.resources.some(coversResource)
  );
}
