/** What the server's default admission plugins take from other objects of the cluster, and add to a new one. */
import type { Json, JsonObject } from '#base';
import { TOKEN_VOLUME, withDefaults } from '#k8s/schema';
import type { Cluster } from '#k8s/admission';
import { listAt, mapAt, type ApiObject } from '../objects.js';

/** A kind that the plugins read, with the fields that they set from it. */
export interface PluginSource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly fields: readonly string[];
}

const LIMITS = { apiVersion: 'v1', kind: 'LimitRange', fields: ['limits', 'requests', 'qosClass'] };
const ACCOUNTS = { apiVersion: 'v1', kind: 'ServiceAccount', fields: ['imagePullSecrets', 'volumes', 'volumeMounts'] };
const PRIORITIES = {
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  fields: ['priority', 'priorityClassName', 'preemptionPolicy'],
};
const RUNTIMES = {
  apiVersion: 'node.k8s.io/v1',
  kind: 'RuntimeClass',
  fields: ['overhead', 'nodeSelector', 'tolerations'],
};
const STORAGE = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', fields: ['storageClassName'] };
const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass', fields: ['ingressClassName'] };

export const PLUGIN_SOURCES: readonly PluginSource[] = [LIMITS, ACCOUNTS, PRIORITIES, RUNTIMES, STORAGE, INGRESSES];

/** A new object as validating admission sees it. */
export interface AdmittedObject {
  readonly object: ApiObject;
  /** The kinds of which it needs an object that was not given, with the fields that this leaves open. */
  readonly unknown: readonly PluginSource[];
}

export function asAdmitted(written: JsonObject, cluster: Cluster): AdmittedObject {
  const { catalogue, kubernetes } = cluster;
  const stored = mapAt(written, 'metadata')['uid'] !== undefined;
  const object = withDefaults(written, { catalogue, kubernetes, stored }) as ApiObject;
  const unknown = stored ? [] : runPlugins(object, cluster);
  return { object, unknown };
}

function runPlugins(object: ApiObject, cluster: Cluster): PluginSource[] {
  switch (`${object.apiVersion} ${object.kind}`) {
    case 'v1 Pod':
      applyLimitRanges(object, cluster);
      applyServiceAccount(object, cluster);
      return [...applyPriorityClass(object, cluster), ...applyRuntimeClass(object, cluster)];
    case 'v1 PersistentVolumeClaim':
      return applyDefaultClass(object, cluster, STORAGE, 'volume.beta.kubernetes.io/storage-class');
    case 'networking.k8s.io/v1 Ingress':
      return applyDefaultClass(object, cluster, INGRESSES, 'kubernetes.io/ingress.class');
    default:
      return [];
  }
}

/** `legacy` is the annotation that named the class before there was a field. */
function applyDefaultClass(object: ApiObject, cluster: Cluster, source: PluginSource, legacy: string): PluginSource[] {
  const [spec, field] = [mapAt(object, 'spec'), source.fields[0]!];
  if (spec[field] !== undefined || mapAt(object.metadata, 'annotations')[legacy] !== undefined) return [];
  const classes = objectsOf(cluster, source);
  const marker = `${source.kind.toLowerCase()}.kubernetes.io/is-default-class`;
  const created = ({ metadata }: ApiObject): string => metadata['creationTimestamp'] as string;
  const [newest] = classes
    .filter(({ metadata }) => mapAt(metadata, 'annotations')[marker] === 'true')
    .sort((a, b) => created(b).localeCompare(created(a)));
  if (newest) spec[field] = newest.metadata.name;
  return newest ? [] : [source];
}

function applyLimitRanges(pod: ApiObject, cluster: Cluster): void {
  const defaults = objectsOf(cluster, LIMITS, pod)
    .flatMap((range) => listAt(range, 'spec', 'limits'))
    .filter(({ type }) => type === 'Container');
  for (const item of defaults) {
    for (const resources of containersOf(pod).map((container) => mapAt(container, 'resources'))) {
      for (const [field, source] of Object.entries({ limits: 'default', requests: 'defaultRequest' })) {
        const amounts = { ...mapAt(item, source), ...mapAt(resources, field) };
        if (Object.keys(amounts).length > 0) resources[field] = amounts;
      }
    }
  }
  if (defaults.length === 0) return;
  // The quality of service follows from the amounts.
  pod['status'] = withDefaults(pod, { catalogue: cluster.catalogue, kubernetes: cluster.kubernetes })['status']!;
}

function applyServiceAccount(pod: ApiObject, cluster: Cluster): void {
  const spec = mapAt(pod, 'spec');
  const account = objectsOf(cluster, ACCOUNTS, pod).find(
    ({ metadata }) => metadata.name === spec['serviceAccountName'],
  );
  if (account?.['imagePullSecrets']) spec['imagePullSecrets'] ??= account['imagePullSecrets'];
  if ((spec['automountServiceAccountToken'] ?? account?.['automountServiceAccountToken']) !== false) return;
  const dropToken = (holder: JsonObject, field: string): void => {
    const rest = listAt(holder, field).filter(({ name }) => name !== TOKEN_VOLUME);
    if (rest.length > 0) holder[field] = rest;
    else delete holder[field];
  };
  dropToken(spec, 'volumes');
  for (const container of containersOf(pod)) dropToken(container, 'volumeMounts');
}

function applyPriorityClass(pod: ApiObject, cluster: Cluster): PluginSource[] {
  const spec = mapAt(pod, 'spec');
  const name = spec['priorityClassName'];
  const found = objectsOf(cluster, PRIORITIES).find((each) =>
    name ? each.metadata.name === name : each['globalDefault'],
  );
  const isBuiltIn = name === 'system-cluster-critical' || name === 'system-node-critical';
  if (found === undefined)
    return name && !isBuiltIn ? [{ ...PRIORITIES, fields: ['priority', 'preemptionPolicy'] }] : [];
  const { metadata, value: priority = 0, preemptionPolicy } = found;
  Object.assign(spec, { priorityClassName: metadata.name, priority, preemptionPolicy });
  return [];
}

function applyRuntimeClass(pod: ApiObject, cluster: Cluster): PluginSource[] {
  const spec = mapAt(pod, 'spec');
  if (!spec['runtimeClassName']) return [];
  const found = objectsOf(cluster, RUNTIMES).find(({ metadata }) => metadata.name === spec['runtimeClassName']);
  if (found === undefined) return [RUNTIMES];
  const [{ podFixed }, { nodeSelector }] = [mapAt(found, 'overhead'), mapAt(found, 'scheduling')];
  if (podFixed) spec['overhead'] = podFixed;
  if (nodeSelector) spec['nodeSelector'] = { ...mapAt(nodeSelector), ...mapAt(spec, 'nodeSelector') };
  spec['tolerations'] = [...listAt(spec, 'tolerations'), ...listAt(found, 'scheduling', 'tolerations')];
  return [];
}

/** With `neighbour`, only those of its namespace. */
function objectsOf(cluster: Cluster, { apiVersion, kind }: PluginSource, neighbour?: ApiObject): ApiObject[] {
  const all = cluster.objectsOf(apiVersion, kind) as readonly ApiObject[];
  return all.filter(({ metadata }) => metadata.namespace === neighbour?.metadata.namespace);
}

function containersOf(pod: Json): JsonObject[] {
  return [...listAt(pod, 'spec', 'initContainers'), ...listAt(pod, 'spec', 'containers')];
}
