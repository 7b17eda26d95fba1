import { callersOf, type CallSite } from './call-site.js';
import type { Operation, Scope } from './manifests.js';
import type { ObjectMeta } from './metadata.js';

declare const OBJECT: unique symbol;
declare const INT: unique symbol;
declare const OPERATION: unique symbol;

/** Any value of a free-form field. */
export type JsonValue = null | boolean | number | string | readonly JsonValue[] | JsonMap;

export interface JsonMap {
  readonly [key: string]: JsonValue | undefined;
}

/** A whole number, for kinds declared by hand. A plain `number` may be a double, which takes longer CEL. */
export type Int = number & { readonly [INT]?: true };

/** What every stored object has. */
export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

export interface ResourceSpec {
  /** The resource's API group; `''` is the core group. */
  readonly group: string;
  readonly version: string;
  /** The kind of the object that admission sees. */
  readonly kind: string;
  readonly plural: string;
  readonly scope: Scope;
  readonly subresource?: string;
  /** The object's `apiVersion` where it is not the resource's: an Eviction of a Pod is in `policy/v1`. */
  readonly objectApiVersion?: string;
  /** The CRD's `openAPIV3Schema`, as `vapc types` writes it. Without one, the declared type stands in. */
  readonly schema?: JsonMap;
}

/** Narrows the requests that a resource matches. */
export interface ResourceFilter {
  readonly names?: readonly string[];
  /** A part of the policy's `operations`. */
  readonly operations?: readonly Operation[];
  /** The API versions to match in place of the resource's own; `'*'` is all. */
  readonly versions?: readonly string[];
}

/** A kind of object, and the place in the API where it is served. */
export interface Resource<T = unknown> extends ResourceSpec, ResourceFilter {
  readonly [OBJECT]?: T;
  /** The calls that led to `resource<T>()`, from which the compiler reads `T`. */
  readonly declaredAt?: readonly CallSite[];
}

/** A subresource whose type also tells its scope, and the one operation on which admission sees it. */
export interface Subresource<T, S extends Scope, O extends Operation> extends Resource<T> {
  readonly scope: S;
  readonly [OPERATION]?: O;
}

/** Resources by name and wildcard, as a VAP's `resourceRules` give them. What is left out matches all. */
export interface ResourcePattern<T = KubernetesObject> {
  readonly [OBJECT]?: T;
  readonly apiGroups?: readonly string[];
  readonly apiVersions?: readonly string[];
  /** `pods`, `pods/exec`, `*` (every resource), `pods/*` (Pods and each of their subresources)… */
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly operations?: readonly Operation[];
  readonly scope?: Scope | '*';
  /** The calls that led to `resourcePattern<T>()`, from which the compiler reads `T`. */
  readonly declaredAt?: readonly CallSite[];
}

export type Target<T = unknown> = Resource<T> | ResourcePattern<T>;

/** The type of the objects that a resource, or a pattern, stands for. */
export type ObjectOf<R> = R extends unknown
  ? typeof OBJECT extends keyof R
    ? R extends { readonly [OBJECT]?: infer T }
      ? T
      : never
    : KubernetesObject
  : never;

/** The operations on which admission sees a resource, as far as its type tells. DELETE has to be asked for. */
export type UsualOperationOf<R> = R extends unknown
  ? typeof OPERATION extends keyof R
    ? R extends { readonly [OPERATION]?: infer O extends Operation }
      ? O
      : never
    : 'CREATE' | 'UPDATE'
  : never;

/**
 * The subresources that are never updated. The others, such as `status`, are only updated. They keep CREATE, which
 * matches nothing on a server, because a fixture with no `oldObject` is a CREATE.
 */
const SUBRESOURCE_OPERATIONS: ReadonlyMap<string, Operation> = new Map([
  ...['attach', 'exec', 'portforward', 'proxy'].map((name) => [name, 'CONNECT'] as const),
  ...['binding', 'eviction', 'token'].map((name) => [name, 'CREATE'] as const),
]);

/** The operations on which a policy matches `target`, unless it names its own. */
export function usualOperationsOf(target: Target): readonly Operation[] {
  const only = isResource(target) ? SUBRESOURCE_OPERATIONS.get(target.subresource ?? '') : undefined;
  return only ? [only] : ['CREATE', 'UPDATE'];
}

/** Declares a kind by hand. `T` gains `apiVersion`, `kind` and `metadata`. */
export function resource<T = unknown>(
  spec: ResourceSpec & { readonly scope: 'Namespaced' },
): Resource<T & KubernetesObject> & { readonly scope: 'Namespaced' };
export function resource<T = unknown>(spec: ResourceSpec): Resource<T & KubernetesObject>;
export function resource<T = unknown>(spec: ResourceSpec): Resource<T & KubernetesObject> {
  return spec.schema ? { ...spec } : { ...spec, declaredAt: callersOf(resource) };
}

/** A pattern whose objects all have the type `T`, which gains `apiVersion`, `kind` and `metadata`. */
export function resourcePattern<T>(pattern: ResourcePattern<unknown>): ResourcePattern<T & KubernetesObject> {
  return { ...(pattern as ResourcePattern<never>), declaredAt: callersOf(resourcePattern) };
}

/** A subresource that carries its parent's whole object, such as `status`. */
export function subresource<T>(parent: Resource<T>, name: string): Resource<T> {
  return { ...parent, subresource: name };
}

/** The same resource, matched only for some names, operations or versions. */
export function only<R extends Resource>(whole: R, filter: ResourceFilter): R;
export function only<T>(whole: Resource<T>, filter: ResourceFilter): Resource<T>;
export function only<T>(whole: Resource<T>, filter: ResourceFilter): Resource<T> {
  return { ...whole, ...filter };
}

/** Every resource of every group, but no subresource. */
export const anyResource: ResourcePattern = { resources: ['*'] };

export function isResource(target: Target): target is Resource {
  return 'plural' in target;
}

/** The `apiVersion` of a resource's objects. */
export function apiVersionOf({
  group,
  version,
  objectApiVersion,
}: Pick<ResourceSpec, 'group' | 'version' | 'objectApiVersion'>): string {
  return objectApiVersion ?? (group === '' ? version : `${group}/${version}`);
}
