import type { GroupVersionResource } from '../../k8s/api/context.js';
import {
  authorizerValue,
  requestResourceValue,
  type AccessSubject,
  type Authorize,
} from '../../cel/libraries/authorizer.js';
import type { Value } from '../../cel/runtime/value.js';
import type { Json, JsonObject } from '../../base/json.js';
import type { Cluster } from '../../k8s/admission/cluster.js';
import { convertObject } from '../../k8s/admission/conversion.js';
import { joinApiVersion } from '../../k8s/admission/group-version.js';
import type { Route, Target } from '../../k8s/matching/route.js';
import type { AdmissionRequest } from '../../k8s/admission/review.js';
import type { Inputs } from '../validating/trace.js';

/** A request as the policies that match it in one version see it. They all share one. */
export class RequestContext {
  /** With null for `params`. */
  readonly inputs: Inputs;
  /** The server gives match conditions the resource that was asked for, even where it has converted the object. */
  readonly conditionRequest: JsonObject;
  /** Audit annotations see more of the Namespace's metadata than the other expressions do. */
  readonly wholeNamespace: JsonObject | null;
  readonly authorizer: Value;
  readonly requestResource: Value;

  constructor(
    request: AdmissionRequest,
    route: Route,
    readonly target: Target,
    cluster: Cluster,
    authorize: Authorize,
  ) {
    const { requested, subresource } = route;
    const isOfNamespace = requested.kind.kind === 'Namespace' && requested.kind.group === '';
    const namespace = request.namespace && !isOfNamespace ? cluster.namespaceViews(request.namespace) : undefined;
    const variable = requestVariable(request, route, target);
    this.inputs = {
      object: inVersion(request.object, request, target),
      oldObject: inVersion(request.oldObject, request, target),
      request: variable,
      params: null,
      namespaceObject: namespace?.reduced ?? null,
      authorize,
    };
    this.conditionRequest = target === requested ? variable : { ...variable, resource: { ...requested.resource } };
    this.wholeNamespace = namespace?.whole ?? null;

    const { username, uid, groups, extra } = request.userInfo ?? {};
    const user: AccessSubject = { username: username ?? '', uid, groups: groups ?? [], extra };
    const { group, resource }: GroupVersionResource = requested.resource;
    const attributes = { group, resource, subresource, namespace: request.namespace ?? '', name: request.name ?? '' };
    this.authorizer = authorizerValue(user, authorize);
    this.requestResource = requestResourceValue(user, authorize, attributes);
  }
}

function inVersion(
  object: JsonObject | null | undefined,
  request: AdmissionRequest,
  { kind }: Target,
): JsonObject | null {
  if (!object) return null;
  if (request.kind.version === kind.version && (request.kind.group || '') === kind.group) return object;
  return convertObject(object, kind.kind, joinApiVersion(request.kind), joinApiVersion(kind));
}

/** The server leaves out what is empty, and never fills in `uid` or the objects. */
function requestVariable(request: AdmissionRequest, { requested, subresource }: Route, target: Target): JsonObject {
  const { username, uid, groups, extra } = request.userInfo ?? {};
  const userInfo: JsonObject = {};
  if (username) userInfo['username'] = username;
  if (uid) userInfo['uid'] = uid;
  if (groups?.length) userInfo['groups'] = groups as Json;
  if (extra && Object.keys(extra).length > 0) userInfo['extra'] = extra as Json;

  const variable = {
    uid: '',
    kind: target.kind,
    resource: target.resource,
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
