import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { itemsOf, mayBe } from '../ir/type.js';
import { endItem, someItem } from '../lower/consumers.js';
import { sameValueZero, strictlyEqual } from '../lower/equality.js';
import { familiesOf, familyOf, isContainer, truthy } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import {
  arrayOfParts,
  flatMapParts,
  indexedParts,
  itemsIn,
  iteratorOver,
  loopPartsOf,
  partsBy,
  partsOf,
  partsWhen,
} from '../lower/sequences.js';
import { sliced } from '../lower/slices.js';
import { requireTerm, termOf, withOperands } from '../lower/terms.js';
import { joined, textOf } from '../lower/text.js';
import {
  arrayOf,
  boolean,
  is,
  isKnown,
  item,
  known,
  paired,
  term,
  UNDEFINED,
  unpaired,
  type LeafValue,
  type ListEnd,
  type ArrayPart,
  type JsValue,
} from '../lower/value.js';
import { callbackOf, overElements, type ArrayCallback } from './callbacks.js';
import { fromEitherEnd } from './positions.js';
import { reduced } from './reduce.js';
import { methodTable, refused, type BuiltinMethod } from './table.js';
import { NEXT, replacing } from '../lower/outcomes.js';
import { inTurnIfItWrites } from './writing-callbacks.js';
import { reversed, sorted } from './sorting.js';

function quantifier(wanted: boolean): BuiltinMethod<LeafValue> {
  return (cx, array, fn = UNDEFINED) => {
    const callback = callbackOf(cx, fn, array);
    const isWanted = (result: JsValue): Expr => (wanted ? truthy(cx, result) : ir.not(truthy(cx, result)));
    return overElements(cx, array, (parts) => {
      const found = callback.search(parts, isWanted);
      return boolean(wanted ? found : ir.not(found));
    });
  };
}

type ElementReplacer = (cx: Lowering, result: JsValue, element: JsValue) => readonly ArrayPart[];

function transformed(cx: Lowering, array: LeafValue, callback: ArrayCallback, use: ElementReplacer): JsValue {
  const usually = (): JsValue =>
    overElements(cx, array, (parts) =>
      arrayOfParts(callback.each(parts, (element, index) => use(cx, callback.on(element, index), element))),
    );
  const { edits } = cx.state;
  if (!edits) return usually();
  return edits.transformed(cx, usually, () => {
    const pairs = callback.each(partsOf(cx, array), (element, index) => [paired(element, index)]);
    const replace = (pair: JsValue): readonly ArrayPart[] =>
      use(cx, callback.inTurn(...unpaired(pair)), unpaired(pair)[0]);
    return arrayOfParts(edits.goingThrough(cx, array, () => edits.replacedInTurn(cx, pairs, replace, callback.hints)));
  });
}

/** An array method that replaces each element with the parts that `use` gives. */
function transformer(use: ElementReplacer): BuiltinMethod<LeafValue> {
  return (cx, array, fn = UNDEFINED) => transformed(cx, array, callbackOf(cx, fn, array), use);
}

/** `Array.from(array, fn)`, which is `map` without the callback's third argument. */
export function mappedBy(cx: Lowering, array: LeafValue, fn: JsValue): JsValue {
  return transformed(cx, array, callbackOf(cx, fn, undefined), (_, result) => [item(result)]);
}

function finder(end: ListEnd, gives: 'element' | 'index'): BuiltinMethod<LeafValue> {
  return (cx, array, fn = UNDEFINED) => {
    const parts = loopPartsOf(cx, array);
    const position = gives === 'index' && positionOfHit(cx, callbackOf(cx, fn, array), parts, end);
    if (position) return position;
    const callback = callbackOf(cx, fn, array, gives === 'index');
    // The search records what the elements up to the hit throw. Picking the hit must not add what later ones do.
    callback.search(parts, (result) => truthy(cx, result), end);
    const hits = callback.each(parts, (element, index) =>
      partsWhen(
        cx,
        cx.unlessThrown(() => truthy(cx, callback.on(element, index))),
        () => [item(gives === 'index' ? index : element)],
      ),
    );
    return endItem(cx, hits, end, gives === 'index' ? known(-1) : UNDEFINED);
  };
}

/** `xs.map(x, test).indexOf(true)`, which works before 1.33. It tests every element, so the callback must not throw. */
function positionOfHit(
  cx: Lowering,
  callback: ArrayCallback,
  parts: readonly ArrayPart[],
  end: ListEnd,
): JsValue | undefined {
  if (callback.isIndexed || itemsIn(parts)) return undefined;
  const { result: hits, throws } = cx.catching(() =>
    termOf(cx, arrayOfParts(callback.each(parts, (...each) => [item(boolean(truthy(cx, callback.on(...each))))]))),
  );
  if (!hits || throws.length > 0) return undefined;
  return term(ir.method(hits.expr, end === 'first' ? 'indexOf' : 'lastIndexOf', ir.TRUE), [{ kind: 'int', least: -1 }]);
}

/** The elements of `value` if it is an array, and else itself. */
function flattened(cx: Lowering, value: JsValue): readonly ArrayPart[] {
  return partsBy(cx, value, (leaf) => (familyOf(leaf) === 'list' ? loopPartsOf(cx, leaf) : [item(leaf)]));
}

export function contains(cx: Lowering, array: JsValue, sought: JsValue, what: string): JsValue {
  const constants = isKnown(array) && (array.value as unknown[]);
  if (
    !Array.isArray(constants) ||
    constants.some((each) => each === undefined || Number.isNaN(each) || isContainer(familyOf(known(each))))
  ) {
    return boolean(someItem(cx, loopPartsOf(cx, array), (element) => sameValueZero(cx, element, sought, what)));
  }
  return withOperands(cx, [sought], ([leaf]) => {
    if (isKnown(leaf!)) return known(constants.includes(leaf.value));
    if (constants.length < 2 || familiesOf(leaf!).every(isContainer))
      return boolean(ir.or(...constants.map((each) => strictlyEqual(cx, leaf!, known(each)))));
    return boolean(ir.binary(requireTerm(cx, leaf!).expr, 'in', requireTerm(cx, array).expr));
  });
}

function searcher(name: 'indexOf' | 'lastIndexOf'): BuiltinMethod<LeafValue> {
  return (cx, array, sought = UNDEFINED, from?: JsValue) => {
    // For `lastIndexOf`, a position that is `undefined` is 0.
    if (from && (name === 'lastIndexOf' || !is(from, undefined)))
      cx.refuse(refusals.unsupported(`\`${name}\` from a position`, 'take a `slice` first'));
    const list = termOf(cx, array);
    if (!list) {
      const hits = indexedParts(cx, partsOf(cx, array), `\`${name}\` on this array`, (element, index) =>
        partsWhen(cx, strictlyEqual(cx, element, sought), () => [item(index)]),
      );
      return endItem(cx, hits, name === 'indexOf' ? 'first' : 'last', known(-1));
    }
    return withOperands(cx, [sought], ([leaf]) => {
      if (is(leaf!, undefined)) return known(-1);
      if (familiesOf(leaf!).some(isContainer) && mayBe(itemsOf(list.type), 'list', 'map', 'opaque'))
        cx.refuse(refusals.identity(`\`${name}\``));
      return term(ir.method(list.expr, name, requireTerm(cx, leaf!).expr), [{ kind: 'int', least: -1 }]);
    });
  };
}

const changes = (name: string): [string, BuiltinMethod<LeafValue>] => [name, refused(refusals.notOwned(`\`${name}\``))];

export const arrayMethods = methodTable<LeafValue>({
  some: inTurnIfItWrites('some', quantifier(true)),
  every: inTurnIfItWrites('every', quantifier(false)),
  filter: inTurnIfItWrites(
    'filter',
    transformer((cx, result, element) => partsWhen(cx, truthy(cx, result), () => [item(element)])),
  ),
  map: inTurnIfItWrites(
    'map',
    transformer((_, result) => [item(result)]),
  ),
  flatMap: inTurnIfItWrites(
    'flatMap',
    transformer((cx, result) => flattened(cx, result)),
  ),
  flat: (cx, array, depth = known(1)) => {
    const levels =
      isKnown(depth) && Number(depth.value) <= 4
        ? Math.trunc(Number(depth.value))
        : cx.refuse(refusals.notConstant('a depth of at most 4', 'give a number'));
    let parts = loopPartsOf(cx, array);
    for (let level = 0; level < levels; level++) parts = flatMapParts(cx, parts, (element) => flattened(cx, element));
    return arrayOfParts(parts);
  },
  find: inTurnIfItWrites('find', finder('first', 'element')),
  findLast: finder('last', 'element'),
  findIndex: finder('first', 'index'),
  findLastIndex: finder('last', 'index'),
  includes: (cx, array, sought = UNDEFINED, from = UNDEFINED) =>
    contains(cx, is(from, undefined) ? array : sliced(cx, array, from, UNDEFINED), sought, '`includes`'),
  indexOf: searcher('indexOf'),
  lastIndexOf: searcher('lastIndexOf'),
  join: (cx, array, separator = UNDEFINED) =>
    joined(
      cx,
      loopPartsOf(cx, array),
      textOf(
        cx,
        cx.map(separator, (leaf) => (is(leaf, undefined) ? known(',') : leaf)),
      ),
    ),
  at: (cx, array, position = UNDEFINED) => fromEitherEnd(cx, array, position),
  slice: (cx, array, start = UNDEFINED, end = UNDEFINED) => sliced(cx, array, start, end),
  concat: (cx, array, ...others) => arrayOfParts([array, ...others].flatMap((each) => flattened(cx, each))),
  reduce: reduced,
  values: iteratorOver,
  keys: (cx, array) =>
    iteratorOver(
      cx,
      arrayOfParts(indexedParts(cx, partsOf(cx, array), "an element's position", (_, index) => [item(index)])),
    ),
  entries: (cx, array) =>
    iteratorOver(
      cx,
      arrayOfParts(
        indexedParts(cx, partsOf(cx, array), "an element's position", (element, index) => [
          item(arrayOf([index, element])),
        ]),
      ),
    ),
  toReversed: reversed,
  toSorted: sorted,
  forEach: (cx, array, fn = UNDEFINED) =>
    replacing(
      cx,
      callbackOf(cx, fn, array).loop(array, () => NEXT),
      NEXT,
      () => UNDEFINED,
    ),
  ...Object.fromEntries(['push', 'unshift', 'pop', 'shift', 'sort', 'reverse'].map(changes)),
  ...Object.fromEntries(
    ['splice', 'fill', 'copyWithin'].map((name) => [
      name,
      refused(refusals.unsupported(`\`${name}\``, 'make a new array, with `slice`, `filter`, `map` or a spread')),
    ]),
  ),
});
