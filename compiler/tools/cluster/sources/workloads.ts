/** What Kubernetes' controllers create for a workload. A policy that denies those objects stops the workload. */
import { valueAt, type JsonObject } from '#base';
import { splitApiVersion } from '#k8s/admission';
import { listAt, mapAt, withMetadata, type ApiObject } from '../objects.js';

/** An object that a controller will ask to create. */
export interface ControllerCreation {
  readonly object: JsonObject;
  /** The name of the controller's service account in `kube-system`. */
  readonly controller: string;
}

interface Workload {
  readonly group: string;
  readonly controller: string;
  /** The kinds that it leads to, directly or through another controller. */
  readonly leadsTo: readonly string[];
  readonly make: (owner: ApiObject) => JsonObject[];
}

/** Stands in for the hash of a Pod template. */
const HASH = '5d8f7c9b6d';

const WORKLOADS: Readonly<Record<string, Workload>> = {
  Deployment: {
    group: 'apps',
    controller: 'deployment-controller',
    leadsTo: ['ReplicaSet', 'Pod'],
    make: replicaSetOf,
  },
  ReplicaSet: { group: 'apps', controller: 'replicaset-controller', leadsTo: ['Pod'], make: (set) => [podOf(set)] },
  ReplicationController: {
    group: '',
    controller: 'replication-controller',
    leadsTo: ['Pod'],
    make: (set) => [podOf(set)],
  },
  StatefulSet: {
    group: 'apps',
    controller: 'statefulset-controller',
    leadsTo: ['PersistentVolumeClaim', 'Pod'],
    make: statefulPodOf,
  },
  DaemonSet: { group: 'apps', controller: 'daemon-set-controller', leadsTo: ['Pod'], make: daemonPodOf },
  CronJob: { group: 'batch', controller: 'cronjob-controller', leadsTo: ['Job', 'Pod'], make: jobOf },
  Job: { group: 'batch', controller: 'job-controller', leadsTo: ['Pod'], make: (job) => [podOf(job)] },
  Pod: { group: '', controller: 'ephemeral-volume-controller', leadsTo: [], make: ephemeralClaimsOf },
};

export const MADE_KINDS = [...new Set(Object.values(WORKLOADS).flatMap(({ leadsTo }) => leadsTo))];

/** `owner` has its defaults already. One Pod stands for all its replicas. */
export function creationsFor(owner: ApiObject): ControllerCreation[] {
  const workload = workloadOf(splitApiVersion(owner.apiVersion).group, owner.kind);
  return workload?.make(owner).map((object) => ({ object, controller: workload.controller })) ?? [];
}

export function kindsMadeBy(group: string, kind: string): readonly string[] {
  return workloadOf(group, kind)?.leadsTo ?? [];
}

/** Whether it looks like a workload of some other controller, such as an Argo Rollout. */
export function isCustomWorkload(object: ApiObject): boolean {
  const isKnown = workloadOf(splitApiVersion(object.apiVersion).group, object.kind) !== undefined;
  return !isKnown && valueAt(object, ['spec', 'template', 'spec', 'containers']) !== undefined;
}

/** Whether one of the workloads above made it, so that it is judged with that workload. */
export function isMadeByWorkload({ metadata }: ApiObject): boolean {
  return listAt(metadata, 'ownerReferences').some(
    ({ apiVersion, kind, controller }) =>
      controller === true && workloadOf(splitApiVersion(apiVersion as string).group, kind as string) !== undefined,
  );
}

function workloadOf(group: string, kind: string): Workload | undefined {
  return Object.hasOwn(WORKLOADS, kind) && WORKLOADS[kind]!.group === group ? WORKLOADS[kind] : undefined;
}

function replicaSetOf(deployment: ApiObject): JsonObject[] {
  const { replicas = 1, minReadySeconds = 0, selector, template } = mapAt(deployment, 'spec');
  const hash = { 'pod-template-hash': HASH };
  const labels = { ...mapAt(template, 'metadata', 'labels'), ...hash };
  const annotations = { ...mapAt(deployment.metadata, 'annotations'), 'deployment.kubernetes.io/revision': '1' };
  const spec = {
    replicas,
    minReadySeconds,
    selector: { ...mapAt(selector), matchLabels: { ...mapAt(selector, 'matchLabels'), ...hash } },
    template: withMetadata(mapAt(template), { labels }),
  };
  const set = ownedBy(deployment, 'apps/v1', 'ReplicaSet', { metadata: { labels, annotations }, spec });
  return [withMetadata(set, { name: `${deployment.metadata.name}-${HASH}` })];
}

function jobOf(cronJob: ApiObject): JsonObject[] {
  const job = ownedBy(cronJob, 'batch/v1', 'Job', mapAt(cronJob, 'spec', 'jobTemplate'));
  return [withMetadata(job, { name: `${cronJob.metadata.name}-28928160` })];
}

function podOf(owner: ApiObject, labels: JsonObject = {}, spec: JsonObject = {}): JsonObject {
  const pod = ownedBy(owner, 'v1', 'Pod', mapAt(owner, 'spec', 'template'));
  return withMetadata(
    { ...pod, spec: { ...mapAt(pod, 'spec'), ...spec } },
    { generateName: `${owner.metadata.name}-`, labels: { ...mapAt(pod, 'metadata', 'labels'), ...labels } },
  );
}

function statefulPodOf(set: ApiObject): JsonObject[] {
  const name = `${set.metadata.name}-0`;
  const templates = listAt(set, 'spec', 'volumeClaimTemplates');
  const volumeOf = (template: JsonObject): string => valueAt(template, ['metadata', 'name']) as string;
  const claims = templates.map((template) =>
    withMetadata(ownedBy(set, 'v1', 'PersistentVolumeClaim', template), {
      name: `${volumeOf(template)}-${name}`,
      labels: { ...mapAt(template, 'metadata', 'labels'), ...mapAt(set, 'spec', 'selector', 'matchLabels') },
      ownerReferences: undefined,
    }),
  );
  const volumes = [
    ...templates
      .map(volumeOf)
      .map((volume) => ({ name: volume, persistentVolumeClaim: { claimName: `${volume}-${name}` } })),
    ...listAt(set, 'spec', 'template', 'spec', 'volumes').filter(
      (own) => !templates.map(volumeOf).includes(own['name'] as string),
    ),
  ];
  const labels = {
    'apps.kubernetes.io/pod-index': '0',
    'controller-revision-hash': `${set.metadata.name}-${HASH}`,
    'statefulset.kubernetes.io/pod-name': name,
  };
  const pod = podOf(set, labels, { hostname: name, subdomain: valueAt(set, ['spec', 'serviceName']) ?? '', volumes });
  return [...claims, withMetadata(pod, { name })];
}

/** The controller lets a daemon stay on a troubled node, and ties each Pod to its node. */
function daemonPodOf(set: ApiObject): JsonObject[] {
  const spec = mapAt(set, 'spec', 'template', 'spec');
  const tolerating = (effect: string, troubles: string[]): JsonObject[] =>
    troubles.map((trouble) => ({ key: `node.kubernetes.io/${trouble}`, operator: 'Exists', effect }));
  const tolerations = [
    ...listAt(spec, 'tolerations'),
    ...tolerating('NoExecute', ['not-ready', 'unreachable']),
    ...tolerating('NoSchedule', ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable']),
    ...tolerating('NoSchedule', spec['hostNetwork'] ? ['network-unavailable'] : []),
  ];
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }] }];
  const nodeAffinity = {
    ...mapAt(spec, 'affinity', 'nodeAffinity'),
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  const labels = { 'controller-revision-hash': HASH, 'pod-template-generation': '1' };
  return [podOf(set, labels, { tolerations, affinity: { ...mapAt(spec, 'affinity'), nodeAffinity } })];
}

function ephemeralClaimsOf(pod: ApiObject): JsonObject[] {
  return listAt(pod, 'spec', 'volumes')
    .filter(({ ephemeral }) => ephemeral)
    .map(({ name, ephemeral }) => {
      const claim = ownedBy(pod, 'v1', 'PersistentVolumeClaim', mapAt(ephemeral, 'volumeClaimTemplate'));
      return withMetadata(claim, { name: `${pod.metadata.name}-${name as string}` });
    });
}

function ownedBy(owner: ApiObject, apiVersion: string, kind: string, template: JsonObject): JsonObject {
  const { name, namespace = '', uid = '' } = owner.metadata;
  const { labels = {}, annotations = {}, finalizers = [] } = mapAt(template, 'metadata');
  const reference = {
    apiVersion: owner.apiVersion,
    kind: owner.kind,
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  const metadata = { namespace, labels, annotations, finalizers, ownerReferences: [reference] };
  return { apiVersion, kind, metadata, spec: mapAt(template, 'spec') };
}
