/** The lists that Kyverno merges item by item. It knows them from a schema of Kubernetes 1.21, and replaces all others. */
import type { ServedResource } from '#k8s/schema';

const MERGE_KEYS: readonly (readonly [path: RegExp, keys: readonly string[]])[] = [
  [
    /(^|\.)spec\.(containers|initContainers|ephemeralContainers|volumes|imagePullSecrets)$|ontainers\.env$|^(secrets|webhooks)$/,
    ['name'],
  ],
  [/ontainers\.volumeMounts$/, ['mountPath']],
  [/ontainers\.volumeDevices$/, ['devicePath']],
  [/(containers|initContainers)\.ports$/, ['containerPort', 'protocol']],
  [/^spec\.ports$/, ['port', 'protocol']],
  [/spec\.hostAliases$/, ['ip']],
  [/spec\.topologySpreadConstraints$/, ['topologyKey', 'whenUnsatisfiable']],
  [/metadata\.ownerReferences$/, ['uid']],
  [/metadata\.finalizers$|^spec\.podCIDRs$/, []],
];

const NEWER_KINDS =
  /^(HorizontalPodAutoscaler|FlowSchema|PriorityLevelConfiguration|CSIStorageCapacity|(Validating|Mutating)AdmissionPolicy\w*|Resource(Claim\w*|Slice)|DeviceClass|IPAddress|ServiceCIDR|VolumeAttributesClass)$/;

/** The fields that tell items apart, none for a set of scalars, and `undefined` for a list that is replaced. */
export function mergeKeysOf(path: string, served: ServedResource | undefined): readonly string[] | undefined {
  if (!served || served.schema || NEWER_KINDS.test(served.kind)) return undefined;
  return MERGE_KEYS.find(([pattern]) => pattern.test(path))?.[1];
}

/** Kyverno moves the items that it patches to the front. In these lists the order changes what a Pod does. */
export const isOrdered = (path: string): boolean => /\.(initContainers|env)$/.test(path);

export const holdsContainers = (path = ''): boolean => /[cC]ontainers$/.test(path);
