/**
 * What verify does differently in someone's cluster. A run can be killed at any moment, so all that it stores carries
 * the run's label, and gives nobody else a right or a refusal.
 */
import type { JsonObject } from '#base';
import type { AccessSubject } from '#k8s/values';
import { RBAC_GROUP, type AdmissionRequest } from '#k8s/admission';
import { describeObject, listAt, mapAt, withMetadata, type ApiObject } from '../objects.js';
import { MARK } from './instruments.js';
import { Unsendable } from './unsendable.js';

/** Objects of these built-in kinds act on other people's requests or traffic as soon as they are stored. */
const ACTING_ON_OTHERS = [
  ...['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration', 'APIService'],
  ...['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
  ...['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'],
  ...['FlowSchema', 'PriorityLevelConfiguration', 'ResourceQuota', 'LimitRange', 'NetworkPolicy'],
];

export function labelled<T extends JsonObject>(object: T, run: string): T {
  return withMetadata(object, { labels: { ...mapAt(object, 'metadata', 'labels'), [MARK]: run } });
}

/** The request's objects with the run's label, as the stored one has it. */
export function withLabelledObjects(request: AdmissionRequest, run: string): AdmissionRequest {
  const [object, oldObject] = [request.object, request.oldObject].map((each) => each && labelled(each, run));
  return { ...request, object, oldObject };
}

/** Only verify's own requests come from this group. */
export function inGroupOf(user: AccessSubject, run: string): AccessSubject {
  return { ...user, groups: [...user.groups, run] };
}

/** `object` as it may be stored. A binding for the fixture's user binds the run's group in place of any real subject. */
export function confined(object: ApiObject, user: AccessSubject, run: string): ApiObject {
  if (actsOnOthers(object))
    throw new Unsendable(`the ${describeObject(object.kind, object.metadata)} would act on other users of the cluster`);
  if (!isRoleBinding(object)) return labelled(object, run);
  const isUser = ({
    kind,
    name,
    namespace = object.metadata.namespace,
  }: Record<string, string | undefined>): boolean =>
    kind === 'Group'
      ? user.groups.includes(name ?? '')
      : user.username === (kind === 'ServiceAccount' ? `system:serviceaccount:${namespace}:${name}` : name);
  const applies = (listAt(object, 'subjects') as Record<string, string>[]).some(isUser);
  return labelled({ ...object, subjects: applies ? [{ apiGroup: RBAC_GROUP, kind: 'Group', name: run }] : [] }, run);
}

/** A request about a stored binding needs that binding with its real subjects. */
export function refuseRealGrant(stored: ApiObject): void {
  if (isRoleBinding(stored) && listAt(stored, 'subjects').length > 0)
    throw new Unsendable(`the old ${describeObject(stored.kind, stored.metadata)} would really grant its role`);
}

function isRoleBinding({ apiVersion, kind }: ApiObject): boolean {
  return apiVersion.startsWith(`${RBAC_GROUP}/`) && kind.endsWith('Binding');
}

function actsOnOthers(object: ApiObject): boolean {
  const { apiVersion, kind, metadata } = object;
  const keysOf = (field: string): string[] => Object.keys(mapAt(metadata, field));
  return (
    (/^v1$|\.k8s\.io\//.test(apiVersion) && ACTING_ON_OTHERS.includes(kind)) ||
    (kind === 'ClusterRole' && keysOf('labels').some((key) => key.includes('aggregate-to'))) ||
    (kind === 'PriorityClass' && object['globalDefault'] === true) ||
    keysOf('annotations').some((key) => key.endsWith('/is-default-class'))
  );
}
