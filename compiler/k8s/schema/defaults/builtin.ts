import { isJsonObject, type Json, type JsonObject } from '#base';
import { builtinStruct, type BuiltinField, type BuiltinType } from '../builtin-data.js';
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

/** Fills in the defaults of a well-typed value in wire form, each parent's before its children's. */
export function applyDefaults(value: Json | undefined, type: string, write: Write<JsonObject>): void {
  const defaults = defaultsOf(type);
  if (defaults) fillIn(value, defaults, write);
}

/** What is done to a struct. */
interface StructDefaults {
  readonly step: Steps[string] | undefined;
  /** Only those with a default of their own, or with one somewhere below. */
  readonly fields: { name: string; fallback: BuiltinField['default']; inner: StructDefaults | undefined }[];
}

const known = new Map<string, StructDefaults | undefined>();

/** Of a struct or a list of structs. Undefined where there is nothing to do. */
function defaultsOf(type: BuiltinType): StructDefaults | undefined {
  if (typeof type !== 'string') return 'list' in type ? defaultsOf(type.list) : undefined;
  const struct = known.has(type) ? undefined : builtinStruct(type);
  if (struct !== undefined) {
    const defaults: StructDefaults = { step: DEFAULTS[type], fields: [] };
    known.set(type, defaults); // Before its fields, which may lead back to it.
    for (const [name, field] of Object.entries(struct)) {
      const inner = defaultsOf(field.type);
      if (inner || field.default !== undefined) defaults.fields.push({ name, fallback: field.default, inner });
    }
    if (!defaults.step && defaults.fields.length === 0) known.set(type, undefined);
  }
  return known.get(type);
}

function fillIn(value: Json | undefined, defaults: StructDefaults, write: Write<JsonObject>): void {
  if (Array.isArray(value)) for (const item of value) fillIn(item, defaults, write);
  if (!isJsonObject(value)) return;
  defaults.step?.(value as never, write as Write<never>);
  for (const { name, fallback, inner } of defaults.fields) {
    if (fallback !== undefined) value[name] ??= fallback;
    const member = inner && value[name];
    if (member) fillIn(member, inner, write);
  }
}

export function prepareForStorage(object: JsonObject, type: string, write: Write<JsonObject>): void {
  REGISTRIES[type]?.(object as never, write as Write<never>);
}
