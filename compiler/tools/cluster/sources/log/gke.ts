/** GKE does not export Kubernetes' own events. It rewrites each as a Cloud Logging entry, which this turns back. */
import { isJsonObject, ownValue, valueAt, WholeDouble, type Json, type JsonObject } from '#base';
import { mapAt } from '../../objects.js';

/** The HTTP status for each gRPC code that a refusal gets. */
const HTTP_CODES: Readonly<Record<number, number>> = {
  0: 200,
  3: 400,
  5: 404,
  6: 409,
  7: 403,
  8: 429,
  10: 409,
  16: 401,
};

/** Undefined for the entry of another Google service, such as the creation of a cluster. */
export function eventOfGkeEntry(entry: JsonObject): JsonObject | undefined {
  const payload = mapAt(entry, 'protoPayload');
  const { methodName, resourceName = '', serviceName = 'k8s.io' } = payload;
  if (serviceName !== 'k8s.io' || typeof methodName !== 'string' || typeof resourceName !== 'string') return undefined;
  const username = valueAt(payload, ['authenticationInfo', 'principalEmail']) ?? '';
  const [request, response] = [bodyOf(payload['request']), bodyOf(payload['response'])];
  const { code = 0, message = null } = mapAt(payload, 'status');
  const failure = ownValue(response, 'status') === 'Failure' ? response : undefined;
  return {
    auditID: valueAt(entry, ['operation', 'id']) ?? entry['insertId'] ?? null,
    stageTimestamp: entry['timestamp'] ?? null,
    verb: methodName.split('.').at(-1)!,
    user: { username, groups: typeof username === 'string' ? evidentGroupsOf(username) : [] },
    objectRef: objectRefOf(methodName, resourceName),
    responseStatus: {
      code: ownValue(failure, 'code') ?? HTTP_CODES[Number(code)] ?? 500,
      message: ownValue(failure, 'message') ?? message,
    },
    requestObject: request,
    responseObject: response,
    annotations: mapAt(entry, 'labels'),
  };
}

/** From `io.k8s.apps.v1.deployments.scale.patch` and `apps/v1/namespaces/shop/deployments/web/scale`. */
function objectRefOf(methodName: string, resourceName: string): JsonObject {
  const [group = '', apiVersion = '', ...path] = resourceName.split('/');
  const words = methodName.split('.');
  const [resource, subresource] = words.slice(words.lastIndexOf(apiVersion) + 1, -1);
  if (resource === undefined || !words.includes(apiVersion)) return {};
  const isInNamespace = path[0] === 'namespaces' && resource !== 'namespaces';
  const name = path[isInNamespace ? 3 : 1];
  return {
    apiGroup: group === 'core' ? '' : group,
    apiVersion,
    resource,
    ...(subresource && { subresource }),
    ...(isInNamespace && { namespace: path[1] }),
    ...(name && { name }),
  };
}

/** A body is a protobuf Struct: it has an added `@type`, and only doubles, which some exporters write as `3.0`. */
function bodyOf(body: Json | undefined): Json {
  const withIntegers = (value: Json): Json => {
    if (value instanceof WholeDouble) return Number.isSafeInteger(value.value) ? value.value : value;
    if (Array.isArray(value)) return value.map(withIntegers);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withIntegers(member)]));
  };
  if (!isJsonObject(body)) return null;
  const members = Object.entries(body).filter(([key]) => key !== '@type');
  return members.length === 0 ? null : withIntegers(Object.fromEntries(members));
}

/** An entry names no groups. These follow from the user's name. */
function evidentGroupsOf(username: string): string[] {
  if (username === 'system:anonymous') return ['system:unauthenticated'];
  const [, namespace] = /^system:serviceaccount:([^:]+):/.exec(username) ?? [];
  const ofAccount = namespace ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`] : [];
  return [...ofAccount, ...(username.startsWith('system:node:') ? ['system:nodes'] : []), 'system:authenticated'];
}
