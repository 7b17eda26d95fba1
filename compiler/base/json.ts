/**
 * JSON as the API server holds it. CEL tells `1` from `1.0` and keeps 64-bit integers exact, and a JavaScript number
 * does neither, so those two rare cases have forms of their own. All else is what `JSON.parse` returns.
 *
 * - int: a `number` that is a safe integer, or a `bigint` outside that range
 * - double: a `number` with a fraction (or not finite), or a `WholeDouble`
 *
 * Keys such as `__proto__` are data: read with `ownValue`, write with `setOwn`.
 */
export type Json = null | boolean | number | bigint | string | WholeDouble | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** A double with no fraction, such as `1.0` or `1e30`. */
export class WholeDouble {
  constructor(readonly value: number) {}
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof WholeDouble);
}

/** What `value` holds under `key`, if it is an object that has the key. */
export function ownValue(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__') {
    Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  } else {
    object[key] = value;
  }
}

export function cloneJson<T extends Json>(value: T): T {
  if (Array.isArray(value)) return value.map(cloneJson) as T;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, cloneJson(member)])) as T;
}

export function isDeeperThan(value: Json | undefined, levels: number): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(member, levels - 1));
}
