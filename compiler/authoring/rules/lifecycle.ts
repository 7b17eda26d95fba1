/** What a policy has to let through so that objects, and with them namespaces, can be deleted. */
import { isUser, serviceAccount } from '../identities.js';
import type { JsonMap, KubernetesObject, UserInfo } from '../vapc.js';
import { equal } from '../wrappers/equal.js';

const CLEANERS = [
  serviceAccount('kube-system/namespace-controller'),
  serviceAccount('kube-system/generic-garbage-collector'),
];

/** Whether `who` is one of the controllers that empty a deleted namespace and collect garbage. */
export function isCleaner(who: UserInfo): boolean {
  return isUser(who, ...CLEANERS);
}

const finalizerCount = (object: KubernetesObject): number => (object.metadata.finalizers ?? []).length;

/** Whether all but `metadata` is the same, whatever the kind. */
function sameContent(object: object, oldObject: object): boolean {
  const [now, before] = [object as JsonMap, oldObject as JsonMap];
  return (
    Object.keys(now).length >= Object.keys(before).length &&
    Object.keys(now).every((key) => key === 'metadata' || equal(now[key], before[key]))
  );
}

/**
 * A condition for `when`. It is false only for an update that removes finalizers from an object which is being
 * deleted, and changes nothing else. Without it, an object that broke a rule before the policy came never goes away.
 */
export function notOnlyRemovingFinalizers({
  object,
  oldObject,
}: {
  readonly object: KubernetesObject | null;
  readonly oldObject: KubernetesObject | null;
}): boolean {
  if (object === null || oldObject?.metadata.deletionTimestamp === undefined) return true;
  // Counting is enough, because the server lets no finalizer be added to such an object.
  return !(
    finalizerCount(object) < finalizerCount(oldObject) &&
    equal(object.metadata.labels, oldObject.metadata.labels) &&
    equal(object.metadata.annotations, oldObject.metadata.annotations) &&
    equal(object.metadata.ownerReferences, oldObject.metadata.ownerReferences) &&
    sameContent(object, oldObject)
  );
}
