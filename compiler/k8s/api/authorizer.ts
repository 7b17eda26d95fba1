/** Asks the cluster's authorizer what the requesting user may do. The methods are those of Kubernetes' CEL. */
export interface Authorizer {
  /** `''` is the core group. */
  group(name: string): GroupCheck;
  /** A path that is no resource, such as `/healthz`. */
  path(path: string): PathCheck;
  /** Asks for a service account in place of the requesting user. */
  serviceAccount(namespace: string, name: string): Authorizer;
  /** A check on the very resource, subresource, namespace and name of this request. */
  readonly requestResource: ResourceCheck;
}

export interface GroupCheck {
  resource(plural: string): ResourceCheck;
}

export interface PathCheck {
  check(verb: string): Decision;
}

export interface ResourceCheck {
  subresource(name: string): ResourceCheck;
  namespace(name: string): ResourceCheck;
  name(name: string): ResourceCheck;
  fieldSelector(selector: string): ResourceCheck;
  labelSelector(selector: string): ResourceCheck;
  /** One check costs 350,000 of an expression's 1,000,000. */
  check(verb: string): Decision;
}

export interface Decision {
  allowed(): boolean;
  reason(): string;
  errored(): boolean;
  error(): string;
}

export interface Access {
  /** The core group unless given. */
  readonly group?: string;
  readonly resource: string;
  readonly subresource?: string;
  /** Cluster-wide unless given. */
  readonly namespace?: string;
  /** Every object unless given. */
  readonly name?: string;
}

/** Whether the requesting user may do `verb`, as `kubectl auth can-i` would answer. */
export function can(authorizer: Authorizer, verb: string, access: Access): boolean {
  return authorizer
    .group(access.group ?? '')
    .resource(access.resource)
    .subresource(access.subresource ?? '')
    .namespace(access.namespace ?? '')
    .name(access.name ?? '')
    .check(verb)
    .allowed();
}

/** Whether the requesting user may do everything to everything, cluster-wide. */
export function isAdmin(authorizer: Authorizer): boolean {
  return authorizer.group('*').resource('*').check('*').allowed();
}
