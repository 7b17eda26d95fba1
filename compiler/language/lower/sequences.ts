/**
 * `map`, `filter` and `flatMap` write no CEL. They only change the array's parts, and the method at the end of the chain
 * writes one loop for all of them (see consumers.ts): `xs.filter(f).some(g)` becomes `xs.exists(x, f(x) && g(x))`.
 * That is also how `flatMap` works, although CEL cannot flatten a list.
 */
import { isAtLeast } from '#k8s/api';
import { firstAccepted, TWO_VARIABLES_SINCE, type Expr } from '#cel';
import { isStandardIterable } from '#language/load';
import { isOutsideLoops, noted, sizeOf } from '../ir/node.js';
import { isOnly, itemsOf, listOf, STRING, variantsOf } from '../ir/type.js';
import { captured } from './constants.js';
import { byFamily, familyOf, isContainer } from './kinds.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { flattenedTermOf, requireTerm, termOf } from './terms.js';
import {
  arrayOf,
  item,
  known,
  labelled,
  labelOf,
  leavesOf,
  sequence,
  term,
  unpaired,
  type ArrayPart,
  type CelTerm,
  type IteratorValue,
  type JsValue,
  type LeafValue,
  type LoopPart,
} from './value.js';
import { pairsOfTable } from './tables.js';
import { holdsParts, withPositions } from './part-elements.js';
import { sameValueZero } from './equality.js';
import * as ir from '../ir/build.js';

/** A named list of at least this many nodes is kept whole, so that it can become a variable. */
const SMALLEST_KEPT = 24;

const WITHOUT_POSITIONS = 'go through the elements alone, with `for…of`, `every` or `some`';

export type NameHints = LoopPart['hints'];

const asItIs: LoopPart['body'] = (element) => [item(element)];

export function eachOf(range: CelTerm): LoopPart {
  return { kind: 'each', range, body: asItIs };
}

export function iteratorOver(cx: Lowering, elements: JsValue): IteratorValue {
  return { kind: 'iterator', elements, loopDepth: cx.loopDepth };
}

export function partsWhen(
  cx: Lowering,
  test: Expr,
  then: () => readonly ArrayPart[],
  otherwise: () => readonly ArrayPart[] = () => [],
): readonly ArrayPart[] {
  return cx.fork(test, then, otherwise, (a, b) =>
    a.length + b.length === 0 ? [] : [{ kind: 'either', test, then: a, otherwise: b }],
  );
}

/** The parts that `partsOfLeaf` gives for whichever value `value` is. */
export function partsBy(
  cx: Lowering,
  value: JsValue,
  partsOfLeaf: (leaf: LeafValue) => readonly ArrayPart[],
): readonly ArrayPart[] {
  const flatten = (each: JsValue): readonly ArrayPart[] => {
    if (each.kind === 'choice')
      return partsWhen(
        cx,
        each.test,
        () => flatten(each.then),
        () => flatten(each.otherwise),
      );
    return each.kind === 'sequence' ? each.parts : [];
  };
  return flatten(byFamily(cx, value, (leaf) => sequence(partsOfLeaf(leaf))));
}

/** What spreading `iterable` gives. */
export function partsOf(cx: Lowering, iterable: JsValue): readonly ArrayPart[] {
  return partsBy(cx, iterable, (leaf) => {
    if (leaf.kind === 'sequence') return leaf.parts;
    if (leaf.kind === 'part' && leaf.part.family === 'list') return leaf.part.elements(cx);
    if (leaf.kind === 'set') return distinctParts(cx, leaf.members);
    if (leaf.kind === 'table' && leaf.isMap) return pairsOfTable(cx, leaf);
    if (leaf.kind === 'iterator') {
      if (leaf.isUsedUp || leaf.loopDepth !== cx.loopDepth) cx.refuse(refusals.iterator());
      leaf.isUsedUp = true;
      return partsOf(cx, leaf.elements);
    }
    if (leaf.kind === 'known' && isStandardIterable(leaf.value)) {
      return Array.from(leaf.value as Iterable<unknown>, (value) =>
        item(captured(cx, value, leaf.label ?? 'an element')),
      );
    }
    if (leaf.kind === 'term' && familyOf(leaf) === 'list') return [eachOf(leaf)];
    if (leaf.kind === 'term' && familyOf(leaf) === 'string') {
      return [
        eachOf(
          term(
            ir.method(leaf.expr, 'split', ir.text('')),
            listOf(() => STRING),
          ),
        ),
      ];
    }
    // A free-form part of the request may be a map or a list. Looping over the map throws.
    if (isContainer(familyOf(leaf)) && leaf.kind !== 'term' && leaf.kind !== 'part') {
      cx.refuse(refusals.unsupported('looping over an object', 'loop over its `Object.keys`, `values` or `entries`'));
    }
    cx.raise();
    return [];
  });
}

const FIRST_OF_ITS_KIND = '#isFirstOfItsKind';

/**
 * Stands for "no earlier element is equal to this one", where CEL has no way to say that. A search can leave it out,
 * since repeats do not change its answer. Anything else that needs it is refused.
 */
export function isFirstOfItsKind(test: Expr): boolean {
  return test.kind === 'call' && test.name === FIRST_OF_ITS_KIND;
}

/** For the part that lists a `Set`, what went into it. Its `size` can be counted on every release. */
export const membersListedBy = new WeakMap<ArrayPart, JsValue>();

function distinctParts(cx: Lowering, members: JsValue): readonly ArrayPart[] {
  const what = 'listing the members of a `Set`';
  const parts = partsOf(cx, members);
  const distinct = distinctList(cx, parts);
  if (distinct) return [eachOf(distinct)];
  const items = itemsIn(parts);
  if (items) {
    const isRepeat = (value: JsValue, i: number): Expr =>
      ir.or(...items.slice(0, i).map((earlier) => sameValueZero(cx, earlier, value, 'a `Set`')));
    return items.flatMap((value, i) => partsWhen(cx, ir.not(isRepeat(value, i)), () => [item(value)]));
  }
  if (!termOf(cx, sequence(parts))) {
    cx.refuseIfKept(
      refusals.noValue(
        'the members of this `Set` as a list',
        'use its `has` or `size`, or test its members with `every` or `some`',
      ),
      { list: ir.NULL, isLacking: isFirstOfItsKind },
    );
    return flatMapParts(cx, parts, (value) => [
      {
        kind: 'either',
        test: ir.call(FIRST_OF_ITS_KIND, ir.text(cx.freshName('member'))),
        then: [item(value)],
        otherwise: [],
      },
    ]);
  }
  const listed = indexedParts(cx, parts, what, (value, index, list) => {
    const position = termOf(cx, index)!.expr;
    if (list && !isOnly(itemsOf(list.type), 'null', 'bool', 'int', 'double', 'string'))
      cx.refuse(refusals.identity('a `Set`'));
    if (list && variantsOf(itemsOf(list.type), 'double').some(({ maybeNotFinite }) => maybeNotFinite))
      cx.refuse(refusals.unsupported(`${what} that may hold NaN`, 'use its `has` or `size`'));
    const isFirst = list && ir.binary(ir.method(list.expr, 'indexOf', (value as CelTerm).expr), '==', position);
    return partsWhen(cx, isFirst ?? cx.refuse(refusals.unsupported(what, 'use its `has` or `size`')), () => [
      item(value),
    ]);
  });
  membersListedBy.set(listed[0]!, members);
  return listed;
}

/** The members of a `Set` by CEL's `distinct`, where the target has it and it tells them apart as a `Set` does. */
export function distinctList(cx: Lowering, parts: readonly ArrayPart[]): CelTerm | undefined {
  if (itemsIn(parts) || !isAtLeast(cx.kubernetes, firstAccepted('distinct'))) return undefined;
  const list = termOf(cx, sequence(parts)) ?? flattenedTermOf(cx, sequence(parts));
  if (!list) return undefined;
  const members = itemsOf(list.type);
  const mayBeNaN = variantsOf(members, 'double').some(({ maybeNotFinite }) => maybeNotFinite);
  const isComparedByValue = isOnly(members, 'null', 'bool', 'int', 'double', 'string') && !mayBeNaN;
  return isComparedByValue ? term(ir.method(list.expr, 'distinct'), list.type) : undefined;
}

/** The elements, if their number is known. */
export function itemsIn(parts: readonly ArrayPart[]): JsValue[] | undefined {
  return parts.every((part) => part.kind === 'item') ? parts.map(({ value }) => value) : undefined;
}

export function arrayOfParts(parts: readonly ArrayPart[]): JsValue {
  const items = itemsIn(parts);
  return items ? arrayOf(items) : sequence(parts);
}

/**
 * Like `partsOf`, but joins several lists into one, so that a loop over them is written once, and keeps whole a named
 * list that takes long to write, so that it can become a variable.
 */
export function loopPartsOf(cx: Lowering, iterable: JsValue): readonly ArrayPart[] {
  const parts = partsOf(cx, iterable);
  const loops = (some: readonly ArrayPart[]): number =>
    some.reduce(
      (n, part) =>
        n + (part.kind === 'either' ? loops([...part.then, ...part.otherwise]) : Number(part.kind === 'each')),
      0,
    );
  const label = labelOf(iterable);
  const isOneLoop = loops(parts) === 1 && parts.length === 1;
  if (loops(parts) === 0 || (isOneLoop && label === undefined) || !holdsPlainData(cx, parts)) return parts;
  const list = termOf(cx, labelled(sequence(parts), label));
  const isWorthKeeping = list && sizeOf(list.expr) >= SMALLEST_KEPT && isOutsideLoops(list.expr);
  return list && (!isOneLoop || isWorthKeeping) ? [eachOf(list)] : parts;
}

/** Tuples and records made by the author would lose their types in a CEL list. */
function holdsPlainData(cx: Lowering, parts: readonly ArrayPart[]): boolean {
  return parts.every((part) => {
    if (part.kind === 'item') return leavesOf(part.value).every(({ kind }) => kind === 'term' || kind === 'known');
    if (part.kind === 'each')
      return cx.loop(part, (element, index) => holdsPlainData(cx, part.body(element, index)))[1];
    const side = (some: readonly ArrayPart[]) => (): boolean => holdsPlainData(cx, some);
    return cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => a && b);
  });
}

/** Replaces each element with the parts that `replace` gives for it. */
export function flatMapParts(
  cx: Lowering,
  parts: readonly ArrayPart[],
  replace: (value: JsValue) => readonly ArrayPart[],
  hints?: NameHints,
): readonly ArrayPart[] {
  return parts.flatMap((part) => {
    if (part.kind === 'item') return replace(part.value);
    const inner = (some: readonly ArrayPart[]): readonly ArrayPart[] => flatMapParts(cx, some, replace, hints);
    if (part.kind === 'either')
      return partsWhen(
        cx,
        part.test,
        () => inner(part.then),
        () => inner(part.otherwise),
      );
    return [
      tried(cx, { ...part, hints: part.hints ?? hints, body: (element, index) => inner(part.body(element, index)) }),
    ];
  });
}

/** Runs a loop's body once to record its throws and refusals here, where JavaScript runs it, and not at each later use.
 * Those uses see the variables as they are now. */
function tried(cx: Lowering, each: LoopPart): LoopPart {
  cx.loop(each, each.body);
  const { state } = cx;
  const body: LoopPart['body'] = (element, index) =>
    cx.startingFrom(state, state, () => cx.catching(() => each.body(element, index)).result).result;
  return { ...each, body };
}

/** Like `flatMapParts`, with each element's position, and the list if it had to be made. */
export function indexedParts(
  cx: Lowering,
  parts: readonly ArrayPart[],
  what: string,
  replace: (value: JsValue, index: JsValue, list?: CelTerm) => readonly ArrayPart[],
  hints?: NameHints,
): readonly ArrayPart[] {
  const items = itemsIn(parts);
  if (items) return items.flatMap((value, i) => replace(value, known(i)));
  if (holdsParts(cx, parts))
    return flatMapParts(cx, withPositions(cx, parts), (pair) => replace(...unpaired(pair)), hints);
  const range =
    termOf(cx, sequence(parts)) ??
    flattenedTermOf(cx, sequence(parts)) ??
    cx.refuse(refusals.noValue('a flattened array, so its elements have no position', 'use the position in each part'));
  // A list of constants is refused at once, since it can be written out instead.
  if (range.expr.kind === 'list') cx.require(TWO_VARIABLES_SINCE, what, WITHOUT_POSITIONS);
  cx.requirePositions(range.expr, what, WITHOUT_POSITIONS);
  return [
    tried(cx, { kind: 'each', range, indexed: true, hints, body: (element, index) => replace(element, index!, range) }),
  ];
}

/**
 * Like `indexedParts`, for an array or a string, and for code that may well use a position only to read its element, as
 * `for (let i = 0; i < xs.length; i++)` does. Then the loop needs no positions, and runs on every release.
 */
export function positionedParts(
  cx: Lowering,
  whole: JsValue,
  what: string,
  replace: (value: JsValue, index: JsValue) => readonly ArrayPart[],
  hints?: NameHints,
): readonly ArrayPart[] {
  const parts = partsOf(cx, whole);
  const items = itemsIn(parts);
  if (items) return items.flatMap((value, i) => replace(value, known(i)));
  if (holdsParts(cx, parts)) return indexedParts(cx, parts, what, replace, hints);
  const range = requireTerm(cx, sequence(parts));
  const list = whole.kind === 'term' ? whole.expr : range.expr;
  cx.requirePositions(range.expr, what, WITHOUT_POSITIONS);
  const body: LoopPart['body'] = (element, index) =>
    replace(element, term(noted(index!.expr, { positionOf: { list, element: element.expr } }), index!.type));
  return [tried(cx, { kind: 'each', range, indexed: true, hints, body })];
}
