/** Defaults of Namespaces, Secrets, RBAC, storage and webhook configurations. */
import type * as k8s from '../../api/kinds.gen.js';
import { fill, type Draft, type Steps, type Write } from './draft.js';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

function webhook(value: Draft<k8s.ValidatingWebhook>): void {
  fill(value, {
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    namespaceSelector: {},
    objectSelector: {},
    timeoutSeconds: 10,
  });
  for (const rule of value.rules ?? []) rule.scope ??= '*';
  if (value.clientConfig.service) value.clientConfig.service.port ??= 443;
}

export const configurationDefaults: Steps = {
  Secret(secret: Draft<k8s.Secret>) {
    secret.type ??= 'Opaque';
    const encoded = Object.entries(secret.stringData ?? {}).map(
      ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
    );
    secret.data = { ...secret.data, ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },
  Namespace({ metadata, status }: Draft<k8s.Namespace>) {
    metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
    status.phase ??= metadata.deletionTimestamp === undefined ? 'Active' : 'Terminating';
  },
  RoleRef(role: Draft<k8s.RoleRef>) {
    role.apiGroup ||= RBAC_GROUP;
  },
  Subject(subject: Draft<k8s.Subject>) {
    if (subject.kind === 'User' || subject.kind === 'Group') subject.apiGroup ??= RBAC_GROUP;
  },
  LimitRangeItem(item: Draft<k8s.LimitRangeItem>) {
    if (item.type !== 'Container') return;
    item.default = { ...item.max, ...item.default };
    item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
  },
  PersistentVolumeClaim({ status }: Draft<k8s.PersistentVolumeClaim>) {
    status.phase ??= 'Pending';
  },
  PersistentVolumeClaimSpec(spec: Draft<k8s.PersistentVolumeClaimSpec>) {
    spec.volumeMode ??= 'Filesystem';
  },
  PersistentVolume({ metadata, spec, status }: Draft<k8s.PersistentVolume>) {
    fill(spec, { persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' });
    fill(status, { phase: 'Pending', lastPhaseTransitionTime: metadata.creationTimestamp ?? undefined });
  },
  StorageClass(storageClass: Draft<k8s.StorageClass>) {
    fill(storageClass, { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' });
  },
  PriorityClass(priorityClass: Draft<k8s.PriorityClass>) {
    priorityClass.preemptionPolicy ??= 'PreemptLowerPriority';
  },
  TokenRequestSpec(spec: Draft<k8s.TokenRequestSpec>) {
    spec.expirationSeconds ??= 3600;
  },
  ValidatingWebhook: webhook,
  MutatingWebhook(value: Draft<k8s.MutatingWebhook>) {
    webhook(value);
    value.reinvocationPolicy ??= 'Never';
  },
};

/** An update that lists no finalizers is taken to leave this one alone, unless the object is being deleted. */
function protectedBy(finalizer: string) {
  return ({ metadata }: Draft<k8s.PersistentVolume>, { old }: Write<k8s.PersistentVolume>): void => {
    const isAdded = metadata.deletionTimestamp === undefined && (old?.metadata.finalizers?.includes(finalizer) ?? !old);
    if (isAdded && !metadata.finalizers?.includes(finalizer)) (metadata.finalizers ??= []).push(finalizer);
  };
}

export const configurationRegistries: Steps = {
  Namespace({ metadata, spec }: Draft<k8s.Namespace>, { old }: Write<k8s.Namespace>) {
    if (old) spec.finalizers = old.spec.finalizers;
    else if (metadata.deletionTimestamp === undefined)
      spec.finalizers = [...new Set([...(spec.finalizers ?? []), 'kubernetes'])];
  },
  PersistentVolume: protectedBy('kubernetes.io/pv-protection'),
  PersistentVolumeClaim: protectedBy('kubernetes.io/pvc-protection'),
};
