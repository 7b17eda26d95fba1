/** The fields of a kustomization that change many objects at once. Each function edits an object in place. */
import { isJsonObject, ownValue, type Json, type JsonObject } from '../../json.js';
import { valueAt } from '../document.js';
import { textOf } from './targets.js';

/** kustomize gives a namespace to every kind but those that it knows to have none. */
const CLUSTER_SCOPED =
  /^(?:APIService|CSIDriver|CSINode|CertificateSigningRequest|ClusterRole(?:Binding)?|CustomResourceDefinition|IngressClass|Node|PersistentVolume|PriorityClass|RuntimeClass|StorageClass|VolumeAttachment|(?:Mutating|Validating)(?:WebhookConfiguration|AdmissionPolicy(?:Binding)?))$/;
const WITH_SELECTOR = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'];
const WITH_REPLICAS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'ReplicationController'];

/** `accounts` names the kustomization's own ServiceAccounts. A binding to one of them follows it. */
export function setNamespace(object: JsonObject, namespace: string, accounts: readonly Json[]): void {
  const kind = textOf(object['kind']);
  if (kind === 'Namespace') mapAt(object, ['metadata'])['name'] = namespace;
  else if (!CLUSTER_SCOPED.test(kind)) mapAt(object, ['metadata'])['namespace'] = namespace;
  for (const subject of kind.endsWith('RoleBinding') ? objectsIn(object['subjects']) : []) {
    if (subject['kind'] === 'ServiceAccount' && ['default', ...accounts].includes(subject['name'] ?? ''))
      subject['namespace'] = namespace;
  }
}

/** `entry` is an item of `labels`: `{ pairs, includeSelectors, includeTemplates }`. */
export function addLabels(object: JsonObject, entry: Json): void {
  const pairs = ownValue(entry, 'pairs');
  if (!isJsonObject(pairs)) return;
  const [inSelectors, inTemplates] = ['includeSelectors', 'includeTemplates'].map((key) => ownValue(entry, key));
  const claims = objectsIn(valueAt(object, ['spec', 'volumeClaimTemplates']));
  for (const holder of [object, ...(inSelectors || inTemplates ? [...templatesOf(object), ...claims] : [])])
    Object.assign(mapAt(holder, ['metadata', 'labels']), pairs);
  if (inSelectors) for (const selector of selectorsOf(object)) Object.assign(selector, pairs);
}

export function addAnnotations(object: JsonObject, annotations: Json | undefined): void {
  if (!isJsonObject(annotations)) return;
  for (const holder of [object, ...templatesOf(object)])
    Object.assign(mapAt(holder, ['metadata', 'annotations']), annotations);
}

/** `entry` is an item of `replicas`: `{ name, count }`. */
export function setReplicas(object: JsonObject, entry: Json): void {
  if (
    WITH_REPLICAS.includes(textOf(object['kind'])) &&
    valueAt(object, ['metadata', 'name']) === ownValue(entry, 'name')
  )
    mapAt(object, ['spec'])['replicas'] = ownValue(entry, 'count') ?? 0;
}

/** `entry` is an item of `images`: `{ name, newName, newTag, digest }`. It reaches containers at any depth. */
export function setImages(value: Json, entry: Json): void {
  if (!Array.isArray(value) && !isJsonObject(value)) return;
  for (const container of ['containers', 'initContainers'].flatMap((list) => objectsIn(ownValue(value, list)))) {
    const [, name, oldVersion] = /^([^@]*?)((?::[^:/@]*)?(?:@.*)?)$/s.exec(textOf(container['image']))!;
    if (name !== ownValue(entry, 'name')) continue;
    const [newName, tag, digest] = ['newName', 'newTag', 'digest'].map((key) => textOf(ownValue(entry, key)));
    const version = `${tag && `:${tag}`}${digest && `@${digest}`}`;
    container['image'] = `${newName || name}${version || oldVersion}`;
  }
  for (const member of Object.values(value)) setImages(member, entry);
}

function templatesOf(object: JsonObject): JsonObject[] {
  const kind = textOf(object['kind']);
  const job = valueAt(object, ['spec', 'jobTemplate']);
  if (kind === 'CronJob') return objectsIn([job ?? null, valueAt(job, ['spec', 'template']) ?? null]);
  const hasTemplate = kind === 'Job' || WITH_SELECTOR.includes(kind) || WITH_REPLICAS.includes(kind);
  return hasTemplate ? objectsIn([valueAt(object, ['spec', 'template']) ?? null]) : [];
}

function selectorsOf(object: JsonObject): JsonObject[] {
  const kind = textOf(object['kind']);
  if (WITH_SELECTOR.includes(kind)) return [mapAt(object, ['spec', 'selector', 'matchLabels'])];
  if (object['apiVersion'] === 'v1' && (kind === 'Service' || kind === 'ReplicationController'))
    return [mapAt(object, ['spec', 'selector'])];
  if (!['Job', 'PodDisruptionBudget', 'NetworkPolicy'].includes(kind)) return [];
  const peers = [
    ...objectsIn(valueAt(object, ['spec', 'ingress'])).flatMap((rule) => objectsIn(rule['from'])),
    ...objectsIn(valueAt(object, ['spec', 'egress'])).flatMap((rule) => objectsIn(rule['to'])),
  ];
  const field = kind === 'NetworkPolicy' ? 'podSelector' : 'selector';
  return objectsIn([object['spec'], ...peers].map((holder) => valueAt(holder, [field, 'matchLabels']) ?? null));
}

function objectsIn(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

/** The mapping at `path`, which is made if it is missing. */
function mapAt(object: JsonObject, path: readonly string[]): JsonObject {
  return path.reduce((parent, key) => (isJsonObject(parent[key]) ? parent[key] : (parent[key] = {})), object);
}
