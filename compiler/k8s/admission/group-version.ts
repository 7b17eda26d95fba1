import { apiVersionOf, type GroupVersionKind, type GroupVersionResource, type ResourceSpec } from '#k8s/api';

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion({ group, version }: { readonly group?: string; readonly version: string }): string {
  return group ? `${group}/${version}` : version;
}

export function resourceOf({ group, version, plural }: ResourceSpec): GroupVersionResource {
  return { group, version, resource: plural };
}

export function kindOf(served: ResourceSpec): GroupVersionKind {
  return { ...splitApiVersion(apiVersionOf(served)), kind: served.kind };
}
