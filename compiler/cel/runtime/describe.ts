import { doubleLiteral, quoteBytes, quoteString } from '../syntax/literals.js';
import { isMap, mapEntries } from './maps.js';
import { Boxed, CelError, isDouble, isList, numberOf, type Outcome } from './value.js';

/** A value on one line, as CEL that gives it. */
export function describeValue(value: Outcome): string {
  if (value instanceof CelError) return `error: ${value.message}`;
  if (typeof value === 'string') return quoteString(value);
  if (isDouble(value)) return doubleLiteral(numberOf(value));
  if (isList(value)) return `[${value.map(describeValue).join(', ')}]`;
  if (isMap(value))
    return `{${mapEntries(value)
      .map((entry) => entry.map(describeValue).join(': '))
      .join(', ')}}`;
  if (value instanceof Uint8Array) return quoteBytes(value);
  return value instanceof Boxed ? value.describe() : String(value);
}
