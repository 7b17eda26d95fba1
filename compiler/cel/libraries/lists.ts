/** Kubernetes' functions on lists. A list from the request may mix types, and only its first item picks the overload. */
import { Duration } from '#k8s/values';
import { celOnly, jsMethod, type Declared } from '../declare.js';
import type { CostRule, CelLibrary, Overload } from '../library.js';
import { compare, equals, isOrdered } from '../runtime/equality.js';
import { isMap, mapEntries } from '../runtime/maps.js';
import { CelError, checkedInt, double, isDouble, isInt, isList, MAX_UINT } from '../runtime/value.js';
import { NO_SUCH_OVERLOAD, numberOf, Uint, type CelList, type CelResult, type CelValue } from '../runtime/value.js';
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, listOf, STRING, TIMESTAMP, typeParameter, UINT } from '../types.js';
import type { CelType } from '../types.js';
import { method } from './shared.js';
import { DurationValue } from './time.js';

const ITEM = typeParameter('A');
export const ORDERED_TYPES = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];
const ZEROS: readonly (readonly [CelType, CelValue])[] = [
  [INT, 0],
  [UINT, new Uint(0n)],
  [DOUBLE, double(0)],
  [DURATION, new DurationValue(new Duration(0n))],
];

/** Unlike other costs of text, this counts bytes and rounds down. */
function walkCost(value: CelResult | undefined): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return Math.floor(Buffer.byteLength(value) * 0.1);
  const parts = isList(value) ? value : isMap(value) ? mapEntries(value) : undefined;
  return parts?.reduce<number>((total, part) => total + walkCost(part), 0) ?? 1;
}

/** The server goes by the function's name, so a string's `indexOf` costs this too. */
const cost: CostRule = ([target]) => walkCost(target);

/** Two items that cannot be compared count as in order. */
function isSorted(list: CelList): CelResult {
  let previous: CelValue | undefined;
  for (const item of list) {
    if (!isOrdered(item)) return NO_SUCH_OVERLOAD;
    if (previous !== undefined && compare(previous, item) === 1) return false;
    previous = item;
  }
  return true;
}

function extreme(name: 'min' | 'max'): Declared<typeof name> {
  const beaten = name === 'min' ? 1 : -1;
  const run = (list: CelList): CelResult => {
    if (list.length === 0) return new CelError(`${name} called on empty list`);
    if (!list.every(isOrdered)) return NO_SUCH_OVERLOAD;
    return list.reduce((best, item) => (compare(best, item) === beaten ? item : best));
  };
  const overloads = ORDERED_TYPES.map((type) =>
    method(`list_${type.kind}_${name}_${type.kind}`, [listOf(type)], type, run),
  );
  return { ...celOnly(name, 'sometimes', ...overloads), cost };
}

function add(total: CelValue, item: CelValue): CelResult {
  if (isInt(total) && isInt(item)) return checkedInt(BigInt(total) + BigInt(item));
  if (isDouble(total) && isDouble(item)) return double(numberOf(total) + numberOf(item));
  if (total instanceof Uint && item instanceof Uint) {
    const sum = total.value + item.value;
    return sum > MAX_UINT ? new CelError('unsigned integer overflow') : new Uint(sum);
  }
  return total instanceof DurationValue && item instanceof DurationValue ? total.plus(item) : NO_SUCH_OVERLOAD;
}

function sumOverload([type, zero]: readonly [CelType, CelValue]): Overload {
  return method(`list_${type.kind}_sum_${type.kind}`, [listOf(type)], type, (list: CelList) =>
    list.reduce<CelResult>((total, item) => (total instanceof CelError ? total : add(total, item)), zero),
  );
}

function search(
  name: 'indexOf' | 'lastIndexOf',
  id: string,
  find: 'findIndex' | 'findLastIndex',
): Declared<typeof name> {
  const run = (list: CelList, wanted: CelValue): number => list[find]((item) => equals(item, wanted) === true);
  return { ...jsMethod(name, 'never', method(id, [listOf(ITEM), ITEM], INT, run)), cost };
}

export const listLibrary = {
  functions: [
    {
      ...celOnly(
        'isSorted',
        'sometimes',
        ...ORDERED_TYPES.map((type) => method(`list_${type.kind}_is_sorted_bool`, [listOf(type)], BOOL, isSorted)),
      ),
      cost,
    },
    { ...celOnly('sum', 'sometimes', ...ZEROS.map(sumOverload)), cost },
    extreme('min'),
    extreme('max'),
    search('indexOf', 'list_a_index_of_int', 'findIndex'),
    search('lastIndexOf', 'list_a_last_index_of_int', 'findLastIndex'),
  ],
} satisfies CelLibrary;

/** A target that is no list counts as a list of one. */
const includes = (target: CelValue, sought: CelValue): boolean =>
  (isList(target) ? target : [target]).some((item) => equals(item, sought) === true);

/** 1.37 has this function, and 1.38 will be the first to accept it in a new policy. */
export const includesLibrary = {
  since: 'next',
  functions: [{ ...celOnly('includes', 'never', method('list_includes_dyn_dyn', [DYN, DYN], BOOL, includes)), cost }],
} satisfies CelLibrary;
