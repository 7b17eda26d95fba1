/** Turns an object as a person writes it into the object that validating admission sees. */
import { cloneJson, isJsonObject, ownValue, type Json, type JsonObject } from '#base';
import { DEFAULT_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { builtinShapeNamed, builtinTypeName } from '../builtin.js';
import type { Catalogue, ServedResource } from '../catalogue.js';
import { mismatches, type Mismatch } from '../mismatches.js';
import { shapeOfResource } from '../resource-shape.js';
import { applyDefaults, prepareForStorage } from './builtin.js';
import { withSchemaDefaults } from './custom.js';
import {
  dropRepeatedOwners,
  hasGeneration,
  identify,
  inheritIdentity,
  metadataOf,
  nextGeneration,
} from './metadata.js';
import { toWire } from './wire.js';

const WITH_FIRST_STATUS = ['CustomResourceDefinition', 'Namespace', 'PersistentVolume', 'Pod'];

export interface DefaultingOptions {
  readonly catalogue: Catalogue;
  readonly kubernetes?: KubernetesVersion;
  /** Makes it an UPDATE. This has its own defaults already. */
  readonly oldObject?: JsonObject;
  /** The object exists already, so it keeps the status and the deletion timestamp that a CREATE would drop. */
  readonly stored?: boolean;
  readonly subresource?: string;
}

/** A copy of `object` with the server's defaults. It is a CREATE unless `oldObject` or `stored` is given. */
export function withDefaults(object: JsonObject, options: DefaultingOptions): JsonObject {
  const { catalogue, kubernetes = DEFAULT_KUBERNETES, oldObject: old, stored = false, subresource } = options;
  const served = servedKindOf(object, catalogue);
  const type = served && builtinTypeName(object['apiVersion'] as string, served.kind);

  const decode = (value: JsonObject): JsonObject =>
    type === undefined ? decodeCustom(value, served, kubernetes) : (toWire(value, type, kubernetes) as JsonObject);
  // The server would refuse a value of the wrong type, and the steps for built-in kinds rely on that.
  const isTyped = type !== undefined && [object, old ?? null].every((value) => isWellTyped(value, type));
  const write = { kubernetes, old: old && decode(old), isNew: !old && !stored };

  // Evictions, Bindings, token requests and connect options are acted on, and never stored.
  if (served !== undefined && !served.operations.includes('UPDATE')) {
    const request = decode(object);
    if (isTyped) applyDefaults(request, type, write);
    return decode(request);
  }

  const hasStatus = served !== undefined && catalogue.subresourcesOf(served).some((s) => s.subresource === 'status');
  const dropsStatus = hasStatus && !stored && type !== 'Node';
  const writable = old
    ? updatedParts(object, old, hasStatus, subresource)
    : dropsStatus
      ? withoutStatus(object)
      : object;
  const draft = decode(writable);
  if (served?.scope === 'Cluster') delete metadataOf(draft)['namespace'];
  dropRepeatedOwners(draft);
  if (old) inheritIdentity(draft, old);
  else identify(draft, stored);

  if (isTyped) applyDefaults(draft, type, write);
  if (isTyped && subresource === undefined) prepareForStorage(draft, type, write);
  if (isTyped && (stored || old)) applyDefaults(draft, type, write); // As it is read back from storage.
  // The status is emptied after defaulting. Only a few kinds are then given a first one.
  const losesStatus = dropsStatus && !old && !WITH_FIRST_STATUS.includes(type ?? '');
  const result = decode(losesStatus ? withoutStatus(draft) : draft);
  if (losesStatus && type === undefined) delete result['status'];

  if (hasGeneration(type, kubernetes)) {
    const metadata = metadataOf(result);
    if (old === undefined) metadata['generation'] = (stored && metadata['generation']) || 1;
    else metadata['generation'] = nextGeneration(subresource === 'status' ? old : result, old, type);
  }
  return result;
}

/** The fields of `object` that its kind does not have, or has with another type. */
export function schemaMismatches(object: JsonObject, catalogue: Catalogue): Mismatch[] {
  const served = servedKindOf(object, catalogue);
  const shape = served && shapeOfResource(served);
  return shape ? mismatches(object, shape) : [];
}

function isWellTyped(value: Json, type: string): boolean {
  return mismatches(value, builtinShapeNamed(type)!).every(({ problem }) => problem !== 'type');
}

function servedKindOf({ apiVersion, kind }: JsonObject, catalogue: Catalogue): ServedResource | undefined {
  return typeof apiVersion === 'string' && typeof kind === 'string' ? catalogue.byKind(apiVersion, kind) : undefined;
}

function decodeCustom(
  object: JsonObject,
  served: ServedResource | undefined,
  kubernetes: KubernetesVersion,
): JsonObject {
  const result = served?.schema ? withSchemaDefaults(object, served.schema as Json) : cloneJson(object);
  return { ...result, metadata: toWire(metadataOf(result), 'ObjectMeta', kubernetes) };
}

function withoutStatus(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => key !== 'status'));
}

/** An update changes only the part of the object that its subresource, or the lack of one, stands for. */
function updatedParts(object: JsonObject, old: JsonObject, hasStatus: boolean, subresource?: string): JsonObject {
  const withStatusOf = (source: JsonObject, rest: JsonObject): JsonObject => ({
    ...withoutStatus(rest),
    ...(source['status'] !== undefined && { status: source['status'] }),
  });
  if (subresource === 'status') {
    const isBuiltin = builtinTypeName(object['apiVersion'] as string, object['kind'] as string) !== undefined;
    return withStatusOf(object, isBuiltin ? { ...object, spec: old['spec'] ?? null } : old);
  }
  if (subresource === 'ephemeralcontainers' && isJsonObject(old['spec'])) {
    return {
      ...old,
      spec: { ...old['spec'], ephemeralContainers: ownValue(object['spec'], 'ephemeralContainers') ?? null },
    };
  }
  return hasStatus && subresource === undefined ? withStatusOf(old, object) : object;
}
