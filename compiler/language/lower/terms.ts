/** Turns a value of any kind into one CEL expression (a term), where CEL can hold it. */
import { firstAccepted, type Expr } from '#cel';
import { same } from '../ir/node.js';
import { isOnly, itemsOf, listOf, mayBe, union } from '../ir/type.js';
import { listTerm, literalOf, mapTerm } from './constants.js';
import { familiesOf, isNullish } from './kinds.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import {
  choice,
  isKnown,
  labelled,
  labelOf,
  leavesOf,
  NEVER,
  term,
  testOf,
  type ArrayPart,
  type CelTerm,
  type JsValue,
  type LeafValue,
  type LoopPart,
} from './value.js';
import * as ir from '../ir/build.js';
import { holdsParts } from './part-elements.js';

/** One CEL expression for `value`, if CEL has a value of its kind. */
export function termOf(cx: Lowering, value: JsValue): CelTerm | undefined {
  const result = unlabelledTermOf(cx, value);
  return result && (labelled(result, labelOf(value)) as CelTerm);
}

function unlabelledTermOf(cx: Lowering, value: JsValue): CelTerm | undefined {
  switch (value.kind) {
    case 'term':
      return value;
    case 'known':
      return literalOf(cx, value.value);
    case 'choice':
      return cx.fork(
        value.test,
        () => termOf(cx, value.then),
        () => termOf(cx, value.otherwise),
        (then, otherwise) => then && otherwise && eitherTerm(value.test, then, otherwise),
      );
    case 'sequence':
      // As a CEL list, a match would lose its `groups` and `index`.
      return value.matchMembers ? undefined : listOfParts(cx, value.parts);
    case 'record': {
      const [layer, ...others] = value.layers;
      if (!layer || others.length > 0) return undefined;
      if ('spread' in layer) {
        const copied = layer.without.length === 0 ? termOf(cx, layer.spread) : undefined;
        return copied && isOnly(copied.type, 'map') ? copied : undefined;
      }
      return mapTerm([...layer.fields].map(([key, field]) => [key, termOf(cx, field)]));
    }
    case 'part':
      return value.part.term(cx);
    case 'unavailable':
      return cx.refuse(value.refusal);
    default:
      return undefined;
  }
}

export function requireTerm(cx: Lowering, value: JsValue): CelTerm {
  const result = termOf(cx, value) ?? flattenedTermOf(cx, value);
  if (result) return result;
  if (leavesOf(value).some(isNullish)) {
    return cx.refuse(refusals.noValue('`undefined`', 'give a default with `??`, or test for `undefined` first'));
  }
  const help =
    'use it up with `every`, `some`, `find`, `includes`, `join` or `length`, and leave out `undefined` first';
  return cx.refuse(refusals.noValue('a flattened array, a merged object, a function or `undefined`', help));
}

/**
 * A flattened array as one list, by `flatten`. This is the last resort: where the array is only looped over, nested
 * loops run on every release, and the solver can prove more about them.
 */
export function flattenedTermOf(cx: Lowering, value: JsValue): CelTerm | undefined {
  const list = value.kind === 'sequence' ? listOfParts(cx, value.parts, true) : undefined;
  if (list) {
    const instead = 'use it up with `every`, `some`, `find`, `includes`, `join` or `length`';
    cx.require(firstAccepted('flatten'), 'a flattened array as a value, or with positions', instead);
  }
  return list;
}

function flattenedEach(cx: Lowering, each: LoopPart): CelTerm | undefined {
  const [loop, inner] = cx.loop(each, (element, index) => listOfParts(cx, each.body(element, index), true));
  const lists = inner && ir.comprehension(loop, each.indexed ? 'transformList' : 'map', inner.expr);
  return lists && term(ir.method(lists, 'flatten'), inner.type);
}

function eitherTerm(test: Expr, then: CelTerm, otherwise: CelTerm): CelTerm {
  const join = testOf(then) && testOf(otherwise) ? ir.either : ir.conditional;
  return term(join(test, then.expr, otherwise.expr), union(then.type, otherwise.type));
}

function listOfParts(cx: Lowering, parts: readonly ArrayPart[], mayFlatten = false): CelTerm | undefined {
  const lists: (CelTerm | undefined)[] = [];
  let items: (CelTerm | undefined)[] = [];
  for (const [i, part] of parts.entries()) {
    if (part.kind === 'item') {
      items.push(termOf(cx, part.value));
      if (parts[i + 1]?.kind === 'item') continue;
      lists.push(listTerm(items));
      items = [];
    } else if (part.kind === 'each') {
      lists.push(listOfEach(cx, part) ?? (mayFlatten ? flattenedEach(cx, part) : undefined));
    } else {
      const side = (which: readonly ArrayPart[]) => (): CelTerm | undefined => listOfParts(cx, which, mayFlatten);
      lists.push(
        cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => a && b && eitherTerm(part.test, a, b)),
      );
    }
  }
  if (!lists.every((list) => list !== undefined)) return undefined;
  if (lists.length <= 1) return lists[0] ?? listTerm([]);
  const joined = lists.map(({ expr }) => expr).reduce((all, next) => ir.binary(all, '+', next));
  return term(
    joined,
    listOf(() => union(...lists.map(({ type }) => itemsOf(type)))),
  );
}

function listOfEach(cx: Lowering, each: LoopPart): CelTerm | undefined {
  const [loop, found] = cx.loop(each, (element, index) => {
    const single = atMostOne(cx, each.body(element, index));
    const value = single && cx.under(single.test, () => termOf(cx, single.value));
    return single && { test: single.test, value, isElement: value !== undefined && same(value.expr, element.expr) };
  });
  if (found && ir.booleanOf(found.test) === false) return listTerm([]);
  if (!found?.value) return undefined;
  const { expr, type } = found.value;
  const filter = ir.booleanOf(found.test) ? undefined : found.test;
  const list = (built: Expr): CelTerm =>
    term(
      built,
      listOf(() => type),
    );
  if (found.isElement && !filter && mayBe(each.range.type, 'list')) return list(loop.range);
  if (each.indexed) return list(ir.comprehension(loop, 'transformList', expr, filter));
  return list(
    found.isElement && filter ? ir.comprehension(loop, 'filter', filter) : ir.comprehension(loop, 'map', expr, filter),
  );
}

/** For parts that give one element or none: whether they do, and which. */
export function atMostOne(cx: Lowering, parts: readonly ArrayPart[]): { test: Expr; value: JsValue } | undefined {
  const [part, ...others] = parts;
  if (!part) return { test: ir.FALSE, value: NEVER };
  if (others.length > 0 || part.kind === 'each') return undefined;
  if (part.kind === 'item') return { test: ir.TRUE, value: part.value };
  return cx.fork(
    part.test,
    () => atMostOne(cx, part.then),
    () => atMostOne(cx, part.otherwise),
    (a, b) => a && b && { test: ir.either(part.test, a.test, b.test), value: choice(part.test, a.value, b.value) },
  );
}

/**
 * Turns a choice between values of one type into one term. `(c ? a : b).trim()` then has one `trim`, and not one for
 * each side. Constants stay apart unless `withConstants`, since an operation on them can be done at build time.
 */
export function gathered(cx: Lowering, given: JsValue, withConstants = false): JsValue {
  const value = cx.map(given, (leaf) => leaf);
  const isTaken = (leaf: LeafValue): boolean => !isNullish(leaf) && (withConstants || !isKnown(leaf));
  const taken = leavesOf(value).filter(isTaken);
  const families = taken.map((leaf) => familiesOf(leaf).filter((family) => family !== 'null'));
  const areAlike = families.some((widest) => families.flat().every((family) => widest.includes(family)));
  const isData = (leaf: LeafValue): boolean =>
    leaf.kind === 'term' || leaf.kind === 'known' || (leaf.kind === 'sequence' && !holdsParts(cx, leaf.parts));
  if (taken.length < 2 || !areAlike || !taken.every(isData)) return relabelled(value, given);
  const isAmongTaken = cx.test(value, (leaf) => ir.bool(isTaken(leaf)));
  const merged = cx.under(isAmongTaken, () =>
    termOf(
      cx,
      cx.map(value, (leaf) => (isTaken(leaf) ? leaf : NEVER)),
    ),
  );
  if (!merged) return value;
  const rest = (): JsValue => cx.map(value, (leaf) => (isTaken(leaf) ? NEVER : leaf));
  return cx.branch(isAmongTaken, () => labelled(merged, labelOf(given)), rest);
}

function relabelled(value: JsValue, given: JsValue): JsValue {
  return value.kind === 'choice' || value.kind === 'term' ? labelled(value, labelOf(value) ?? labelOf(given)) : value;
}

/** Applies an operation to each combination of values that `operands` can be, after merging those that are alike. */
export function withOperands(
  cx: Lowering,
  operands: readonly JsValue[],
  apply: (leaves: readonly LeafValue[]) => JsValue,
): JsValue {
  const next = (leaves: readonly LeafValue[]): JsValue => {
    const operand = operands[leaves.length];
    if (!operand) return apply(leaves);
    const meetsRequest = operands.some((other, i) => i !== leaves.length && !isKnown(other));
    const isNamedText =
      labelOf(operand) !== undefined && leavesOf(operand).every((leaf) => familiesOf(leaf).join() === 'string');
    const hasTerm = !leavesOf(operand).every(isKnown);
    return cx.use(gathered(cx, operand, meetsRequest || (isNamedText && hasTerm)), (leaf) => next([...leaves, leaf]));
  };
  return next([]);
}
