/** `+ - * / %` and negation. Operands never change type, and whole numbers fail where they would overflow 64 bits. */
import { celOnly, type Declared } from '../declare.js';
import type { CelLibrary, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { Boxed, CelError, checkedInt, double, INTEGER_OVERFLOW, isDouble, isInt, isList } from '../runtime/value.js';
import { MAX_UINT, MIN_INT, numberOf, Uint, type CelList, type CelResult, type CelValue } from '../runtime/value.js';
import { BYTES, DOUBLE, INT, listOf, STRING, UINT, type CelType } from '../types.js';
import { A, idOf, overload, unsupported } from './signatures.js';

/** The server joins lists without copying, at a cost of 1, so its cost limit does not bound their length. */
const LONGEST_LIST = 10_000_000;

export const UINT_OVERFLOW = new CelError('unsigned integer overflow');

interface Operation {
  readonly whole: (a: bigint, b: bigint) => bigint | CelError;
  readonly fractional?: (a: number, b: number) => number;
}

function calculate({ whole, fractional }: Operation, a: CelValue, b: CelValue): CelResult | undefined {
  if (isInt(a) && isInt(b)) {
    const result = whole(BigInt(a), BigInt(b));
    return result instanceof CelError ? result : checkedInt(result);
  }
  if (a instanceof Uint && b instanceof Uint) {
    const result = whole(a.value, b.value);
    return result instanceof CelError ? result : result < 0n || result > MAX_UINT ? UINT_OVERFLOW : new Uint(result);
  }
  return fractional && isDouble(a) && isDouble(b) ? double(fractional(numberOf(a), numberOf(b))) : undefined;
}

function alike(verb: string, types: CelType[], more?: Partial<Overload>): Overload[] {
  return types.map((type) => overload(`${verb}_${idOf(type)}`, [type, type], type, more));
}

function operator<const Name extends string>(name: Name, verb: string, operation: Operation): Declared<Name> {
  const types = operation.fractional ? [DOUBLE, INT, UINT] : [INT, UINT];
  const kinds = types.map(({ kind }) => kind);
  const run = (a: CelValue, b: CelValue): CelResult => calculate(operation, a, b) ?? unsupported(name, a, kinds);
  return { ...celOnly(name, 'sometimes', ...alike(verb, types)), run };
}

const ADDITION: Operation = { whole: (a, b) => a + b, fractional: (a, b) => a + b };

function add(a: CelValue, b: CelValue): CelResult {
  if (typeof a === 'string' && typeof b === 'string') return a + b;
  if (isList(a) && isList(b)) return joinLists(a, b);
  if (typeof a === 'number' && typeof b === 'number' && Number.isInteger(a) && Number.isInteger(b)) {
    if (Number.isSafeInteger(a + b)) return a + b;
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) return new Uint8Array(Buffer.concat([a, b]));
  return calculate(ADDITION, a, b) ?? unsupported('_+_', a, ['int', 'uint', 'double', 'bytes', 'list']);
}

function joinLists(a: CelList, b: CelList): CelResult {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  if (a.length + b.length <= LONGEST_LIST) return a.concat(b);
  throw new RangeError(`a list of more than ${LONGEST_LIST} elements`);
}

function negate(value: CelValue): CelResult {
  if (isInt(value)) return checkedInt(-BigInt(value));
  if (value instanceof Boxed && value.negate) return value.negate();
  return isDouble(value) ? double(-numberOf(value)) : unsupported('-_', value, ['bool']);
}

function remainder(a: bigint, b: bigint): bigint | CelError {
  if (b === 0n) return new CelError('modulus by zero');
  return a === MIN_INT && b === -1n ? INTEGER_OVERFLOW : a % b;
}

export const ARITHMETIC = {
  functions: [
    {
      ...celOnly(
        '_+_',
        'sometimes',
        ...alike('add', [BYTES], { cost: ([a, b]) => traversalCost(sizeOf(a) + sizeOf(b)) }),
        ...alike('add', [DOUBLE, INT, listOf(A)]),
        ...alike('add', [STRING], { cost: ([a, b]) => traversalCost(sizeOf(a) + sizeOf(b)) }),
        ...alike('add', [UINT]),
      ),
      run: add,
    },
    operator('_-_', 'subtract', { whole: (a, b) => a - b, fractional: (a, b) => a - b }),
    operator('_*_', 'multiply', { whole: (a, b) => a * b, fractional: (a, b) => a * b }),
    operator('_/_', 'divide', {
      whole: (a, b) => (b === 0n ? new CelError('division by zero') : a / b),
      fractional: (a, b) => a / b,
    }),
    operator('_%_', 'modulo', { whole: remainder }),
    {
      ...celOnly('-_', 'sometimes', ...[DOUBLE, INT].map((type) => overload(`negate_${idOf(type)}`, [type], type))),
      run: negate,
    },
  ],
} satisfies CelLibrary;
