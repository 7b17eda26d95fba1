import { BoundedCache, valueAt, type JsonObject } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest, ParamRef } from '#k8s/api';
import type { Cluster } from './cluster.js';
import { splitApiVersion } from './group-version.js';
import { labelsOf, selectorOf, selects } from './matching/selector.js';

/** A policy runs once for each of `objects`. With `error` there are none, and the binding is misconfigured. */
export interface FoundParams {
  readonly objects: readonly (JsonObject | null)[];
  readonly error?: string;
}

type ParamKind = NonNullable<AnyPolicyManifest['spec']['paramKind']>;

const NO_PARAMS: FoundParams = { objects: [null] };

/** Why the policy cannot run at all, if its `paramKind` is not served. */
export function paramKindError({ spec: { paramKind } }: AnyPolicyManifest, cluster: Cluster): string | undefined {
  if (!paramKind || cluster.scopeOf(paramKind.apiVersion, paramKind.kind)) return undefined;
  const { group, version } = splitApiVersion(paramKind.apiVersion);
  return `failed to find resource referenced by paramKind: '${group}/${version}, Kind=${paramKind.kind}'`;
}

/** Finds a binding's params by the request's namespace, which is empty for a cluster-scoped object. */
export function paramsFinder(
  { spec: { paramKind } }: AnyPolicyManifest,
  { spec: { paramRef } }: AnyBindingManifest,
  cluster: Cluster,
): (requestNamespace: string) => FoundParams {
  if (!paramKind || !paramRef) return () => NO_PARAMS;
  const found = new BoundedCache<FoundParams>();
  return (namespace) => found.get(namespace, () => findParams(paramKind, paramRef, namespace, cluster));
}

function findParams(paramKind: ParamKind, paramRef: ParamRef, requestNamespace: string, cluster: Cluster): FoundParams {
  const isNamespaced = cluster.scopeOf(paramKind.apiVersion, paramKind.kind) === 'Namespaced';
  const namespace = isNamespaced ? paramRef.namespace || requestNamespace : undefined;
  if (namespace === '') {
    return {
      objects: [],
      error: 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources',
    };
  }
  if (!isNamespaced && paramRef.namespace) {
    return { objects: [], error: 'paramRef.namespace must not be provided for a cluster-scoped `paramKind`' };
  }

  const selector = selectorOf(paramRef.selector);
  const objects = cluster
    .objectsOf(paramKind.apiVersion, paramKind.kind)
    .filter((object) => valueAt(object, ['metadata', 'namespace']) === namespace)
    .filter((object) =>
      paramRef.name ? valueAt(object, ['metadata', 'name']) === paramRef.name : selects(selector, labelsOf(object)),
    );
  if (objects.length > 0 || paramRef.parameterNotFoundAction !== 'Deny') return { objects };
  return { objects: [], error: 'no params found for policy binding with `Deny` parameterNotFoundAction' };
}
