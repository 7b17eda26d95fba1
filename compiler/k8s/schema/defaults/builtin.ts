import { isJsonObject, type Json, type JsonObject } from '#base';
import { builtinStruct, type BuiltinField, type BuiltinStruct, type BuiltinType } from '../builtin-data.js';
import { configurationDefaults, configurationRegistries } from './configuration.js';
import type { Steps, Write } from './draft.js';
import { infrastructureDefaults, infrastructureRegistries } from './infrastructure.js';
import { networkDefaults, networkRegistries } from './network.js';
import { admitPod } from './pod-admission.js';
import { preparePod } from './pod-registry.js';
import { podDefaults } from './pods.js';
import { storageDefaults, storageRegistries } from './storage.js';
import { workloadDefaults, workloadRegistries } from './workloads.js';

/** Applied as an object is decoded, wherever in it the type occurs. */
const DEFAULTS: Steps = {
  ...podDefaults,
  ...workloadDefaults,
  ...networkDefaults,
  ...configurationDefaults,
  ...storageDefaults,
  ...infrastructureDefaults,
};

/** Applied afterwards, to a whole object that is about to be stored. */
const REGISTRIES: Steps = {
  Pod(pod, write) {
    admitPod(pod);
    preparePod(pod, write);
  },
  ...workloadRegistries,
  ...networkRegistries,
  ...configurationRegistries,
  ...storageRegistries,
  ...infrastructureRegistries,
};

const fieldLists = new WeakMap<BuiltinStruct, readonly (readonly [string, BuiltinField])[]>();

/** Fills in the defaults of a well-typed value in wire form, each parent's before its children's. */
export function applyDefaults(value: Json | undefined, type: BuiltinType, write: Write<JsonObject>): void {
  if (typeof type !== 'string') {
    if ('list' in type && Array.isArray(value)) for (const item of value) applyDefaults(item, type.list, write);
    return;
  }
  const struct = builtinStruct(type);
  if (struct === undefined || !isJsonObject(value)) return;
  DEFAULTS[type]?.(value as never, write as Write<never>);
  if (!fieldLists.has(struct)) fieldLists.set(struct, Object.entries(struct));
  for (const [name, field] of fieldLists.get(struct)!) {
    if (field.default !== undefined) value[name] ??= field.default;
    if (typeof value[name] === 'object') applyDefaults(value[name], field.type, write);
  }
}

export function prepareForStorage(object: JsonObject, type: string, write: Write<JsonObject>): void {
  REGISTRIES[type]?.(object as never, write as Write<never>);
}
