/** Equality and order, which hold across int, uint and double. */
import { WholeDouble } from '#base';
import { isMap, mapEntries, mapGet, mapSize } from './maps.js';
import { isReflected, structsEqual } from './reflected.js';
import { compareStrings } from './text.js';
import { Boxed, CelError, isDouble, isList, NO_SUCH_OVERLOAD, numberOf, Uint } from './value.js';
import type { Double, Int, CelValue } from './value.js';

export type Numeric = Int | Double | Uint;

const UNORDERED = new CelError('NaN values cannot be ordered');

export function isNumeric(value: unknown): value is Numeric {
  return (
    typeof value === 'number' || typeof value === 'bigint' || value instanceof WholeDouble || value instanceof Uint
  );
}

/** Whole numbers compare exactly with each other, and as doubles with a double. NaN where either is NaN. */
function compareNumbers(a: Numeric, b: Numeric): number {
  const asDoubles = isDouble(a) || isDouble(b);
  const x = asDoubles ? numberOf(a) : typeof a === 'object' ? a.value : a;
  const y = asDoubles ? numberOf(b) : typeof b === 'object' ? b.value : b;
  return x < y ? -1 : x > y ? 1 : x >= y ? 0 : NaN;
}

/** `a == b`. Values of different types are unequal, but it is an error for a library's value or a reflected one. */
export function equals(a: CelValue, b: CelValue): boolean | CelError {
  if (typeof a === 'string' || typeof a === 'boolean' || a === null || b === null) return a === b;
  if (isNumeric(a)) return a === b || (isNumeric(b) && compareNumbers(a, b) === 0);
  if (isList(a) || isMap(a)) {
    return (isList(a) ? isList(b) : isMap(b)) ? containersEqual(a, b) : isReflected(a) && NO_SUCH_OVERLOAD;
  }
  if (a instanceof Boxed) return a.equals(b);
  return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
}

/** Not recursive, since an object can be nested very deeply. As on the server, items that fail to compare count as equal. */
function containersEqual(left: CelValue, right: CelValue): boolean {
  const pending = [left, right];
  while (pending.length > 0) {
    const [b, a] = [pending.pop()!, pending.pop()!];
    if (isList(a)) {
      if (!isList(b) || a.length !== b.length) return false;
      for (let i = 0; i < a.length; i++) pending.push(a[i]!, b[i]!);
    } else if (isMap(a)) {
      if (!isMap(b)) return false;
      const asStructs = structsEqual(a, b);
      if (asStructs) continue;
      if (asStructs === false || mapSize(a) !== mapSize(b)) return false;
      for (const [key, value] of mapEntries(a)) {
        const other = mapGet(b, key);
        if (other === undefined) return false;
        pending.push(value, other);
      }
    } else if (equals(a, b) === false) {
      return false;
    }
  }
  return true;
}

/** Whether `<` takes the value on its left. */
export function isOrdered(value: CelValue): boolean {
  if (typeof value !== 'object' || isNumeric(value) || value instanceof Uint8Array) return true;
  return value instanceof Boxed && value.compare !== undefined;
}

/** -1, 0 or 1, in the order of `<`. */
export function compare(a: CelValue, b: CelValue): number | CelError {
  if (Number.isNaN(a)) return UNORDERED;
  if (isNumeric(a) && isNumeric(b)) {
    const order = compareNumbers(a, b);
    return Number.isNaN(order) ? UNORDERED : order;
  }
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(a, b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  return (a instanceof Boxed ? a.compare?.(b) : undefined) ?? NO_SUCH_OVERLOAD;
}

/** `item in list` */
export function listContains(list: readonly CelValue[], item: CelValue): boolean {
  if (typeof item === 'string') return list.includes(item);
  return list.some((element) => equals(item, element) === true);
}
