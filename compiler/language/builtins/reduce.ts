/** `reduce` is a loop with one variable, so it compiles where such a loop does (see lower/folds.ts). */
import { ts } from 'ts-morph';
import { isOnly, itemsOf } from '../ir/type.js';
import { parametersOf } from '../lower/calls.js';
import { endItem, isNotEmpty } from '../lower/consumers.js';
import { byFamily, familyOf } from '../lower/kinds.js';
import { isFresh, lentBy, newCell, slotFor, valueOfCell, writeCell } from '../lower/locals.js';
import { runOverParts } from '../lower/loops.js';
import type { Lowering } from '../lower/lowering.js';
import { NEXT, replacing } from '../lower/outcomes.js';
import { flatMapParts, itemsIn, loopPartsOf, positionedParts } from '../lower/sequences.js';
import { sliced } from '../lower/slices.js';
import { termOf } from '../lower/terms.js';
import { item, known, leavesOf, NEVER, paired, UNDEFINED, unpaired } from '../lower/value.js';
import type { ArrayPart, JsValue, LeafValue } from '../lower/value.js';
import { arithmetic } from '../lower/numbers.js';
import { isSameValue } from '../lower/joins.js';
import { isRead } from './callbacks.js';

export function reduced(cx: Lowering, array: LeafValue, given: JsValue = UNDEFINED, initial?: JsValue): JsValue {
  const fn = byFamily(cx, given, (leaf) => (familyOf(leaf) === 'function' ? leaf : cx.raise()));
  const lists = leavesOf(fn).map((leaf) => parametersOf(cx, leaf));
  const [total, element] = (lists[0] ?? []).map(({ name }) => (ts.isIdentifier(name) ? name.text : undefined));
  const isIndexed = lists.some(
    (list) => !list || list.some((each, i) => each.dotDotDotToken ?? (i === 2 && isRead(each))),
  );
  const pairsOf = (whole: JsValue, first: number): readonly ArrayPart[] =>
    isIndexed
      ? positionedParts(
          cx,
          whole,
          "an element's position",
          (value, i) => [paired(value, arithmetic(cx, i, '+', known(first)))],
          [element],
        )
      : flatMapParts(cx, loopPartsOf(cx, whole), (value) => [paired(value, known(0))], [element]);

  const fold = (start: JsValue, pairs: readonly ArrayPart[], isOwner = false): JsValue => {
    const cell = newCell(cx, total ?? 'total', slotFor(start, isOwner));
    const body = (pair: JsValue): JsValue => {
      const { result, slot } = lentBy(cx, cell, (held) => cx.call(fn, [held, ...unpaired(pair), array]));
      if (result.kind === 'never') return result;
      writeCell(cx, cell, slot ?? { value: result });
      return NEXT;
    };
    const result = replacing(cx, runOverParts(cx, pairs, body, [element]), NEXT, () => valueOfCell(cx, cell));
    cx.state = cx.state.without([cell]);
    return result;
  };
  if (initial) {
    const start = cx.nodes.findLast(ts.isCallExpression)?.arguments[1];
    return fold(initial, pairsOf(array, 0), start !== undefined && isFresh(cx, start));
  }
  const parts = loopPartsOf(cx, array);
  const withFirst = (): JsValue => {
    const first = endItem(cx, parts, 'first', NEVER);
    if (isIndexed || itemsIn(parts)) return fold(first, pairsOf(sliced(cx, array, known(1), UNDEFINED), 1));
    // Taking the first element twice, or starting from 0, spares the `slice`, which needs 1.33.
    const type = itemsOf(termOf(cx, array)?.type ?? []);
    const neutral = isOnly(type, 'int', 'double') ? known(0) : isOnly(type, 'string') ? known('') : undefined;
    const gives = (start: JsValue): boolean =>
      cx.attempt(() =>
        cx.catching(() =>
          everyElement(cx, parts, (value) =>
            isSameValue(
              cx.readOnly(() => cx.call(fn, [start === first ? value : start, value])),
              value,
            ),
          ),
        ),
      )?.result ?? false;
    if (neutral && type.length > 0 && gives(neutral)) return fold(neutral, pairsOf(array, 0));
    return gives(first)
      ? fold(first, pairsOf(array, 0))
      : fold(first, pairsOf(sliced(cx, array, known(1), UNDEFINED), 1));
  };
  return cx.branch(isNotEmpty(cx, parts), withFirst, () => cx.raise());
}

/** Whether `holds` for each element's value, whatever the request. A test that may throw does not hold. */
function everyElement(cx: Lowering, parts: readonly ArrayPart[], holds: (element: JsValue) => boolean): boolean {
  let always = true;
  flatMapParts(cx, parts, (element) => {
    const { result, throws } = cx.catching(() => holds(element));
    always &&= result && throws.length === 0;
    return [item(element)];
  });
  return always;
}
