/** Array methods whose callback writes to a variable, as `(x) => !seen.has(x) && seen.add(x)` does, run as loops. */
import { byFamily, familyOf, truthy } from '../lower/kinds.js';
import { newCell, valueOfCell, writeCell } from '../lower/locals.js';
import type { Lowering } from '../lower/lowering.js';
import { NEXT, replacing } from '../lower/outcomes.js';
import { arrayOfParts, partsOf, partsWhen } from '../lower/sequences.js';
import { arrayOf, item, known, UNDEFINED, type ArrayPart, type JsValue, type LeafValue } from '../lower/value.js';
import { callbackOf, type ArrayCallback } from './callbacks.js';
import type { BuiltinMethod } from './table.js';

type LoopedMethod = (cx: Lowering, array: LeafValue, callback: ArrayCallback) => JsValue;

/** Stops at the first element whose result is as truthy as `stopsAt`. */
function searching(stopsAt: boolean, hit: (element: JsValue) => JsValue, none: JsValue): LoopedMethod {
  return (cx, array, callback) => {
    const outcome = callback.loop(array, (result, element) => {
      const [stop, goOn] = [(): JsValue => hit(element), (): JsValue => NEXT];
      return stopsAt ? cx.branch(truthy(cx, result), stop, goOn) : cx.branch(truthy(cx, result), goOn, stop);
    });
    return replacing(cx, outcome, NEXT, () => none);
  };
}

function gathering(partsFor: (cx: Lowering, result: JsValue, element: JsValue) => readonly ArrayPart[]): LoopedMethod {
  return (cx, array, callback) => {
    const cell = newCell(cx, 'kept', { value: arrayOf([]) });
    const outcome = callback.loop(array, (result, element) => {
      const value = arrayOfParts([...partsOf(cx, valueOfCell(cx, cell)), ...partsFor(cx, result, element)]);
      writeCell(cx, cell, { value });
      return NEXT;
    });
    return replacing(cx, outcome, NEXT, () => valueOfCell(cx, cell));
  };
}

const AS_LOOPS = {
  some: searching(true, () => known(true), known(false)),
  every: searching(false, () => known(false), known(true)),
  find: searching(true, (element) => element, UNDEFINED),
  filter: gathering((cx, result, element) => partsWhen(cx, truthy(cx, result), () => [item(element)])),
  map: gathering((_, result) => [item(result)]),
  flatMap: gathering((cx, result) =>
    partsOf(
      cx,
      byFamily(cx, result, (leaf) => (familyOf(leaf) === 'list' ? leaf : arrayOf([leaf]))),
    ),
  ),
};

/** @param plain The method for a callback that writes nothing, which gives shorter CEL. */
export function inTurnIfItWrites(
  name: keyof typeof AS_LOOPS,
  plain: BuiltinMethod<LeafValue>,
): BuiltinMethod<LeafValue> {
  return (cx, array, fn = UNDEFINED) => {
    if (cx.state.slots.size === 0) return plain(cx, array, fn);
    return cx.attempt(() => plain(cx, array, fn)) ?? AS_LOOPS[name](cx, array, callbackOf(cx, fn, array));
  };
}
