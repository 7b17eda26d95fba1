/** A strategic merge patch, as kustomize applies it. */
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '../../json.js';

/** The lists of built-in kinds that are merged item by item, each with the fields that identify an item. */
const MERGE_KEYS = new Map<string, readonly string[]>([
  ...[
    'containers',
    'initContainers',
    'ephemeralContainers',
    'env',
    'volumes',
    'imagePullSecrets',
    'secrets',
    'webhooks',
  ].map((list): [string, string[]] => [list, ['name']]),
  ['ports', ['containerPort', 'port', 'protocol']],
  ['volumeMounts', ['mountPath']],
  ['volumeDevices', ['devicePath']],
  ['hostAliases', ['ip']],
  ['topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
  ['ownerReferences', ['uid']],
]);

/** The groups whose kinds have such lists. kustomize has no schema for a custom resource, and replaces its lists. */
const WITH_MERGE_KEYS = /^(?:(?:apps|batch|admissionregistration\.k8s\.io)\/)?v\w+$/;

/** A patched copy of `object`, or undefined if the patch deletes it. A patch never changes which object it is. */
export function applyMergePatch(object: JsonObject, patch: JsonObject): JsonObject | undefined {
  const { apiVersion = null, kind = null } = object;
  const patched = merge(object, patch, typeof apiVersion === 'string' && WITH_MERGE_KEYS.test(apiVersion));
  if (!isJsonObject(patched)) return undefined;
  const identity = Object.fromEntries(
    ['name', 'namespace'].map((key) => [key, ownValue(object['metadata'], key) ?? null]),
  );
  return { ...patched, apiVersion, kind, metadata: merge(patched['metadata'], identity, false)! };
}

function merge(base: Json | undefined, patch: Json, hasKeys: boolean, field = ''): Json | undefined {
  if (Array.isArray(patch)) return hasKeys ? mergeList(Array.isArray(base) ? base : [], patch, field) : patch;
  if (!isJsonObject(patch)) return patch ?? undefined;
  if (patch['$patch'] === 'delete') return undefined;
  const result: JsonObject = isJsonObject(base) && patch['$patch'] !== 'replace' ? { ...base } : {};
  for (const [key, change] of Object.entries(patch)) {
    if (key === '$patch') continue;
    const member = merge(ownValue(result, key), change, hasKeys, key);
    if (member === undefined) delete result[key];
    else setOwn(result, key, member);
  }
  return result;
}

/** The patch's items come first, and then those that it does not mention. */
function mergeList(base: Json[], patch: Json[], field: string): Json[] {
  if (field === 'finalizers') return [...new Set([...patch, ...base])];
  const keys = MERGE_KEYS.get(field);
  if (keys === undefined) return patch;
  const isDirective = (item: Json): boolean => isJsonObject(item) && Object.keys(item).join() === '$patch';
  const [kept, changes] = [patch.some(isDirective) ? [] : base, patch.filter((item) => !isDirective(item))];
  const isSame = (a: Json, b: Json): boolean =>
    keys.every((key) => (ownValue(a, key) ?? ownValue(b, key)) === (ownValue(b, key) ?? ownValue(a, key)));
  const merged = changes.map((change) =>
    merge(
      kept.find((item) => isSame(item, change)),
      change,
      true,
    ),
  );
  const untouched = kept.filter((item) => !changes.some((change) => isSame(item, change)));
  return [...merged.filter((item) => item !== undefined), ...untouched];
}
