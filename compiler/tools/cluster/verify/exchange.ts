/** An AdmissionRequest as the HTTP request that leads to it. */
import { ownValue, type JsonObject } from '#base';
import type { AccessSubject } from '#k8s/values';
import type { AdmissionRequest } from '#k8s/admission';
import { resourcePath, type ClusterRequest, type ClusterResponse } from '../connection/index.js';
import type { ApiObject } from '../objects.js';
import { creationBody, withIdentityOf } from './bodies.js';
import { MARK } from './instruments.js';
import { refusalOf, Unsendable } from './unsendable.js';

/** The server connects to a Pod's node for these, and a stand-in Pod has none. A proxy might really connect. */
const HARMLESS_CONNECTIONS = ['exec', 'attach', 'portforward'];

/** The user as the server makes it of an impersonation. */
export function markedUser({ userInfo = {} }: AdmissionRequest, mark: string): AccessSubject {
  const { username, uid, groups = [], extra } = userInfo;
  if (!username) throw new Unsendable('the request names no user');
  const account = /^system:serviceaccount:([^:]+):[^:]+$/.exec(username)?.[1];
  const own = account && groups.length === 0 ? ['system:serviceaccounts', `system:serviceaccounts:${account}`] : groups;
  const general = username === 'system:anonymous' ? 'system:unauthenticated' : 'system:authenticated';
  const isComplete = own.includes(general) || own.includes('system:unauthenticated');
  return {
    username,
    ...(uid && { uid }),
    groups: isComplete ? own : [...own, general],
    extra: { ...extra, [MARK]: [mark] },
  };
}

export function refuseRealConnection({ operation, subResource = '' }: AdmissionRequest, isThrowaway: boolean): void {
  if (operation !== 'CONNECT' || (isThrowaway && HARMLESS_CONNECTIONS.includes(subResource))) return;
  throw new Unsendable(`\`${subResource}\` has no dry run, and the server might really connect`);
}

/** The request as admission will see it, given the old object that the server holds. */
export function asSent(
  request: AdmissionRequest,
  user: AccessSubject,
  stored: ApiObject | undefined,
): AdmissionRequest {
  const { kind, resource, subResource, operation, object, oldObject, options } = request;
  const sent = {
    ...request,
    userInfo: user,
    requestKind: kind,
    requestResource: resource,
    requestSubResource: subResource,
  };
  if (operation === 'CONNECT') return { ...sent, dryRun: false };
  const preconditions =
    options?.['preconditions'] && stored ? { preconditions: { uid: stored.metadata['uid'] ?? null } } : undefined;
  const dryRun = { ...sent, dryRun: true, options: { ...options, ...preconditions, dryRun: ['All'] } };
  if (stored === undefined) return dryRun;
  // A Scale is a view of its parent, of which only the number of replicas can be chosen.
  if (subResource === 'scale')
    return { ...dryRun, oldObject: stored, object: { ...stored, spec: object?.['spec'] ?? {} } };
  return {
    ...dryRun,
    oldObject: oldObject && withIdentityOf(oldObject, stored),
    object: object && withIdentityOf(object, stored),
  };
}

export function httpRequestFor(request: AdmissionRequest, subject: ApiObject): ClusterRequest {
  const { operation, resource, subResource: subresource, userInfo: as, options } = request;
  const object = request.object ?? {};
  const { namespace, name } = subject.metadata;
  const place = { group: resource.group ?? '', version: resource.version, plural: resource.resource };
  const [collection, path] = [
    resourcePath(place, { namespace }),
    resourcePath(place, { namespace, name, subresource }),
  ];
  const text = (key: string): string | undefined => ownValue(options ?? undefined, key) as string | undefined;
  const write = {
    as,
    dryRun: true,
    query: { fieldManager: text('fieldManager'), fieldValidation: text('fieldValidation') },
  };
  switch (operation) {
    case 'CREATE':
      return { ...write, method: 'POST', path: subresource ? path : collection, body: creationBody(object) };
    case 'UPDATE':
      return { ...write, method: 'PUT', path, body: object };
    case 'DELETE': {
      const target = request.name ? { path } : { path: collection, query: { fieldSelector: `metadata.name=${name}` } };
      return { as, dryRun: true, method: 'DELETE', ...target, body: options ?? {} };
    }
    case 'CONNECT':
      return { as, method: 'POST', path: `${path}?${queryOf(object).toString()}` };
  }
}

function queryOf(options: JsonObject): URLSearchParams {
  const members = Object.entries(options).filter(([key]) => key !== 'apiVersion' && key !== 'kind');
  const values = members.flatMap(([key, value]) =>
    [value].flat().map((each): [string, string] => [key, `${each as string}`]),
  );
  return new URLSearchParams(values);
}

/** Whether the request got past admission. A connection then fails for want of a node. */
export function wasAdmitted({ operation }: AdmissionRequest, response: ClusterResponse): boolean {
  return operation === 'CONNECT' ? refusalOf(response).endsWith('does not have a host assigned') : response.ok;
}
