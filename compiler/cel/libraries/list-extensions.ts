/** cel-go's list library, at version 3: sorting, slicing, flattening and the like. */
import { celOnly, jsMethod } from '../declare.js';
import type { CostRule, CelLibrary, Overload } from '../library.js';
import { EXPRESSION_COST_LIMIT, sizeOf } from '../runtime/cost.js';
import { equals } from '../runtime/equality.js';
import { LIST_CALL_COST, pairwiseCost, panic, sortByKeys } from '../runtime/sorting.js';
import {
  CelError,
  isInt,
  isList,
  typeOf,
  type Int,
  type CelList,
  type CelResult,
  type CelValue,
} from '../runtime/value.js';
import { unsupported } from '../standard/signatures.js';
import { describeType, DYN, INT, listOf, typeParameter } from '../types.js';
import { ORDERED_TYPES } from './lists.js';
import { call, method } from './shared.js';

const ITEMS = listOf(typeParameter('T'));

const LONGEST_RANGE = 1_000_000;

const resultCost: CostRule = (_, result) => LIST_CALL_COST + sizeOf(result);

const firstArgumentCost: CostRule = ([list]) => pairwiseCost(list!);

/** @param whenNegative What a negative depth counts as. */
const flattenCost =
  (whenNegative: (depth: number) => number): CostRule =>
  ([list, depth = 1]) => {
    if (!isInt(depth)) panic(depth, (goType) => `ref.Val is ${goType}, not types.Int`);
    return LIST_CALL_COST + sizeOf(list) * (depth < 0 ? whenNegative(Number(depth)) : Number(depth));
  };

function slice(list: CelList, start: Int, end: Int): CelResult {
  const refuse = (reason: string): CelError => new CelError(`cannot slice(${start}, ${end}), ${reason}`);
  if (start < 0 || end < 0) return refuse('negative indexes not supported');
  if (start > end) return refuse('start index must be less than or equal to end index');
  return end > list.length ? refuse(`list is length ${list.length}`) : list.slice(Number(start), Number(end));
}

function flatten(list: CelValue, depth?: CelValue): CelResult {
  if (!isList(list) || (depth !== undefined && !isInt(depth))) {
    const [target, argument] = [list, depth].map((value) => (value === undefined ? '' : describeType(typeOf(value))));
    return new CelError(`no such overload: ${target}.flatten(${argument})`);
  }
  if (depth !== undefined && depth < 0) return new CelError('level must be non-negative');
  return (list as readonly unknown[]).flat(Number(depth ?? 1)) as CelList;
}

function distinct(list: CelList): CelList {
  // Cost is charged after the call. Past the limit nobody sees the answer, so the quadratic search is spared.
  if (pairwiseCost(list) > EXPRESSION_COST_LIMIT) return list;
  const kept: CelValue[] = [];
  for (const item of list) if (!kept.some((other) => equals(item, other) === true)) kept.push(item);
  return kept;
}

function range(size: Int): CelResult {
  if (size > LONGEST_RANGE) throw new RangeError(`a range of more than ${LONGEST_RANGE} numbers`);
  return Array.from({ length: Number(size) }, (_, index) => index);
}

function checkedRange(size: Int): CelResult {
  if (size < 0) return new CelError(`lists.range: size must be non-negative, got ${size}`);
  if (size <= LONGEST_RANGE) return range(size);
  return new CelError(`lists.range: size ${size} exceeds maximum allowed (${LONGEST_RANGE})`);
}

const rangeOverload = (run: (size: Int) => CelResult): Overload => ({
  ...call('lists_range', [INT], listOf(INT), run),
  cost: resultCost,
});
const flattenTo = { id: 'list_flatten_int', member: true, parameters: [listOf(DYN), INT], result: listOf(DYN) };

export const listExtensionLibrary = {
  since: '1.35',
  functions: [
    jsMethod('slice', 'sometimes', { ...method('list_slice', [ITEMS, INT, INT], ITEMS, slice), cost: resultCost }),
    {
      ...jsMethod(
        'flatten',
        'sometimes',
        { id: 'list_flatten', member: true, parameters: [listOf(ITEMS)], result: ITEMS, cost: flattenCost(() => 1) },
        { ...flattenTo, cost: flattenCost((depth) => depth), until: '1.36' },
        { ...flattenTo, cost: flattenCost(() => 1), since: '1.37' },
      ),
      javascript: { method: 'flat' },
      run: flatten,
    },
    {
      ...celOnly(
        'sort',
        'sometimes',
        ...ORDERED_TYPES.map((type) => ({
          id: `list_${type.name}_sort`,
          member: true,
          parameters: [listOf(type)],
          result: listOf(type),
          cost: firstArgumentCost,
        })),
      ),
      run: (list: CelValue) => (isList(list) ? sortByKeys(list, list) : unsupported('sort', list)),
    },
    // What the macro `sortBy` expands to. Only its signature is used.
    celOnly(
      '@sortByAssociatedKeys',
      'sometimes',
      ...ORDERED_TYPES.map((type) => ({
        id: `list_${type.name}_sortByAssociatedKeys`,
        member: true,
        parameters: [ITEMS, listOf(type)],
        result: ITEMS,
      })),
    ),
    celOnly(
      'lists.range',
      'sometimes',
      { ...rangeOverload(range), until: '1.36' },
      { ...rangeOverload(checkedRange), since: '1.37' },
    ),
    {
      ...jsMethod('reverse', 'never', {
        ...method('list_reverse', [ITEMS], ITEMS, (list: CelList) => list.toReversed()),
        cost: resultCost,
      }),
      javascript: { method: 'toReversed' },
    },
    celOnly('distinct', 'never', { ...method('list_distinct', [ITEMS], ITEMS, distinct), cost: firstArgumentCost }),
  ],
} satisfies CelLibrary;
