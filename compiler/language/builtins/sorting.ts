/**
 * `toSorted` and `toReversed`, which also stand for `sort` and `reverse` on an array of the function's own. CEL has them
 * from 1.35. Before that they compile where the order turns out not to be needed (see optimise/ordering.ts).
 */
import { childrenOf, firstAccepted, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, same, substitute } from '../ir/node.js';
import { DOUBLE, isOnly, itemsOf, listOf, type IrType } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { mayBeNotFinite, numberOf } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { eachOf, flatMapParts, itemsIn, partsOf, partsWhen } from '../lower/sequences.js';
import { requireTerm, termOf } from '../lower/terms.js';
import { arrayOf, is, isKnown, item, sequence, term, UNDEFINED } from '../lower/value.js';
import type { CelTerm, JsValue, LeafValue } from '../lower/value.js';

const INSTEAD = 'use `Math.max`, `Math.min`, `at(-1)` or `findLast`, or compare two arrays with `every` and `includes`';

const isReordering = (expr: Expr): boolean => expr.kind === 'call' && /^(sort|reverse|distinct)$/.test(expr.name);

function reordered(cx: Lowering, list: CelTerm, how: 'sort' | 'reverse'): CelTerm {
  const what = how === 'sort' ? 'sorting' : 'reversing an array';
  cx.requireIfKept(firstAccepted(how), what, INSTEAD, { list: list.expr, isLacking: isReordering });
  return term(ir.method(list.expr, how), list.type);
}

export function reversed(cx: Lowering, array: LeafValue): JsValue {
  const items = itemsIn(partsOf(cx, array));
  return items ? arrayOf(items.reverse()) : reordered(cx, requireTerm(cx, array), 'reverse');
}

export function sorted(cx: Lowering, array: LeafValue, compare: JsValue = UNDEFINED): JsValue {
  const items = itemsIn(partsOf(cx, array));
  const atBuildTime = items && sortedConstants(cx, items, compare);
  if (atBuildTime) return atBuildTime;
  const list = requireTerm(cx, array);
  const type = itemsOf(list.type);
  if (is(compare, undefined)) {
    const help = 'to sort numbers, pass `(a, b) => a - b`';
    if (!isOnly(type, 'string')) cx.refuse(refusals.conversion('each element', 'text, to sort by', help));
    return reordered(cx, list, 'sort');
  }
  const { keyOf, isDescending, keyType } = sortKeyOf(cx, type, compare);
  const inOrder = (keys: CelTerm): CelTerm => {
    const ascending = reordered(cx, keys, 'sort');
    return isDescending ? reordered(cx, ascending, 'reverse') : ascending;
  };
  if (same(keyOf(list.expr), list.expr)) return inOrder(list);

  // CEL's `sortBy` may swap equal elements, and JavaScript keeps their order. So the elements are listed key by key.
  const keyFor = (element: JsValue): CelTerm => term(keyOf(requireTerm(cx, element).expr), keyType);
  const keys = requireTerm(cx, sequence(flatMapParts(cx, [eachOf(list)], (element) => [item(keyFor(element))])));
  const distinct = term(
    ir.method(keys.expr, 'distinct'),
    listOf(() => keyType),
  );
  const withKey = (key: JsValue): ReturnType<typeof flatMapParts> =>
    flatMapParts(cx, [eachOf(list)], (element) =>
      partsWhen(cx, ir.binary(keyFor(element).expr, '==', requireTerm(cx, key).expr), () => [item(element)]),
    );
  return sequence(flatMapParts(cx, [eachOf(inOrder(distinct))], withKey, ['key']));
}

function sortedConstants(cx: Lowering, items: readonly JsValue[], compare: JsValue): JsValue | undefined {
  if (items.length < 2 && (is(compare, undefined) || compare.kind === 'closure')) return arrayOf(items);
  if (is(compare, undefined) || !items.every((each) => isKnown(each) && each.value !== undefined)) return undefined;
  const orders: JsValue[] = [];
  const result = items.toSorted((a, b) => {
    const order = numberOf(
      cx,
      cx.readOnly(() => cx.call(compare, [a, b])),
    );
    orders.push(order);
    return isKnown(order) ? (order.value as number) : 0;
  });
  return orders.every(isKnown) ? arrayOf(result) : undefined;
}

/** Reads a comparison such as `(a, b) => b.size - a.size`. */
function sortKeyOf(
  cx: Lowering,
  type: IrType,
  compare: JsValue,
): { keyOf: (element: Expr) => Expr; keyType: IrType; isDescending: boolean } {
  const [a, b] = [cx.freshName('first'), cx.freshName('second')];
  const { result, throws } = cx.catching(() =>
    termOf(
      cx,
      cx.readOnly(() =>
        cx.call(
          compare,
          [a, b].map((name) => term(ir.identifier(name), type)),
        ),
      ),
    ),
  );
  const put = (key: Expr, name: string, element: Expr): Expr =>
    substitute(key, (expr) => (same(expr, ir.identifier(name)) ? element : undefined));
  const difference = result?.expr.kind === 'binary' && result.expr.operator === '-' ? result.expr : undefined;
  const isDescending = difference !== undefined && freeNames(difference.left).has(b);
  const [own, other] = isDescending ? [b, a] : [a, b];
  const isByKey =
    difference &&
    !freeNames(difference.left).has(other) &&
    same(put(difference.left, own, ir.identifier(other)), difference.right) &&
    !hasLoop(difference.left);
  if (!result || !isByKey || throws.length > 0 || mayBeNotFinite(result)) {
    const help =
      'compare one number of each element, which cannot be missing: `(a, b) => (a.size ?? 0) - (b.size ?? 0)`';
    return cx.refuse(refusals.unsupported('sorting by this comparison', help));
  }
  const keyType = isOnly(result.type, 'int') ? result.type : DOUBLE;
  return { keyOf: (element) => put(difference.left, own, element), keyType, isDescending };
}

/** A loop in a key could hide the element that is put into it. */
function hasLoop(expr: Expr): boolean {
  return expr.kind === 'comprehension' || childrenOf(expr).some(hasLoop);
}
