/** What a trip through the server's Go structs does to a built-in kind's JSON. */
import { BoundedCache, isJsonObject, WholeDouble, type Json, type JsonObject } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { Quantity, ValueError } from '#k8s/values';
import { builtinStruct, existsIn, isNullWhenEmpty, type BuiltinField, type BuiltinType } from '../builtin-data.js';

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
export function toWire(value: Json, type: BuiltinType, kubernetes: KubernetesVersion): Json {
  const member = (item: Json, of: BuiltinType): Json => toWire(item ?? zeroOf(of), of, kubernetes);
  if (typeof type !== 'string') {
    if ('list' in type) return Array.isArray(value) ? value.map((item) => member(item, type.list)) : value;
    if ('enum' in type || !isJsonObject(value)) return value;
    const convert = (item: Json): Json => (item === null && type.nullable ? null : member(item, type.map));
    const values = type.map === 'quantity' ? (item: Json) => canonicalQuantity(item ?? 0, true) : convert;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, values(item)]));
  }
  if (type === 'quantity') return canonicalQuantity(value, false);
  if (type === 'bytes' && typeof value === 'string') return value.replace(/[\r\n]/g, ''); // Base64 may come in lines.
  if (type === 'time' && typeof value === 'string') return inUtc(value);
  const fields = isJsonObject(value) && wireFieldsOf(type, kubernetes);
  if (!fields) return value;

  const result: JsonObject = {};
  for (const { name, field, isKept } of fields) {
    const given = value[name] ?? null;
    const written = given === null && !isKept ? undefined : fieldToWire(given, field, isKept, kubernetes);
    if (written !== undefined) result[name] = written;
  }
  return result;
}

interface WireField {
  readonly name: string;
  readonly field: BuiltinField;
  /** Whether the release sends the key even when the value is empty. */
  readonly isKept: boolean;
}

/** A mutation sends its object through here after each step, so each struct is looked up once for a release. */
const wireFields: Partial<Record<KubernetesVersion, Map<string, readonly WireField[] | undefined>>> = {};

function wireFieldsOf(type: string, kubernetes: KubernetesVersion): readonly WireField[] | undefined {
  const known = (wireFields[kubernetes] ??= new Map<string, readonly WireField[] | undefined>());
  if (!known.has(type)) {
    const struct = builtinStruct(type);
    const isKept = (field: BuiltinField): boolean =>
      existsIn(field, kubernetes) && (field.kept === true || field.kept?.includes(kubernetes) === true);
    known.set(type, struct && Object.entries(struct).map(([name, field]) => ({ name, field, isKept: isKept(field) })));
  }
  return known.get(type);
}

function fieldToWire(
  given: Json,
  field: BuiltinField,
  isKept: boolean,
  kubernetes: KubernetesVersion,
): Json | undefined {
  if (given === null && isNullWhenEmpty(field)) return null;
  const value = toWire(given ?? zeroOf(field.type), field.type, kubernetes);
  return isKept || field.pointer || !isEmpty(value) ? value : undefined;
}

function zeroOf(type: BuiltinType): Json {
  if (typeof type !== 'string') return 'enum' in type ? '' : null;
  return ZEROS[type] ?? (builtinStruct(type) ? {} : type === 'any' ? null : '');
}

function isEmpty(value: Json): boolean {
  return !value || ((Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0);
}

/** `2025-01-01T02:00:00+02:00` comes back as `2025-01-01T00:00:00Z`. */
function inUtc(time: string): string {
  const [, seconds, fraction = '', offset] = /^(.{19})(\.\d+)?([+-]\d\d:\d\d)$/.exec(time) ?? [];
  const instant = new Date(`${seconds}${offset}`);
  return Number.isNaN(instant.getTime()) ? time : `${instant.toISOString().slice(0, 19)}${fraction}Z`;
}

const quantities = new BoundedCache<Json>();

/** In a list of resources the server also rounds up to whole thousandths. */
function canonicalQuantity(value: Json, toMilli: boolean): Json {
  if (typeof value !== 'string') return respelt(value, toMilli);
  return quantities.get(toMilli ? `m${value}` : ` ${value}`, () => respelt(value, toMilli));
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
