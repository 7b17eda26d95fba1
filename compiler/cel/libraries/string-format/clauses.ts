/** What each clause of a format string accepts, and writes. */
import { isUtf8 } from 'node:buffer';
import { goQuote, ValueError } from '#k8s/values';
import { isMap, mapEntries, type MapEntry } from '../../runtime/maps.js';
import { compareStrings, formatDouble } from '../../runtime/text.js';
import { isDouble, isInt, isList, numberOf, typeOf, TypeValue, Uint, type CelValue } from '../../runtime/value.js';
import type { CelType } from '../../types.js';
import { DurationValue, TimestampValue } from '../time.js';
import { fixedDigits, fixedPoint, scientific } from './decimals.js';

export interface Clause {
  /** The types that the checker lets through. */
  readonly kinds: readonly CelType['kind'][];
  readonly refusal: string;
  /** Undefined for a value that the clause does not take. */
  readonly write: (value: CelValue, precision: number) => string | undefined;
}

/** Go's formatter gives up on a number in a clause once it has read more than this. */
const LARGEST_PRECISION = 10_000_009;

const SPECIAL_NUMBERS: readonly CelValue[] = ['NaN', 'Infinity', '-Infinity'];

function integer(value: CelValue, radix: number): string | undefined {
  return isInt(value) ? value.toString(radix) : value instanceof Uint ? value.value.toString(radix) : undefined;
}

function hex(value: CelValue): string | undefined {
  return typeof value === 'string' || value instanceof Uint8Array
    ? Buffer.from(value).toString('hex')
    : integer(value, 16);
}

function decimalClause(name: string, write: (value: number, precision: number) => string): Clause {
  return {
    kinds: ['double', 'string'],
    refusal: `${name} clause can only be used on doubles`,
    write: (value, precision) => {
      const number = isDouble(value) ? numberOf(value) : SPECIAL_NUMBERS.includes(value) ? Number(value) : undefined;
      if (number === undefined) return undefined;
      return precision > LARGEST_PRECISION ? '%!(NOVERB)' : write(number, precision);
    },
  };
}

function text(value: CelValue): string | undefined {
  if (typeof value === 'string') return value;
  if (value === null || typeof value === 'boolean') return String(value);
  if (isDouble(value)) return formatDouble(numberOf(value));
  if (isList(value)) return `[${value.map(member).join(', ')}]`;
  if (isMap(value)) return `{${entries(mapEntries(value))}}`;
  if (value instanceof Uint8Array) return decode(value);
  if (value instanceof DurationValue || value instanceof TimestampValue) return value.value.toString();
  return value instanceof TypeValue ? value.name : integer(value, 10);
}

/** Inside a list or a map, a value is written much as CEL. */
function member(value: CelValue): string {
  const written = text(value);
  const { kind, name } = typeOf(value);
  if (written === undefined) throw new ValueError(`no formatting function for ${name}`);
  if (kind === 'string' || kind === 'bytes') return (kind === 'bytes' ? 'b' : '') + goQuote(written);
  if (kind === 'duration' || kind === 'timestamp') return `${kind}("${written}")`;
  if (!isDouble(value)) return written;
  if (!Number.isFinite(numberOf(value))) return `"${written}"`;
  return (written.startsWith('-') ? '-' : '') + fixedDigits(numberOf(value), 6).join('.');
}

function entries(all: readonly MapEntry[]): string {
  const written = all.map(([key, value]) => {
    const { kind, name } = typeOf(key);
    if (['string', 'bool', 'int', 'uint'].includes(kind)) return [member(key), member(value)] as const;
    throw new ValueError(`no formatting function for map key of type ${name}`);
  });
  return written
    .sort(([left], [right]) => compareStrings(left, right))
    .map((entry) => entry.join(':'))
    .join(', ');
}

function decode(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return Buffer.from(bytes).toString();
  throw new ValueError('could not convert argument "invalid UTF-8 in bytes, cannot convert to string" to string');
}

const HEX: Clause = {
  kinds: ['int', 'uint', 'string', 'bytes'],
  refusal: 'only integers, byte buffers, and strings can be formatted as hex',
  write: hex,
};

export const CLAUSES: Readonly<Record<string, Clause>> = {
  s: {
    kinds: ['list', 'map', 'int', 'uint', 'double', 'bool', 'string', 'timestamp', 'bytes', 'duration', 'type', 'null'],
    refusal:
      'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
    write: text,
  },
  d: {
    kinds: ['int', 'uint'],
    refusal: 'decimal clause can only be used on integers',
    write: (value) => integer(value, 10),
  },
  o: {
    kinds: ['int', 'uint'],
    refusal: 'octal clause can only be used on integers',
    write: (value) => integer(value, 8),
  },
  b: {
    kinds: ['int', 'uint', 'bool'],
    refusal: 'only integers and bools can be formatted as binary',
    write: (value) => integer(typeof value === 'boolean' ? Number(value) : value, 2),
  },
  x: HEX,
  X: { ...HEX, write: (value) => hex(value)?.toUpperCase() },
  f: decimalClause('fixed-point', fixedPoint),
  e: decimalClause('scientific', scientific),
};

/** Up to Kubernetes 1.32 the multiplication sign has narrow spaces around it. */
export const EARLIER_CLAUSES: typeof CLAUSES = {
  ...CLAUSES,
  e: decimalClause('scientific', (value, width) => scientific(value, width, '\u202f×\u202f')),
};
