/** Defaults of volumes, their claims and their drivers. */
import { isAtLeast } from '#k8s/api';
import type * as k8s from '#k8s/kinds';
import { fill, type Draft, type Steps, type Write } from './draft.js';

export const storageDefaults: Steps = {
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
  CSIDriverSpec(spec: Draft<k8s.CSIDriverSpec>, { kubernetes }: Write<unknown>) {
    if (isAtLeast(kubernetes, '1.37')) spec.preventPodSchedulingIfMissing ??= false;
    fill(spec, {
      attachRequired: true,
      podInfoOnMount: false,
      volumeLifecycleModes: ['Persistent'],
      storageCapacity: false,
      fsGroupPolicy: 'ReadWriteOnceWithFSType',
      requiresRepublish: false,
      seLinuxMount: false,
    });
  },
};

export const storageRegistries: Steps = {
  PersistentVolume(volume: Draft<k8s.PersistentVolume>, { old }: Write<k8s.PersistentVolume>) {
    protect(volume, old, 'kubernetes.io/pv-protection');
  },
  PersistentVolumeClaim(claim: Draft<k8s.PersistentVolumeClaim>, { old }: Write<k8s.PersistentVolumeClaim>) {
    protect(claim, old, 'kubernetes.io/pvc-protection');
    mirrorDataSource(claim.spec);
  },
};

type Protected = k8s.PersistentVolume | k8s.PersistentVolumeClaim;

/** An update that lists no finalizers is taken to leave this one alone, unless the object is being deleted. */
function protect({ metadata }: Draft<Protected>, old: Protected | undefined, finalizer: string): void {
  const isAdded = metadata.deletionTimestamp === undefined && (old?.metadata.finalizers?.includes(finalizer) ?? !old);
  if (isAdded && !metadata.finalizers?.includes(finalizer)) (metadata.finalizers ??= []).push(finalizer);
}

/** The server copies either of `dataSource` and `dataSourceRef` to the other. By itself, the first has only two kinds. */
function mirrorDataSource(spec: Draft<k8s.PersistentVolumeClaimSpec>): void {
  const { dataSource, dataSourceRef } = spec;
  if (dataSourceRef) {
    const { namespace, ...local } = dataSourceRef;
    if (!namespace) spec.dataSource ??= local;
  } else if (dataSource) {
    const type = `${dataSource.apiGroup ?? ''}/${dataSource.kind}`;
    if (type === '/PersistentVolumeClaim' || type === 'snapshot.storage.k8s.io/VolumeSnapshot')
      spec.dataSourceRef = { ...dataSource };
    else delete spec.dataSource;
  }
}
