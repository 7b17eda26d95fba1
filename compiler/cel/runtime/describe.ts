import { doubleLiteral, quoteBytes, quoteString } from '../syntax/literals.js';
import { isMap, mapEntries } from './maps.js';
import { formatDouble } from './text.js';
import { Boxed, CelError, isDouble, isList, numberOf, typeOf, Uint, type CelResult, type CelValue } from './value.js';

/** A value on one line, as CEL that gives it. */
export function describeValue(value: CelResult): string {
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

/** A value as the server's error messages show it. */
export function goText(value: CelValue): string {
  if (typeof value === 'string') return value;
  if (value instanceof Uint) return String(value.value);
  return isDouble(value) ? formatDouble(numberOf(value)) : describeValue(value);
}

/** The name of the Go type that holds a value on the server, which some of its messages give. */
export function goTypeName(value: CelValue): string {
  const { kind, name } = typeOf(value);
  if (kind === 'list' || kind === 'map') return kind === 'list' ? '*types.baseList' : '*types.baseMap';
  if (kind === 'type' || name === 'optional_type') return kind === 'type' ? '*types.Type' : '*types.Optional';
  if (kind === 'opaque' || kind === 'object') return `cel.${name.split('.').at(-1)}`;
  return `types.${kind[0]!.toUpperCase()}${kind.slice(1)}`;
}
