import type { Json, JsonObject } from '#base';
import { isAtLeast, type GroupVersionResource } from '#k8s/api';
import {
  convertObject,
  joinApiVersion,
  type AdmissionRequest,
  type Cluster,
  type Route,
  type VersionedResource,
} from '#k8s/admission';
import { authorizerValue, requestResourceValue, type AccessSubject, type Authorize, type CelValue } from '#cel';

/** What a run's expressions can read. `RoleSpec` says which of these each role is given. */
export interface ExpressionInputs {
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  readonly request: JsonObject;
  readonly params: JsonObject | null;
  readonly namespaceObject: JsonObject | null;
  readonly authorize: Authorize;
}

/** A request as CEL sees it, converted to the API version that a policy matched. Policies that match alike share one. */
export class RequestContext {
  /** With null for `params`. */
  readonly inputs: ExpressionInputs;
  /** The server gives match conditions the resource that was asked for, even where it has converted the object. */
  readonly conditionRequest: JsonObject;
  /** Audit annotations see more of the Namespace's metadata than the other expressions do. */
  readonly wholeNamespace: JsonObject | null;
  readonly authorizer: CelValue;
  readonly requestResource: CelValue;
  readonly hasGoValues: boolean;

  constructor(
    readonly request: AdmissionRequest,
    readonly route: Route,
    readonly version: VersionedResource,
    readonly cluster: Cluster,
    authorize: Authorize,
    readonly hasDefaultCostGate: boolean,
  ) {
    this.hasGoValues = isAtLeast(cluster.kubernetes, '1.37');
    const { requested, subresource } = route;
    const isOfNamespace = requested.kind.kind === 'Namespace' && requested.kind.group === '';
    const namespace = request.namespace && !isOfNamespace ? cluster.namespaceViews(request.namespace) : undefined;
    const variable = requestVariable(request, route, version);
    this.inputs = {
      object: inVersion(request.object, request, version),
      oldObject: inVersion(request.oldObject, request, version),
      request: variable,
      params: null,
      namespaceObject: namespace?.reduced ?? null,
      authorize,
    };
    this.conditionRequest = version === requested ? variable : { ...variable, resource: { ...requested.resource } };
    this.wholeNamespace = namespace?.whole ?? null;

    const { username, uid, groups, extra } = request.userInfo ?? {};
    const user: AccessSubject = { username: username ?? '', uid, groups: groups ?? [], extra };
    const { group, resource }: GroupVersionResource = requested.resource;
    const attributes = { group, resource, subresource, namespace: request.namespace ?? '', name: request.name ?? '' };
    this.authorizer = authorizerValue(user, authorize);
    this.requestResource = requestResourceValue(user, authorize, attributes);
  }

  /** The same, once a mutation has changed the object. `object` is in this context's version. */
  withObject(object: JsonObject): RequestContext {
    if (object === this.inputs.object) return this;
    return Object.assign(Object.create(RequestContext.prototype) as RequestContext, this, {
      inputs: { ...this.inputs, object },
    });
  }
}

function inVersion(
  object: JsonObject | null | undefined,
  request: AdmissionRequest,
  { kind }: VersionedResource,
): JsonObject | null {
  if (!object) return null;
  if (request.kind.version === kind.version && (request.kind.group || '') === kind.group) return object;
  return convertObject(object, kind.kind, joinApiVersion(request.kind), joinApiVersion(kind));
}

/** The server leaves out what is empty, and never fills in `uid` or the objects. */
function requestVariable(
  request: AdmissionRequest,
  { requested, subresource }: Route,
  version: VersionedResource,
): JsonObject {
  const { username, uid, groups, extra } = request.userInfo ?? {};
  const userInfo: JsonObject = {};
  if (username) userInfo['username'] = username;
  if (uid) userInfo['uid'] = uid;
  if (groups?.length) userInfo['groups'] = groups as Json;
  if (extra && Object.keys(extra).length > 0) userInfo['extra'] = extra as Json;

  const variable = {
    uid: '',
    kind: version.kind,
    resource: version.resource,
    requestKind: requested.kind,
    requestResource: requested.resource,
    operation: request.operation,
    userInfo,
    object: null,
    oldObject: null,
    dryRun: request.dryRun ?? false,
    options: request.options ?? null,
  } as unknown as JsonObject;
  if (request.name) variable['name'] = request.name;
  if (request.namespace) variable['namespace'] = request.namespace;
  if (subresource) variable['subResource'] = variable['requestSubResource'] = subresource;
  return variable;
}
