/** The conversions between scalars, `dyn` and `type`, and the names of the standard types. */
import { isUtf8 } from 'node:buffer';
import { celOnly, type Declared } from '../declare.js';
import type { Implementation, CelLibrary, Overload } from '../library.js';
import { formatDouble } from '../runtime/text.js';
import { ANY_LIST, ANY_MAP, CelError, checkedInt, double, int, INTEGER_OVERFLOW } from '../runtime/value.js';
import { MAX_INT, MAX_UINT, MIN_INT, numberOf, typeOf, TypeValue, Uint } from '../runtime/value.js';
import type { Double, Int, CelResult, CelValue } from '../runtime/value.js';
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, NULL, STRING, TIMESTAMP, typeType, UINT } from '../types.js';
import type { CelType } from '../types.js';
import { UINT_OVERFLOW } from './arithmetic.js';
import { parseDouble } from './parse-double.js';
import { A, idOf, overload } from './signatures.js';
import { readingCost } from './strings.js';

const same = (value: CelValue): CelValue => value;
const unreadableAs = ({ name }: CelType): CelError => new CelError(`type conversion error from 'string' to '${name}'`);

const RESULTS = { bool: BOOL, bytes: BYTES, double: DOUBLE, int: INT, string: STRING, uint: UINT };

type Source = readonly [from: CelType, run: Implementation, cost?: Overload['cost']];

function conversion(
  name: keyof typeof RESULTS,
  fails: 'never' | 'sometimes',
  ...sources: Source[]
): Declared<typeof name> {
  const to = RESULTS[name];
  const overloads = sources.map(([from, run, cost]) =>
    overload(`${idOf(from)}_to_${idOf(to)}`, [from], to, { run, cost }),
  );
  return celOnly(name, fails, ...overloads);
}

function parseBool(text: string): CelResult {
  if (/^(?:1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(?:0|f|F|false|False|FALSE)$/.test(text) ? false : unreadableAs(BOOL);
}

/** The length is checked first, so that a megabyte of digits is not converted only to be refused. */
function parseWhole(text: string, pattern: RegExp, least: bigint, most: bigint): bigint | undefined {
  if (!pattern.test(text) || text.replace(/^[+-]?0*/, '').length > 20) return undefined;
  const value = BigInt(text);
  return value >= least && value <= most ? value : undefined;
}

function parseInt64(text: string): CelResult {
  const value = parseWhole(text, /^[+-]?\d+$/, MIN_INT, MAX_INT);
  return value === undefined ? unreadableAs(INT) : int(value);
}

function parseUint64(text: string): CelResult {
  const value = parseWhole(text, /^\d+$/, 0n, MAX_UINT);
  return value === undefined ? unreadableAs(UINT) : new Uint(value);
}

function doubleToInt(value: Double): CelResult {
  const number = numberOf(value);
  return Math.abs(number) < 2 ** 63 ? int(BigInt(Math.trunc(number))) : INTEGER_OVERFLOW;
}

function doubleToUint(value: Double): CelResult {
  const number = numberOf(value);
  return number >= 0 && number < 2 ** 64 ? new Uint(BigInt(Math.trunc(number))) : UINT_OVERFLOW;
}

function stringToDouble(text: string): CelResult {
  const value = parseDouble(text);
  return value === undefined ? unreadableAs(DOUBLE) : double(value);
}

function bytesToString(bytes: Uint8Array): CelResult {
  if (!isUtf8(bytes)) return new CelError('invalid UTF-8 in bytes, cannot convert to string');
  return Buffer.from(bytes).toString();
}

const toDouble = (value: Int | Uint): Double => double(numberOf(value));

export const CONVERSIONS = {
  types: [BOOL, BYTES, DOUBLE, DURATION, INT, ANY_LIST, ANY_MAP, NULL, STRING, TIMESTAMP, typeType(), UINT],
  functions: [
    conversion('bool', 'sometimes', [BOOL, same], [STRING, parseBool]),
    conversion(
      'bytes',
      'never',
      [BYTES, same],
      [STRING, (text: string) => new TextEncoder().encode(text), readingCost],
    ),
    conversion('double', 'sometimes', [DOUBLE, same], [INT, toDouble], [STRING, stringToDouble], [UINT, toDouble]),
    conversion(
      'int',
      'sometimes',
      [INT, same],
      [DOUBLE, doubleToInt],
      [STRING, parseInt64],
      [UINT, ({ value }: Uint) => checkedInt(value)],
    ),
    conversion('string', 'sometimes', [BYTES, bytesToString, readingCost]),
    conversion(
      'string',
      'never',
      [STRING, same],
      [BOOL, String],
      [DOUBLE, (value: Double) => formatDouble(numberOf(value))],
      [INT, String],
      [UINT, ({ value }: Uint) => String(value)],
    ),
    conversion(
      'uint',
      'sometimes',
      [UINT, same],
      [DOUBLE, doubleToUint],
      [INT, (value: Int) => (value < 0 ? UINT_OVERFLOW : new Uint(BigInt(value)))],
      [STRING, parseUint64],
    ),
    { ...celOnly('dyn', 'never', overload('to_dyn', [A], DYN)), run: same },
    {
      ...celOnly('type', 'never', overload('type', [A], typeType(A))),
      run: (value: CelValue) => new TypeValue(typeOf(value).name),
    },
  ],
} satisfies CelLibrary;
