import { ownValue, type JsonObject } from '#base';
import { apiVersionOf } from '#k8s/api';
import type { Catalogue } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';
import { isApiObject, isNamespace, withMetadata, type ApiObject } from '../objects.js';
import { Unsendable } from './unsendable.js';

/** The stored object that a request is about. */
export interface RequestTarget {
  readonly object: ApiObject;
  /** `parent` is a stand-in for what the request names but does not carry, such as the Pod of an eviction. */
  readonly role: 'new' | 'old' | 'parent';
}

export function requestTargetOf(request: AdmissionRequest, catalogue: Catalogue): RequestTarget {
  const { operation, resource, subResource, name } = request;
  const served = catalogue.byResource({ ...resource, group: resource.group ?? '' });
  if (served === undefined) throw new Unsendable(`no resource ${resource.resource} is served in ${resource.version}`);
  const carried = operation === 'CREATE' ? request.object : request.oldObject;
  const namespace = isNamespace({ apiVersion: apiVersionOf(served), kind: served.kind })
    ? undefined
    : request.namespace;
  const type = { apiVersion: apiVersionOf(served), kind: served.kind };

  if (subResource && request.kind.kind !== served.kind) {
    if (!name) throw new Unsendable(`the request does not name the ${served.kind} that it is for`);
    const metadata = { name, ...(namespace && { namespace }) };
    return { object: { ...type, metadata, ...standInContent(served.kind, request.object) }, role: 'parent' };
  }
  const object = carried && withMetadata({ ...type, ...carried }, { namespace, ...(name && { name }) });
  if (!isApiObject(object ?? undefined)) {
    throw new Unsendable(`the request has no named \`${operation === 'CREATE' ? 'object' : 'oldObject'}\``);
  }
  return { object: object as ApiObject, role: operation === 'CREATE' ? 'new' : 'old' };
}

function standInContent(kind: string, options: JsonObject | null | undefined): JsonObject {
  const labels = { app: 'stand-in' };
  // No scheduler has this name, so even in a live cluster such a Pod never runs.
  const pod = {
    schedulerName: 'vapc-verify',
    containers: [{ name: ownValue(options ?? undefined, 'container') ?? 'app', image: 'registry.invalid/stand-in' }],
  };
  const template = { metadata: { labels }, spec: pod };
  switch (kind) {
    case 'Pod':
      return { spec: pod };
    case 'ReplicationController':
      return { spec: { replicas: 0, template } };
    case 'Deployment':
    case 'ReplicaSet':
    case 'StatefulSet':
      return { spec: { replicas: 0, selector: { matchLabels: labels }, template } };
    default:
      return { spec: { replicas: 0 } };
  }
}
