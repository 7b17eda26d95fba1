/** Maps in both their forms: a plain object where all keys are strings, and a `MixedMap` otherwise. */
import { setOwn } from '#base';
import { describeValue } from './describe.js';
import { equals } from './equality.js';
import { ANY_MAP, Boxed, isDouble, isInt, isStringMap, numberOf, Panic, typeOf, Uint } from './value.js';
import type { StringMap, CelValue } from './value.js';

export type MapValue = StringMap | MixedMap;
export type MapEntry = readonly [key: CelValue, value: CelValue];

export class MixedMap extends Boxed {
  readonly type = ANY_MAP;
  readonly #entries = new Map<unknown, MapEntry>();

  constructor(entries: Iterable<MapEntry>) {
    super();
    for (const [key, value] of entries) this.put(key, value);
  }

  /** Only for use while the map is being built. An undefined value removes the key. */
  put(key: CelValue, value: CelValue | undefined): void {
    requireHashable(key);
    if (value === undefined) this.#entries.delete(identityOf(key));
    else this.#entries.set(identityOf(key), [key, value]);
  }

  get size(): number {
    return this.#entries.size;
  }

  entries(): MapEntry[] {
    return [...this.#entries.values()];
  }

  /** A number also finds the int or uint key that it equals. */
  get(key: CelValue): CelValue | undefined {
    const exact = this.#entries.get(identityOf(key));
    const whole = exact === undefined ? wholeNumberOf(key) : undefined;
    if (whole === undefined) return exact?.[1];
    return (this.#entries.get(`int ${whole}`) ?? this.#entries.get(`uint ${whole}`))?.[1];
  }

  equals(other: CelValue): boolean {
    return equals(this, other) === true;
  }

  describe(): string {
    return describeValue(this);
  }
}

export function requireHashable(key: CelValue): void {
  if (key instanceof Uint8Array) throw new Panic('internal error: runtime error: hash of unhashable type types.Bytes');
}

/** What tells one key from another. Lists and maps are keys only by identity, as on the server. */
function identityOf(key: CelValue): unknown {
  if (typeof key === 'string') return `string ${key}`;
  if (isInt(key)) return `int ${key}`;
  if (key instanceof Uint) return `uint ${key.value}`;
  if (isDouble(key)) return Number.isNaN(key) ? Symbol() : `double ${numberOf(key)}`;
  return key instanceof Boxed && !isMap(key) ? `${typeOf(key).name} ${key.describe()}` : key;
}

function wholeNumberOf(key: CelValue): bigint | undefined {
  if (key instanceof Uint) return key.value;
  if (isInt(key)) return BigInt(key);
  return isDouble(key) && Number.isInteger(numberOf(key)) ? BigInt(numberOf(key)) : undefined;
}

export function isMap(value: unknown): value is MapValue {
  return isStringMap(value) || value instanceof MixedMap;
}

/** A later entry replaces an earlier one with the same key. */
export function makeMap(entries: readonly MapEntry[]): MapValue {
  if (!entries.every(([key]) => typeof key === 'string')) return new MixedMap(entries);
  const map: Record<string, CelValue> = {};
  for (const [key, value] of entries) setOwn(map, key as string, value);
  return map;
}

export function mapGet(map: MapValue, key: CelValue): CelValue | undefined {
  if (map instanceof MixedMap) return map.get(key);
  return typeof key === 'string' && Object.hasOwn(map, key) ? map[key] : undefined;
}

export function mapKeys(map: MapValue): CelValue[] {
  return map instanceof MixedMap ? map.entries().map(([key]) => key) : Object.keys(map);
}

export function mapEntries(map: MapValue): MapEntry[] {
  return map instanceof MixedMap ? map.entries() : Object.entries(map);
}

export function mapSize(map: MapValue): number {
  return map instanceof MixedMap ? map.size : Object.keys(map).length;
}
