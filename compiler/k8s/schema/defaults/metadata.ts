/** The metadata that the server sets. What it would draw at random or read from the clock is fixed here. */
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, ownValue, stringifyJson, type JsonObject } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';

export const CREATED_AT = '2025-01-01T00:00:00Z';
const NAME_SUFFIX = 'x7k2p';
const LONGEST_NAME_PREFIX = 63 - NAME_SUFFIX.length;

const KEPT_ON_UPDATE = [
  'uid',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'resourceVersion',
];

const WITH_GENERATION = new Set([
  ...['CronJob', 'DaemonSet', 'Deployment', 'Job', 'PodTemplate', 'ReplicaSet', 'ReplicationController', 'StatefulSet'],
  ...['EndpointSlice', 'Ingress', 'IngressClass', 'NetworkPolicy', 'PodDisruptionBudget', 'PriorityClass'],
  ...['CustomResourceDefinition', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
  ...['FlowSchema', 'PriorityLevelConfiguration', 'ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
  ...['DeviceClass', 'DeviceTaintRule', 'ResourceSlice', 'MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'],
]);

export function metadataOf(object: JsonObject): JsonObject {
  return isJsonObject(object['metadata']) ? object['metadata'] : (object['metadata'] = {});
}

/** Gives a new object its identity. A stored one also has a resource version, and may be in deletion. */
export function identify(object: JsonObject, isStored: boolean): void {
  const metadata = metadataOf(object);
  const prefix = metadata['generateName'];
  if (typeof prefix === 'string') metadata['name'] ??= prefix.slice(0, LONGEST_NAME_PREFIX) + NAME_SUFFIX;
  metadata['uid'] ??= uidOf(stringifyJson([object['kind'] ?? '', metadata['namespace'] ?? '', metadata['name'] ?? '']));
  metadata['creationTimestamp'] ??= CREATED_AT;
  if (isStored) {
    metadata['resourceVersion'] ??= '1';
  } else {
    for (const key of ['deletionTimestamp', 'deletionGracePeriodSeconds', 'resourceVersion']) delete metadata[key];
  }
}

export function dropRepeatedOwners(object: JsonObject): void {
  const metadata = metadataOf(object);
  const owners = metadata['ownerReferences'];
  if (Array.isArray(owners))
    metadata['ownerReferences'] = [...new Map(owners.map((owner) => [stringifyJson(owner), owner])).values()];
}

export function inheritIdentity(object: JsonObject, old: JsonObject): void {
  const metadata = metadataOf(object);
  for (const key of ['name', ...KEPT_ON_UPDATE]) {
    const value = ownValue(old['metadata'], key);
    if (value !== undefined && (key !== 'name' || metadata[key] === undefined)) metadata[key] = value;
  }
}

export function hasGeneration(builtinType: string | undefined, kubernetes: KubernetesVersion): boolean {
  if (builtinType === 'Pod') return isAtLeast(kubernetes, '1.33');
  if (builtinType?.startsWith('HorizontalPodAutoscaler')) return isAtLeast(kubernetes, '1.37');
  return builtinType === undefined || WITH_GENERATION.has(builtinType);
}

/** The generation counts changes outside the metadata, and for a Deployment those to its annotations too. */
export function nextGeneration(object: JsonObject, old: JsonObject, builtinType: string | undefined): number {
  const content = ({ metadata, ...rest }: JsonObject): unknown[] => [
    rest,
    builtinType === 'Deployment' && ownValue(metadata, 'annotations'),
  ];
  return (
    Number(ownValue(old['metadata'], 'generation') ?? 1) + Number(!isDeepStrictEqual(content(object), content(old)))
  );
}

function uidOf(identity: string): string {
  const digits = createHash('sha256').update(identity).digest('hex');
  return digits.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
