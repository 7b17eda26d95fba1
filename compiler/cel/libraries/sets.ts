import { celOnly, type Declared } from '../declare.js';
import type { CostRule, CelLibrary } from '../library.js';
import { EXPRESSION_COST_LIMIT, sizeOf } from '../runtime/cost.js';
import { listContains } from '../runtime/equality.js';
import type { CelList } from '../runtime/value.js';
import { BOOL, listOf, typeParameter } from '../types.js';
import { call } from './shared.js';

const ITEMS = listOf(typeParameter('T'));

const contains = (whole: CelList, part: CelList): boolean => part.every((item) => listContains(whole, item));
const equivalent = (left: CelList, right: CelList): boolean => contains(left, right) && contains(right, left);
const intersects = (left: CelList, right: CelList): boolean => left.some((item) => listContains(right, item));

function relation(
  name: 'contains' | 'equivalent' | 'intersects',
  passes: number,
  holds: (left: CelList, right: CelList) => boolean,
): Declared<`sets.${typeof name}`> {
  const cost: CostRule = ([left, right]) => 1 + sizeOf(left) * sizeOf(right) * passes;
  // Cost is charged after the call. Past the limit nobody sees the answer, so the quadratic search is spared.
  const run = (left: CelList, right: CelList): boolean =>
    cost([left, right], null) <= EXPRESSION_COST_LIMIT && holds(left, right);
  return celOnly(`sets.${name}`, 'never', { ...call(`list_sets_${name}_list`, [ITEMS, ITEMS], BOOL, run), cost });
}

export const setLibrary = {
  functions: [
    relation('contains', 1, contains),
    relation('equivalent', 2, equivalent),
    relation('intersects', 1, intersects),
  ],
} satisfies CelLibrary;
