/**
 * Conditions that let deletion finish. Kubernetes updates an object while it deletes it, or its owner. If the object
 * already broke a rule before the policy came, those updates would be refused, and the deletion would hang for ever.
 */
import { isUser, serviceAccount } from '../identities.js';
import type { JsonMap, KubernetesObject, UserInfo } from '../vapc.js';
import { equal } from '../wrappers/equal.js';

interface Change {
  readonly object: KubernetesObject | null;
  readonly oldObject: KubernetesObject | null;
}

interface ChangeByUser extends Change {
  readonly request: { readonly userInfo: UserInfo };
}

const CLEANERS = [
  serviceAccount('kube-system/namespace-controller'),
  serviceAccount('kube-system/generic-garbage-collector'),
];

/** Whether `who` is one of the controllers that empty a deleted namespace and collect garbage. */
export function isCleaner(who: UserInfo): boolean {
  return isUser(who, ...CLEANERS);
}

/**
 * A condition for `when`. It is false only for an update that removes finalizers from an object which is being
 * deleted, and changes nothing else.
 */
export function notOnlyRemovingFinalizers({ object, oldObject }: Change): boolean {
  if (object === null || oldObject === null) return true;
  return !(
    removesFinalizers(object, oldObject) &&
    keepsLabelsAndAnnotations(object, oldObject) &&
    keepsOwners(object, oldObject) &&
    keepsContent(object, oldObject)
  );
}

/**
 * A condition for `when`. It is false only for a cleaner's update that removes owner references, and changes nothing
 * else. That is how `kubectl delete --cascade=orphan` keeps an owner's dependents.
 */
export function notOnlyOrphaning({ object, oldObject, request }: ChangeByUser): boolean {
  if (object === null || oldObject === null) return true;
  return !(
    isCleaner(request.userInfo) &&
    removesOwners(object, oldObject) &&
    keepsLabelsAndAnnotations(object, oldObject) &&
    keepsContent(object, oldObject)
  );
}

/** `notOnlyRemovingFinalizers` and `notOnlyOrphaning` as one condition. Most policies want this one. */
export function notOnlyCleaningUp({ object, oldObject, request }: ChangeByUser): boolean {
  if (object === null || oldObject === null) return true;
  return !(
    ((removesFinalizers(object, oldObject) && keepsOwners(object, oldObject)) ||
      (isCleaner(request.userInfo) && removesOwners(object, oldObject))) &&
    keepsLabelsAndAnnotations(object, oldObject) &&
    keepsContent(object, oldObject)
  );
}

/** Counting is enough, because the server lets no finalizer be added to an object that is being deleted. */
function removesFinalizers({ metadata: now }: KubernetesObject, { metadata: before }: KubernetesObject): boolean {
  return before.deletionTimestamp !== undefined && (now.finalizers ?? []).length < (before.finalizers ?? []).length;
}

function removesOwners({ metadata: now }: KubernetesObject, { metadata: before }: KubernetesObject): boolean {
  const [owners, oldOwners] = [now.ownerReferences ?? [], before.ownerReferences ?? []];
  return (
    owners.length < oldOwners.length &&
    owners.every((owner) => oldOwners.some((oldOwner) => equal(owner, oldOwner))) &&
    equal(now.finalizers, before.finalizers)
  );
}

function keepsOwners({ metadata: now }: KubernetesObject, { metadata: before }: KubernetesObject): boolean {
  return equal(now.ownerReferences, before.ownerReferences);
}

function keepsLabelsAndAnnotations(
  { metadata: now }: KubernetesObject,
  { metadata: before }: KubernetesObject,
): boolean {
  return equal(now.labels, before.labels) && equal(now.annotations, before.annotations);
}

/** Whether everything outside `metadata` is unchanged, whatever the kind. */
function keepsContent(object: object, oldObject: object): boolean {
  const [now, before] = [object as JsonMap, oldObject as JsonMap];
  return (
    Object.keys(now).length >= Object.keys(before).length &&
    Object.keys(now).every((key) => key === 'metadata' || equal(now[key], before[key]))
  );
}
