/** What a trip through the server's Go structs does to a built-in kind's JSON. */
import { BoundedCache, isJsonObject, setOwn, WholeDouble, type Json, type JsonObject } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { Quantity, ValueError } from '#k8s/values';
import {
  builtinStruct,
  existsIn,
  isNullWhenEmpty,
  type BuiltinField,
  type BuiltinStruct,
  type BuiltinType,
} from '../builtin-data.js';

const ZEROS: Readonly<Record<string, Json>> = {
  boolean: false,
  int32: 0,
  int64: 0,
  intOrString: 0,
  number: 0,
  quantity: '0',
};

/**
 * A copy of `value` without unknown fields, and with each empty field omitted, null or zero as Go would write it.
 * A part of the wrong type is left as it is.
 */
export function toWire(value: Json, type: string, kubernetes: KubernetesVersion): Json {
  return writerOf(type, kubernetes)(value);
}

/** A mutation sends its object through here after each step, so what a type needs is worked out once for a release. */
type Writer = (value: Json) => Json;

const writers: Partial<Record<KubernetesVersion, Map<BuiltinType, Writer>>> = {};

function writerOf(type: BuiltinType, kubernetes: KubernetesVersion): Writer {
  const known = (writers[kubernetes] ??= new Map<BuiltinType, Writer>());
  if (!known.has(type)) known.set(type, makeWriter(type, kubernetes));
  return known.get(type)!;
}

const unchanged: Writer = (value) => value;

function makeWriter(type: BuiltinType, kubernetes: KubernetesVersion): Writer {
  if (typeof type === 'string') {
    if (type === 'quantity') return (value) => canonicalQuantity(value, false);
    // Base64 may come in lines.
    if (type === 'bytes') return (value) => (typeof value === 'string' ? value.replace(/[\r\n]/g, '') : value);
    if (type === 'time') return (value) => (typeof value === 'string' ? inUtc(value) : value);
    const struct = builtinStruct(type);
    return struct ? structWriter(struct, kubernetes) : unchanged;
  }
  if ('enum' in type) return unchanged;
  const inner = 'list' in type ? type.list : type.map;
  const write = writerOf(inner, kubernetes);
  const member: Writer = (item) => write(item ?? zeroOf(inner));
  if ('list' in type) return (value) => (Array.isArray(value) ? value.map(member) : value);
  if (inner === 'quantity') return mapWriter((item) => canonicalQuantity(item ?? 0, true));
  return mapWriter(type.nullable ? (item) => (item === null ? null : member(item)) : member);
}

function mapWriter(member: Writer): Writer {
  return (value) => {
    if (!isJsonObject(value)) return value;
    const result: JsonObject = {};
    for (const key in value) setOwn(result, key, member(value[key]!));
    return result;
  };
}

interface WireField {
  readonly name: string;
  readonly position: number;
  readonly declared: BuiltinField;
  /** Whether the release sends the key even when the value is empty. */
  readonly isKept: boolean;
  /** Made on first use, since structs refer to themselves. */
  write: Writer | undefined;
}

function structWriter(struct: BuiltinStruct, kubernetes: KubernetesVersion): Writer {
  const fields = Object.entries(struct).map(([name, declared], position): WireField => {
    const { kept } = declared;
    const isKept = existsIn(declared, kubernetes) && (kept === true || kept?.includes(kubernetes) === true);
    return { name, position, declared, isKept, write: undefined };
  });
  const kept = fields.filter(({ isKept }) => isKept);
  const optional = new Map(fields.filter(({ isKept }) => !isKept).map((field) => [field.name, field]));

  return (value) => {
    if (!isJsonObject(value)) return value;
    // An object has few of its struct's fields, so it is quicker to go by its keys and then put those in order.
    const present = kept.slice();
    for (const name in value) {
      const field = optional.get(name);
      if (field !== undefined) insertInOrder(present, field);
    }
    const result: JsonObject = {};
    for (let i = 0; i < present.length; i++) {
      const field = present[i]!;
      const written = fieldToWire(value[field.name] ?? null, field, kubernetes);
      if (written !== undefined) result[field.name] = written;
    }
    return result;
  };
}

function insertInOrder(fields: WireField[], field: WireField): void {
  let at = fields.length;
  for (; at > 0 && fields[at - 1]!.position > field.position; at--) fields[at] = fields[at - 1]!;
  fields[at] = field;
}

/** Undefined where the field is left out. */
function fieldToWire(given: Json, field: WireField, kubernetes: KubernetesVersion): Json | undefined {
  const { declared, isKept } = field;
  if (given === null && !isKept) return undefined;
  if (given === null && isNullWhenEmpty(declared)) return null;
  const value = (field.write ??= writerOf(declared.type, kubernetes))(given ?? zeroOf(declared.type));
  return isKept || !isEmpty(value) || declared.pointer ? value : undefined;
}

function zeroOf(type: BuiltinType): Json {
  if (typeof type !== 'string') return 'enum' in type ? '' : null;
  return ZEROS[type] ?? (builtinStruct(type) ? {} : type === 'any' ? null : '');
}

function isEmpty(value: Json): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isJsonObject(value) ? Object.keys(value).length === 0 : !value;
}

/** `2025-01-01T02:00:00+02:00` comes back as `2025-01-01T00:00:00Z`. */
function inUtc(time: string): string {
  if (time.endsWith('Z')) return time;
  const [, seconds, fraction = '', offset] = /^(.{19})(\.\d+)?([+-]\d\d:\d\d)$/.exec(time) ?? [];
  const instant = new Date(`${seconds}${offset}`);
  return Number.isNaN(instant.getTime()) ? time : `${instant.toISOString().slice(0, 19)}${fraction}Z`;
}

const [quantities, roundedQuantities] = [new BoundedCache<Json>(), new BoundedCache<Json>()];

/** In a list of resources the server also rounds up to whole thousandths. */
function canonicalQuantity(value: Json, toMilli: boolean): Json {
  if (typeof value !== 'string') return respelt(value, toMilli);
  return (toMilli ? roundedQuantities : quantities).get(value, () => respelt(value, toMilli));
}

function respelt(value: Json, toMilli: boolean): Json {
  const written = value instanceof WholeDouble ? value.value : value;
  if (typeof written === 'object' || typeof written === 'boolean') return value;
  try {
    const quantity = Quantity.parse(String(written).trim());
    const excess = 10n ** BigInt(toMilli ? Math.min(6, Math.max(0, -3 - quantity.scale)) : 0);
    if (quantity.units % excess === 0n) return quantity.canonical();
    return Quantity.parse(`${quantity.units / excess + BigInt(quantity.sign())}m`).canonical();
  } catch (error) {
    if (error instanceof ValueError) return value;
    throw error;
  }
}
