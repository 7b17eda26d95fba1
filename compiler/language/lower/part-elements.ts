/**
 * Positions in an array that holds parts of a mutation's object. The usual way makes a CEL list of the elements, which
 * would copy them, and an edit of a copy is lost.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { noted, notesOf, same } from '../ir/node.js';
import { COUNT, itemsOf, mayBe } from '../ir/type.js';
import { endItem, lengthOf } from './consumers.js';
import { strictlyEqual } from './equality.js';
import type { Lowering } from './lowering.js';
import { arithmetic, isInt, orderedTerms } from './numbers.js';
import { refusals } from './refusal.js';
import { flatMapParts, partsWhen } from './sequences.js';
import { requireTerm } from './terms.js';
import { is, item, known, leavesOf, paired, term, UNDEFINED, unpaired } from './value.js';
import type { ArrayPart, JsValue, LeafValue, LoopPart } from './value.js';

/** Whether a value is a part of the object, or has one inside. */
export function holdsPart(cx: Lowering, value: JsValue): boolean {
  if (!cx.state.edits) return false;
  return leavesOf(value).some((leaf) => {
    if (leaf.kind === 'sequence') return holdsParts(cx, leaf.parts);
    if (leaf.kind !== 'record') return leaf.kind === 'part';
    const members = leaf.layers.flatMap((layer) => ('fields' in layer ? [...layer.fields.values()] : [layer.spread]));
    return members.some((member) => holdsPart(cx, member));
  });
}

export function holdsParts(cx: Lowering, parts: readonly ArrayPart[]): boolean {
  if (!cx.state.edits) return false;
  return parts.some((part) => {
    if (part.kind === 'item') return holdsPart(cx, part.value);
    if (part.kind === 'each') return cx.loop(part, (...at) => holdsParts(cx, part.body(...at)))[1];
    const side = (some: readonly ArrayPart[]) => (): boolean => holdsParts(cx, some);
    return cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => a || b);
  });
}

function givesOneEach(cx: Lowering, each: LoopPart): boolean {
  const isOne = (parts: readonly ArrayPart[]): boolean => parts.length === 1 && parts[0]!.kind === 'item';
  return mayBe(each.range.type, 'list') && cx.loop(each, (...at) => isOne(each.body(...at)))[1];
}

/** Each element `paired` with its position. */
export function withPositions(
  cx: Lowering,
  parts: readonly ArrayPart[],
  start: JsValue = known(0),
): readonly ArrayPart[] {
  const plus = (a: JsValue, b: JsValue): JsValue => (is(a, 0) ? b : is(b, 0) ? a : arithmetic(cx, a, '+', b));
  return parts.flatMap((part, i): readonly ArrayPart[] => {
    const offset = plus(start, lengthOf(cx, parts.slice(0, i)));
    if (part.kind === 'item') return [paired(part.value, offset)];
    if (part.kind === 'either') {
      const side = (some: readonly ArrayPart[]) => (): readonly ArrayPart[] => withPositions(cx, some, offset);
      return partsWhen(cx, part.test, side(part.then), side(part.otherwise));
    }
    if (!mayBe(part.range.type, 'list')) cx.refuse(refusals.unorderedKeys());
    const each = { ...part, indexed: true };
    const isPlain = givesOneEach(cx, each);
    const body: LoopPart['body'] = (element, index) => {
      const earlier: LoopPart['body'] = (other, at) =>
        partsWhen(cx, ir.binary(at!.expr, '<', index!.expr), () => part.body(other, at));
      const own = isPlain
        ? term(noted(index!.expr, { positionOf: { list: part.range.expr, element: element.expr } }), COUNT)
        : lengthOf(cx, [{ ...each, body: earlier, hints: ['earlier', 'j'] }]);
      return withPositions(cx, part.body(element, index), plus(offset, own));
    };
    return [{ ...each, body }];
  });
}

export function elementOfParts(cx: Lowering, parts: readonly ArrayPart[], position: LeafValue): JsValue {
  const [first, ...others] = parts;
  if (!first) return UNDEFINED;
  if (first.kind === 'either') {
    const side = (some: readonly ArrayPart[]) => (): JsValue => elementOfParts(cx, [...some, ...others], position);
    return cx.branch(first.test, side(first.then), side(first.otherwise));
  }
  const search = (): JsValue => {
    const hits = flatMapParts(cx, withPositions(cx, parts), (pair) => {
      const [element, at] = unpaired(pair);
      return partsWhen(cx, strictlyEqual(cx, at, position), () => [item(element)]);
    });
    return endItem(cx, hits, 'first');
  };
  const index = requireTerm(cx, position);
  if (first.kind === 'item' && is(position, 0)) return first.value;
  if (first.kind === 'item' || !isInt(index) || !givesOneEach(cx, first)) return search();

  const { expr: list, type } = first.range;
  const at = (element: Expr): JsValue => endItem(cx, first.body(term(element, itemsOf(type)), index), 'first');
  const own = notesOf(index.expr).positionOf;
  if (own && same(own.list, list)) return at(own.element);
  const isInside = ir.and(
    orderedTerms(index, '>=', term(ir.int(0), COUNT)),
    orderedTerms(term(ir.size(list), COUNT), '>', index),
  );
  const later = (): JsValue =>
    cx.use(arithmetic(cx, index, '-', term(ir.size(list), COUNT)), (rest) => elementOfParts(cx, others, rest));
  return cx.branch(isInside, () => at(ir.member(list, index.expr)), later);
}
