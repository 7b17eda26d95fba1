/** Whether a patched object of a built-in kind can be read into its Go type again. */
import {
  describePath,
  isJsonObject,
  ownValue,
  setOwn,
  WholeDouble,
  type Json,
  type JsonObject,
  type Path,
} from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { Quantity, ValueError } from '#k8s/values';
import { builtinStruct, existsIn, type BuiltinType } from '#k8s/schema';

export class GoTypeError extends Error {}

/**
 * After a JSON Patch the server decodes JSON text, strictly. After an ApplyConfiguration it converts Go values, and there
 * a whole double will do for an int, and an int that is too large wraps around.
 */
export type GoDecoding = 'json' | 'values';

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:\d\d)$/;

/**
 * `object` with its numbers as Go holds them. Throws a `GoTypeError`.
 * What it shares with `before` is known to be right, and is not looked at.
 */
export function asGoType(
  object: JsonObject,
  before: JsonObject,
  type: string,
  decoding: GoDecoding,
  kubernetes: KubernetesVersion,
): JsonObject {
  const reader = new GoReader(decoding, kubernetes);
  const result = reader.read(object, before, type, [], '') as JsonObject;
  if (reader.unknown.length === 0) return result;
  const fields = reader.unknown.map((path) => `unknown field ${JSON.stringify(path)}`);
  throw new GoTypeError(`strict decoding error: ${fields.sort().join(', ')}`);
}

class GoReader {
  readonly unknown: string[] = [];

  constructor(
    private readonly decoding: GoDecoding,
    private readonly kubernetes: KubernetesVersion,
  ) {}

  /** `owner` is the struct that has the field. */
  read(value: Json, before: Json | undefined, type: BuiltinType, path: Path, owner: string): Json {
    if (value === null || value === before) return value;
    const wrongType = (name: string): GoTypeError =>
      new GoTypeError(
        this.decoding === 'json'
          ? `json: cannot unmarshal ${jsonTypeOf(value)} into Go struct field ${owner}.${describePath(path)} of type ${name}`
          : `cannot convert ${jsonTypeOf(value)} to ${name} in ${describePath(path)}`,
      );
    if (typeof type !== 'string' && 'list' in type) {
      if (!Array.isArray(value)) throw wrongType('list');
      const old = Array.isArray(before) ? before : [];
      return value.map((item, index) => this.read(item, old[index], type.list, [...path, index], owner));
    }
    const name = typeof type === 'string' ? type : 'enum' in type ? 'string' : 'map';
    const struct = builtinStruct(name);
    if (struct === undefined && name !== 'map') return this.scalar(value, name) ?? raise(wrongType(name));

    if (!isJsonObject(value)) throw wrongType(name);
    const ofMap = typeof type !== 'string' && 'map' in type ? type.map : undefined;
    let result = value;
    for (const key of Object.keys(value)) {
      const field = struct && Object.hasOwn(struct, key) ? struct[key] : undefined;
      const inner = ofMap ?? (field && existsIn(field, this.kubernetes) ? field.type : undefined);
      const [member, old] = [value[key]!, ownValue(before, key)];
      if (inner === undefined) this.noteUnknown([...path, key]);
      if (inner === undefined || member === old) continue;
      const read = this.read(member, old, inner, [...path, key], struct ? name : owner);
      if (read !== member) setOwn(result === value ? (result = { ...value }) : result, key, read);
    }
    return result;
  }

  private noteUnknown(path: Path): void {
    const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
    this.unknown.push(steps.join('').slice(1));
  }

  /** Undefined if the value has the wrong JSON type. */
  private scalar(value: Json, type: string): Json | undefined {
    const text = typeof value === 'string' ? value : undefined;
    switch (type) {
      case 'string':
        return text;
      case 'boolean':
        return typeof value === 'boolean' ? value : undefined;
      case 'number':
        return jsonTypeOf(value) === 'number' ? value : undefined;
      case 'int32':
      case 'int64':
        return integerOf(value, type === 'int32' ? 32 : 64, this.decoding === 'values');
      case 'intOrString':
        return text ?? integerOf(value, 32, false);
      case 'quantity':
        return checkedQuantity(value);
      case 'time':
        if (text === undefined || (RFC_3339.test(text) && !Number.isNaN(Date.parse(text)))) return text;
        throw new GoTypeError(timeFault(text));
      case 'bytes':
        return text === undefined ? undefined : checkedBase64(text);
      default:
        return value;
    }
  }
}

function raise(error: Error): never {
  throw error;
}

function jsonTypeOf(value: Json): string {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  return Array.isArray(value) ? 'array' : isJsonObject(value) ? 'object' : 'number';
}

function integerOf(value: Json, bits: number, wraps: boolean): Json | undefined {
  const number = value instanceof WholeDouble ? value.value : value;
  if (typeof number !== 'bigint' && !Number.isInteger(number)) return undefined;
  const exact = BigInt(number as number | bigint);
  const held = BigInt.asIntN(bits, exact);
  if (held !== exact && !wraps) return undefined;
  return Number.isSafeInteger(Number(held)) ? Number(held) : held;
}

function checkedQuantity(value: Json): Json {
  if (jsonTypeOf(value) === 'number') return value;
  try {
    Quantity.parse(typeof value === 'string' ? value.trim() : '');
    return value;
  } catch (error) {
    throw error instanceof ValueError ? new GoTypeError(error.message) : error;
  }
}

/** Go names the first part of its layout that the text does not follow. */
function timeFault(text: string): string {
  const parts = [
    ['2006', /^\d{4}/],
    ['-', /^-/],
    ['01', /^\d\d/],
    ['-', /^-/],
    ['02', /^\d\d/],
    ['T', /^T/],
    ['15', /^\d\d?/],
    [':', /^:/],
    ['04', /^\d\d/],
    [':', /^:/],
    ['05', /^\d\d(?:\.\d+)?/],
    ['Z07:00', /^(?:Z|[+-]\d\d:\d\d)/],
  ] as const;
  let rest = text;
  for (const [layout, pattern] of parts) {
    if (!pattern.test(rest)) {
      return `parsing time ${JSON.stringify(text)} as "2006-01-02T15:04:05Z07:00": cannot parse ${JSON.stringify(rest)} as "${layout}"`;
    }
    rest = rest.replace(pattern, '');
  }
  return `parsing time ${JSON.stringify(text)}: ${rest ? `extra text: ${JSON.stringify(rest)}` : 'out of range'}`;
}

/** The bytes are written again afterwards, so line breaks and spare bits are lost. */
function checkedBase64(text: string): string {
  const digits = text.replace(/[\r\n]/g, '');
  const stray = digits.replace(/={1,2}$/, '').search(/[^A-Za-z0-9+/]/);
  if (stray < 0 && digits.length % 4 === 0) return Buffer.from(digits, 'base64').toString('base64');
  throw new GoTypeError(`illegal base64 data at input byte ${stray < 0 ? digits.length - (digits.length % 4) : stray}`);
}
