import type { Authorizer } from './authorizer.js';
import type { Operation } from './manifests.js';
import type { ObjectMeta } from './metadata.js';
import type { JsonMap, KubernetesObject } from './resource.js';

export interface UserInfo {
  readonly username: string;
  readonly uid?: string;
  /** `[]` where the server sends none. */
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}

export interface GroupVersionResource {
  readonly group: string;
  readonly version: string;
  readonly resource: string;
}

/** The request's attributes. The server leaves out those that are empty. */
export interface Request<O extends Operation = Operation> {
  readonly operation: O;
  readonly userInfo: UserInfo;
  /** What the policy matched, which `matchPolicy: Equivalent` may have converted from what was asked for. */
  readonly kind: GroupVersionKind;
  readonly resource: GroupVersionResource;
  readonly subResource?: string;
  /** What was asked for. */
  readonly requestKind: GroupVersionKind;
  readonly requestResource: GroupVersionResource;
  readonly requestSubResource?: string;
  /** Absent when a whole collection is deleted: `oldObject.metadata.name` is always there. */
  readonly name?: string;
  /** Absent for a cluster-scoped object. For a Namespace it can be that Namespace's own name. */
  readonly namespace?: string;
  readonly dryRun: boolean;
  readonly options?: JsonMap | null;
}

export interface NamespaceObject {
  readonly metadata: Omit<ObjectMeta, 'ownerReferences'>;
  readonly spec: { readonly finalizers?: readonly string[] };
  readonly status: { readonly phase?: string };
}

/** What every function of a policy can read. `object` is null on DELETE, and `oldObject` on CREATE and CONNECT. */
export interface BaseContext<T = KubernetesObject, O extends Operation = 'CREATE' | 'UPDATE', P = unknown> {
  readonly object: O extends 'DELETE' ? null : T;
  readonly oldObject: O extends 'CREATE' | 'CONNECT' ? null : T;
  readonly request: Request<O>;
  readonly params: P;
}

/** What `when` gets: the server gives a match condition no namespace. */
export interface ConditionContext<
  T = KubernetesObject,
  O extends Operation = 'CREATE' | 'UPDATE',
  P = unknown,
> extends BaseContext<T, O, P> {
  readonly authorizer: Authorizer;
}

/** What messages and audit annotations get: the server gives them no authorizer. */
export interface MessageContext<
  T = KubernetesObject,
  O extends Operation = 'CREATE' | 'UPDATE',
  P = unknown,
> extends BaseContext<T, O, P> {
  /** Null for a cluster-scoped object. */
  readonly namespaceObject: NamespaceObject | null;
}

/** What a rule's `check` gets. */
export interface Context<T = KubernetesObject, O extends Operation = 'CREATE' | 'UPDATE', P = unknown>
  extends ConditionContext<T, O, P>, MessageContext<T, O, P> {}
