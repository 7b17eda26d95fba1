/** The narrowest rights with which a request gets past authorization, and past RBAC's own guard against escalation. */
import { valueAt } from '#base';
import type { AccessSubject, Authorize, ResourceAccess } from '#k8s/values';
import { RBAC_GROUP, type AdmissionRequest } from '#k8s/admission';
import { isNamespace, type ApiObject } from '../objects.js';

type Right = ResourceAccess & { readonly verb: string };

const VERBS = { CREATE: 'create', UPDATE: 'update', DELETE: 'delete', CONNECT: 'create' };

/** A role and its binding, both named `name`, for what the user may not do already. Often that is nothing. */
export function grantsFor(
  request: AdmissionRequest,
  user: AccessSubject,
  authorize: Authorize,
  name: string,
): ApiObject[] {
  const lacking = rightsFor(request).filter((right) => !authorize({ ...right, user }).allowed);
  if (lacking.length === 0) return [];
  const namespace = isNamespace(request.object ?? request.oldObject ?? {}) ? undefined : request.namespace;
  const [apiVersion, kind] = [`${RBAC_GROUP}/v1`, namespace ? 'Role' : 'ClusterRole'];
  const metadata = { name, ...(namespace && { namespace }) };
  const rules = lacking.map(({ verb, group, resource, subresource, name: only }) => ({
    verbs: [verb],
    apiGroups: [group],
    resources: [subresource ? `${resource}/${subresource}` : resource],
    ...(only && { resourceNames: [only] }),
  }));
  const subjects = [{ apiGroup: RBAC_GROUP, kind: 'User', name: user.username }];
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC_GROUP, kind, name }, subjects },
  ];
}

function rightsFor({
  operation,
  resource: { group = '', resource },
  subResource = '',
  ...request
}: AdmissionRequest): Right[] {
  // A new object's name is in the body, which authorization does not read.
  const isNew = operation === 'CREATE' && subResource === '';
  const name = isNew ? '' : (request.name ?? '');
  const namespace = isNew && isNamespace(request.object ?? {}) ? '' : (request.namespace ?? '');
  const verb = operation === 'DELETE' && name === '' ? 'deletecollection' : VERBS[operation];
  const right = { verb, group, resource, subresource: subResource, namespace, name };
  if (group !== RBAC_GROUP || operation === 'DELETE') return [right];
  if (!resource.endsWith('bindings')) return [right, { ...right, verb: 'escalate' }];

  const [kind, role] = ['kind', 'name'].map((key) => valueAt(request.object, ['roleRef', key]));
  if (typeof role !== 'string') return [right];
  return [right, { ...right, verb: 'bind', resource: kind === 'Role' ? 'roles' : 'clusterroles', name: role }];
}
