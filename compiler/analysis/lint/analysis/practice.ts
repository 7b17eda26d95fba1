/** Fields that a schema calls optional but every working object has, such as a container's `image`. They need no guard. */
import type { Shape } from '#k8s/schema';
import type { RequestPlace } from './place.js';

const STORED = ['uid', 'creationTimestamp', 'generation'];
const TEMPLATE_LABELS = '.spec.template.metadata.labels';

/** Fields, by the name of the type that has them. */
const IN_TYPE: Readonly<Record<string, readonly string[]>> = {
  Container: ['image'],
  EphemeralContainer: ['image'],
  NamespacedMeta: STORED,
  NodeSelector: ['nodeSelectorTerms'],
  ObjectMeta: STORED,
};

/** Paths, by the kind that has them. */
const IN_KIND: Readonly<Record<string, readonly string[]>> = {
  CertificateSigningRequest: ['.spec.groups', '.spec.username'],
  DaemonSet: [TEMPLATE_LABELS],
  Deployment: [TEMPLATE_LABELS],
  Job: [
    TEMPLATE_LABELS,
    '.spec.backoffLimit',
    '.spec.completionMode',
    '.spec.parallelism',
    '.spec.selector',
    '.spec.suspend',
  ],
  Namespace: ['.metadata.labels', ".metadata.labels['kubernetes.io/metadata.name']", '.status.phase'],
  PersistentVolume: ['.spec.accessModes', '.spec.capacity', '.spec.capacity.storage'],
  PersistentVolumeClaim: ['.spec.accessModes', '.spec.resources.requests', '.spec.resources.requests.storage'],
  Pod: ['.spec.enableServiceLinks', '.spec.priority', '.spec.serviceAccountName', '.spec.tolerations', '.status.phase'],
  ReplicaSet: [TEMPLATE_LABELS],
  StatefulSet: [TEMPLATE_LABELS],
  StorageClass: ['.reclaimPolicy', '.volumeBindingMode'],
  TokenRequest: ['.spec.audiences', '.spec.expirationSeconds'],
};

/** Fields that are there for some values of the `type` beside them. */
const BY_TYPE = new Set([
  ...['allocateLoadBalancerNodePorts', 'clusterIP', 'clusterIPs', 'externalName', 'externalTrafficPolicy', 'ports'],
  ...['containerResource', 'external', 'object', 'pods', 'resource'],
  ...['averageUtilization', 'averageValue', 'internalTrafficPolicy', 'localhostProfile', 'rollingUpdate'],
]);

export function typeNameOf(shape: Shape | undefined): string {
  return (shape?.kind === 'object' && shape.name) || '';
}

export function isThereInPractice(place: RequestPlace): boolean {
  const { parent, key = '', root } = place;
  if (parent === undefined) return false;
  if (root.text === 'oldObject' && place.path === '.metadata.resourceVersion') return true;
  return Boolean(
    IN_TYPE[typeNameOf(parent.shape)]?.includes(key) || IN_KIND[typeNameOf(root.shape)]?.includes(place.path),
  );
}

/** Whether the server refuses every object that has `place`, as it does ephemeral containers in a Pod template. */
export function isForbidden(place: RequestPlace): boolean {
  return place.path.includes('template.spec.ephemeralContainers[*]');
}

/** The `type` field that says whether `place` is there, if there is one. */
export function discriminatorOf({ parent, key = '' }: RequestPlace): RequestPlace | undefined {
  const isBuiltin = typeNameOf(parent?.shape) !== '';
  return isBuiltin && BY_TYPE.has(key) ? parent?.children.get('.type') : undefined;
}
