/** Values as cel-js holds them: an int is a `bigint`, a double is a `number`, and a map is a `Map`. */
import { WholeDouble, type Json } from '#base';

export function toCelJs(value: Json): unknown {
  if (value instanceof WholeDouble) return value.value;
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toCelJs);
  return new Map(Object.entries(value).map(([key, member]) => [key, toCelJs(member)]));
}

/** The entries of a map. cel-js makes a plain object of a map literal. */
export function entriesOf(value: unknown): [unknown, unknown][] | undefined {
  if (value instanceof Map) return [...(value as Map<unknown, unknown>)];
  const isPlain = typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? Object.entries(value) : undefined;
}
