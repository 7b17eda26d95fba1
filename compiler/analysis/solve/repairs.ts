/**
 * A model says nothing of what no policy reads, so its request may be one that the server's validation refuses. Each
 * repair here mends one common fault of that sort. It is kept only if the request still shows what it is to show.
 */
import { cloneJson, isJsonObject, valueAt, type Json, type JsonObject } from '#base';
import { builtinShape, builtinShapeNamed, type Shape } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';

export type Repair = (request: AdmissionRequest) => AdmissionRequest;

/** Changes, in place, one part of an object of the kind `kind`. */
type PartRepair = (part: JsonObject, kind: string) => void;

const RBAC = 'rbac.authorization.k8s.io';

const itemsAt = (part: Json | undefined, ...path: string[]): JsonObject[] => {
  const list = valueAt(part, path);
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
};

const objectAt = (part: JsonObject, key: string): JsonObject =>
  isJsonObject(part[key]) ? part[key] : (part[key] = {});

const containersOf = (pod: JsonObject): JsonObject[] =>
  ['containers', 'initContainers', 'ephemeralContainers'].flatMap((key) => itemsAt(pod, key));

function nameApart(items: readonly JsonObject[]): void {
  const taken = new Set<Json>();
  items.forEach((item, i) => {
    if (!item['name'] || taken.has(item['name'])) item['name'] = `item-${i + 1}`;
    taken.add(item['name']);
  });
}

function numberApart(items: readonly JsonObject[], key: string): void {
  const taken = new Set<Json | undefined>([undefined, 0]);
  for (const item of items) {
    for (let number = 1; taken.has(item[key]); number++) item[key] = number;
    taken.add(item[key]);
  }
}

/** The server refuses a workload whose selector does not select its own template. */
const selectTemplate: PartRepair = (spec) => {
  const metadata = objectAt(objectAt(spec, 'template'), 'metadata');
  metadata['labels'] = { app: 'example', ...(metadata['labels'] as JsonObject | undefined) };
  spec['selector'] = { matchLabels: cloneJson(metadata['labels']) };
};

const referToRole: PartRepair = (binding, kind) => {
  const roleRef = objectAt(binding, 'roleRef');
  roleRef['apiGroup'] = RBAC;
  if (roleRef['kind'] !== 'Role' || kind !== 'RoleBinding') roleRef['kind'] = 'ClusterRole';
};

const locateProfile: PartRepair = (profile) => {
  if (profile['type'] === 'Localhost') profile['localhostProfile'] ||= 'example';
  else delete profile['localhostProfile'];
};

/** All that a security context may hold on Windows. */
const WINDOWS_SETTINGS = ['windowsOptions', 'runAsNonRoot'];

/** The Linux settings of a Windows Pod, each with the security context that holds it. */
function windowsFaultsOf(pod: JsonObject): (readonly [context: JsonObject, key: string])[] {
  if (valueAt(pod, ['os', 'name']) !== 'windows') return [];
  return [pod, ...containersOf(pod)]
    .map((part) => part['securityContext'])
    .filter(isJsonObject)
    .flatMap((context) => Object.keys(context).map((key) => [context, key] as const))
    .filter(([, key]) => !WINDOWS_SETTINGS.includes(key));
}

const withoutLinuxSettings: PartRepair = (pod) => {
  for (const [context, key] of windowsFaultsOf(pod)) delete context[key];
};

/** Policies excuse Windows Pods from the usual hardening, so a Linux Pod in its place needs that. */
const asLinuxPod: PartRepair = (pod, kind) => {
  if (windowsFaultsOf(pod).length === 0) return;
  delete pod['os'];
  const harden = addUsualFields({
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  });
  for (const container of containersOf(pod)) harden(objectAt(container, 'securityContext'), kind);
};

const BACKEND = { service: { name: 'example', port: { number: 80 } } };
const STORAGE = { storage: '1Gi' };

/** By type: what validation asks for although the schema does not. A part that has any of `unless` needs none of it. */
const USUAL_FIELDS: readonly (readonly [type: RegExp, fields: JsonObject, unless?: readonly string[]])[] = [
  [/^(Probe|LifecycleHandler)$/, { exec: { command: ['true'] } }, ['httpGet', 'tcpSocket', 'grpc', 'sleep']],
  [/^ExecAction$/, { command: ['true'] }],
  [/^Toleration$/, { operator: 'Exists' }, ['key']],
  [/^SecretVolumeSource$/, { secretName: 'example' }],
  [/^(ConfigMapVolumeSource|(ConfigMap|Secret)(KeySelector|EnvSource|Projection))$/, { name: 'example' }],
  [
    /^EnvVarSource$/,
    { fieldRef: { fieldPath: 'metadata.name' } },
    ['secretKeyRef', 'configMapKeyRef', 'resourceFieldRef'],
  ],
  [/^EnvFromSource$/, { configMapRef: { name: 'example' } }, ['secretRef']],
  [/^CrossVersionObjectReference/, { apiVersion: 'apps/v1' }],
  [/^ServiceSpec$/, { ports: [{ port: 80 }] }],
  [/^IngressSpec$/, { defaultBackend: BACKEND }, ['rules']],
  [/^IngressBackend$/, BACKEND, ['resource']],
  [/^ServiceBackendPort$/, { number: 80 }, ['name']],
  [/^HTTPIngressPath$/, { path: '/' }],
  [/^PersistentVolumeClaimSpec$/, { accessModes: ['ReadWriteOnce'] }],
  [/^VolumeResourceRequirements$/, { requests: STORAGE }],
  [/^PersistentVolumeSpec$/, { accessModes: ['ReadWriteOnce'], capacity: STORAGE }],
  [/^PersistentVolumeSpec$/, { hostPath: { path: '/data' } }, ['csi', 'nfs', 'local', 'iscsi', 'fc']],
  [/^AggregationRule$/, { clusterRoleSelectors: [{ matchLabels: { 'example.com/aggregate': 'true' } }] }],
  [/^NetworkPolicyPeer$/, { podSelector: {} }, ['ipBlock', 'namespaceSelector']],
];

function addUsualFields(fields: JsonObject, unless: readonly string[] = []): PartRepair {
  return (part) => {
    if (unless.some((key) => key in part)) return;
    for (const [key, value] of Object.entries(fields)) part[key] ??= cloneJson(value);
  };
}

/** By the name of the built-in type that they apply to. */
const PART_REPAIRS: readonly (readonly [type: RegExp, repair: PartRepair])[] = [
  ...USUAL_FIELDS.map(([type, fields, unless]) => [type, addUsualFields(fields, unless)] as const),
  [/^(Deployment|DaemonSet|ReplicaSet|StatefulSet)Spec$/, selectTemplate],
  [/^PodSpec$/, (pod) => nameApart(containersOf(pod))],
  [/^PodSpec$/, (pod) => nameApart(itemsAt(pod, 'volumes'))],
  [
    /^PodSpec$/,
    (pod, kind) =>
      void (kind.endsWith('Job') && pod['restartPolicy'] !== 'OnFailure' && (pod['restartPolicy'] = 'Never')),
  ],
  [
    /^PodSpec$/,
    (pod) => {
      const mounted = containersOf(pod).flatMap((container) => itemsAt(container, 'volumeMounts'));
      for (const { name = '' } of mounted) {
        const volumes = itemsAt(pod, 'volumes');
        if (!volumes.some((volume) => volume['name'] === name)) pod['volumes'] = [...volumes, { name, emptyDir: {} }];
      }
    },
  ],
  [
    /^PodSpec$/,
    (pod) => {
      const ports = containersOf(pod).flatMap((container) => itemsAt(container, 'ports'));
      numberApart(
        ports.filter(({ hostPort }) => hostPort),
        'hostPort',
      );
      if (pod['hostNetwork'])
        for (const port of ports) port['containerPort'] = port['hostPort'] ?? port['containerPort']!;
    },
  ],
  [
    /^PodSpec$/,
    (pod) => {
      if (containersOf(pod).some((each) => valueAt(each, ['securityContext', 'procMount']) === 'Unmasked'))
        pod['hostUsers'] = false;
    },
  ],
  [/^PodSpec$/, withoutLinuxSettings],
  [/^PodSpec$/, asLinuxPod],
  [/^(Seccomp|AppArmor)Profile$/, locateProfile],
  [/^IPBlock$/, (block) => void (block['cidr'] = '10.0.0.0/8')],
  // Every cluster has this class, and the server refuses a Pod whose class it does not have.
  [/^PodSpec$/, (pod) => void (pod['priorityClassName'] &&= 'system-cluster-critical')],
  [
    /^HorizontalPodAutoscalerSpec/,
    (spec) => void (spec['maxReplicas'] = Math.max(Number(spec['maxReplicas']), Number(spec['minReplicas'] ?? 1))),
  ],
  [/^Binding$/, (binding) => void (objectAt(binding, 'target')['name'] ??= 'example')],
  [
    /^ReplicationControllerSpec$/,
    (spec, kind) => {
      selectTemplate(spec, kind);
      spec['selector'] = objectAt(spec, 'selector')['matchLabels']!;
    },
  ],
  [
    /^PodSpec$/,
    (pod) => {
      const path = ['securityContext', 'windowsOptions', 'hostProcess'];
      if (![pod, ...containersOf(pod)].some((part) => valueAt(part, path) === true)) return;
      pod['hostNetwork'] = true;
      for (const part of [pod, ...containersOf(pod)])
        objectAt(objectAt(part, 'securityContext'), 'windowsOptions')['hostProcess'] = true;
    },
  ],
  [/^CronJobSpec$/, (spec) => void (spec['schedule'] = '0 0 * * *')],
  [/^ServiceSpec$/, (spec) => void (spec['type'] === 'ExternalName' && (spec['externalName'] ??= 'example.com'))],
  [/^ServiceSpec$/, (spec) => nameApart(itemsAt(spec, 'ports'))],
  [/^ServiceSpec$/, (spec) => numberApart(itemsAt(spec, 'ports'), 'port')],
  [/^(Cluster)?RoleBinding$/, referToRole],
  [
    /^(Cluster)?RoleBinding$/,
    (binding) => {
      for (const subject of itemsAt(binding, 'subjects')) {
        if (!['Group', 'ServiceAccount'].includes(subject['kind'] as string)) subject['kind'] = 'User';
        if (subject['kind'] === 'ServiceAccount') subject['namespace'] ??= 'default';
        if (subject['kind'] === 'ServiceAccount') delete subject['apiGroup'];
        else subject['apiGroup'] = RBAC;
      }
    },
  ],
  [/^ObjectMeta$/, (metadata) => void delete metadata['deletionTimestamp']],
  [
    /^ObjectMeta$/,
    (metadata) => {
      const { finalizers } = metadata;
      if (!Array.isArray(finalizers)) return;
      metadata['finalizers'] = (finalizers as string[]).map((name) =>
        name.includes('/') ? name : `example.com/${name}`,
      );
    },
  ],
];

export function changeObjects(request: AdmissionRequest, change: (copy: JsonObject) => void): AdmissionRequest {
  const [object, oldObject] = [request.object, request.oldObject].map((each) => each && cloneJson(each));
  for (const copy of [object, oldObject]) if (copy) change(copy);
  return { ...request, object, oldObject };
}

function visitParts(value: Json | undefined, shape: Shape, visit: (part: JsonObject, type: string) => void): void {
  if (shape.kind === 'list' && Array.isArray(value)) for (const item of value) visitParts(item, shape.items, visit);
  if (shape.kind !== 'object' || !isJsonObject(value)) return;
  visit(value, shape.name ?? '');
  for (const [key, field] of shape.fields) visitParts(value[key], field.shape, visit);
}

/** Many fields cannot change, so an update is likeliest to pass if it changes nothing. */
const withoutChange: Repair = (request) =>
  request.object && request.oldObject ? { ...request, oldObject: cloneJson(request.object) } : request;

const withSameSpec: Repair = (request) => {
  const spec = request.object?.['spec'];
  return spec && request.oldObject
    ? { ...request, oldObject: { ...request.oldObject, spec: cloneJson(spec) } }
    : request;
};

/** An object that is being deleted stays stored only while it has a finalizer. */
const withFinalizer: Repair = (request) =>
  valueAt(request.oldObject ?? undefined, ['metadata', 'deletionTimestamp'])
    ? changeObjects(request, (object) => (objectAt(object, 'metadata')['finalizers'] ??= ['example.com/keep']))
    : request;

export function repairsFor({ kind }: AdmissionRequest): Repair[] {
  const shape = builtinShape(kind);
  // Of a custom resource, only the metadata has a built-in type.
  const visit = (object: JsonObject, onPart: (part: JsonObject, type: string) => void): void =>
    shape
      ? visitParts(object, shape, onPart)
      : visitParts(object['metadata'], builtinShapeNamed('ObjectMeta')!, onPart);
  const ofParts = PART_REPAIRS.map(
    ([pattern, repair]): Repair =>
      (request) =>
        changeObjects(request, (object) =>
          visit(object, (part, type) => pattern.test(type) && repair(part, kind.kind)),
        ),
  );
  return [withSameSpec, withoutChange, ...ofParts, withFinalizer];
}
