/** The operations that reduce an array to one value, such as `some`, `find` and `length`. These write the CEL loops. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, same } from '../ir/node.js';
import { COUNT, isOnly, itemsOf, mayBe, STRING, type IrType } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { isFirstOfItsKind, partsWhen, type NameHints } from './sequences.js';
import { atMostOne, requireTerm, termOf } from './terms.js';
import {
  item,
  known,
  NEVER,
  sequence,
  term,
  UNDEFINED,
  type LoopPart,
  type ListEnd,
  type ArrayPart,
  type CelTerm,
  type JsValue,
} from './value.js';
import { refusals } from './refusal.js';

/** Whether `holds` for any of `candidates`. Those after the first that it holds for cannot throw, as with `||`. */
export function firstThatHolds<T>(cx: Lowering, candidates: readonly T[], holds: (candidate: T) => Expr): Expr {
  const tests: Expr[] = [];
  for (const candidate of candidates) {
    const { result, throws } = cx.catching(() => holds(candidate));
    if (throws.length > 0) cx.rethrow(throws, ir.not(ir.or(...tests)));
    if (ir.booleanOf(result)) return result;
    tests.push(result);
  }
  return ir.or(...tests);
}

/** Whether `holds` is true of some element. As in JavaScript, the search starts at one end and stops at the first hit. */
export function someItem(
  cx: Lowering,
  parts: readonly ArrayPart[],
  holds: (value: JsValue) => Expr,
  hints?: NameHints,
  from: ListEnd = 'first',
): Expr {
  return firstThatHolds(cx, from === 'first' ? parts : parts.toReversed(), (part) =>
    somePart(cx, part, holds, hints, from),
  );
}

function somePart(
  cx: Lowering,
  part: ArrayPart,
  holds: (value: JsValue) => Expr,
  hints: NameHints,
  from: ListEnd,
): Expr {
  const inner = (some: readonly ArrayPart[]): Expr => someItem(cx, some, holds, hints, from);
  if (part.kind === 'item') return holds(part.value);
  if (part.kind === 'either' && isFirstOfItsKind(part.test)) return inner(part.then);
  if (part.kind === 'either')
    return cx.either(
      part.test,
      () => inner(part.then),
      () => inner(part.otherwise),
    );
  const throwsBefore = cx.throws.length;
  const each = { ...part, hints: part.hints ?? hints };
  const [loop, test] = cx.loop(
    each,
    (element, index) => inner(each.body(element, index)),
    (stops) => stops,
    from,
  );
  return (cx.throws.length === throwsBefore && asMembership(loop, test)) || ir.comprehension(loop, 'exists', test);
}

/** `xs.exists(x, x == y)` is `y in xs`. */
function asMembership({ range, variables }: ir.Loop, test: Expr): Expr | undefined {
  if (variables.length > 1 || test.kind !== 'binary' || test.operator !== '==') return undefined;
  const isElement = (side: Expr): boolean => same(side, ir.identifier(variables[0]));
  const sought = isElement(test.left) ? test.right : isElement(test.right) ? test.left : undefined;
  return sought && !freeNames(sought).has(variables[0]) && !same(sought, ir.NULL)
    ? ir.binary(sought, 'in', range)
    : undefined;
}

export function isNotEmpty(cx: Lowering, parts: readonly ArrayPart[]): Expr {
  return someItem(cx, parts, () => ir.TRUE);
}

/** The first element, or the last, or `none` if there is no element. */
export function endItem(cx: Lowering, parts: readonly ArrayPart[], end: ListEnd, none: JsValue = UNDEFINED): JsValue {
  const part = parts.at(end === 'first' ? 0 : -1);
  if (!part) return none;
  if (part.kind === 'item') return part.value;
  const rest = (): JsValue => endItem(cx, end === 'first' ? parts.slice(1) : parts.slice(0, -1), end, none);
  return cx.branch(isNotEmpty(cx, [part]), () => endOfPart(cx, part, end), rest);
}

function endOfPart(cx: Lowering, part: Exclude<ArrayPart, { kind: 'item' }>, end: ListEnd): JsValue {
  const inner = (some: readonly ArrayPart[]): JsValue => endItem(cx, some, end, NEVER);
  if (part.kind === 'either' && isFirstOfItsKind(part.test))
    return end === 'first'
      ? inner(part.then)
      : cx.refuse(
          refusals.noValue('the last member of this `Set`', 'look for it in the array that the `Set` is made from'),
        );
  if (part.kind === 'either')
    return cx.branch(
      part.test,
      () => inner(part.then),
      () => inner(part.otherwise),
    );
  const [loop, gives] = cx.loop(part, (element, index) => isNotEmpty(cx, part.body(element, index)));
  const pick = (list: Expr): Expr =>
    ir.member(list, end === 'first' ? ir.int(0) : ir.binary(ir.size(list), '-', ir.int(1)));
  const isList = mayBe(part.range.type, 'list');
  const position = (): Expr => {
    if (ir.booleanOf(gives)) return end === 'first' ? ir.int(0) : ir.binary(ir.size(loop.range), '-', ir.int(1));
    return pick(ir.comprehension(loop, 'transformList', ir.identifier(loop.variables[0]), gives));
  };
  const index = part.indexed ? term(position(), COUNT) : undefined;
  const giving = isList && ir.booleanOf(gives) ? loop.range : ir.comprehension(loop, 'filter', gives);
  const found = term(
    index ? ir.member(loop.range, index.expr) : pick(giving),
    isList ? itemsOf(part.range.type) : STRING,
  );
  return inner(part.body(found, index));
}

export function lengthOf(cx: Lowering, parts: readonly ArrayPart[]): JsValue {
  const fixed = parts.filter(({ kind }) => kind === 'item').length;
  const counts = parts.flatMap((part) => (part.kind === 'item' ? [] : [lengthOfPart(cx, part)]));
  if (counts.length === 0) return known(fixed);
  const total = [...counts, ...(fixed > 0 ? [ir.int(fixed)] : [])].reduce((sum, next) => ir.binary(sum, '+', next));
  return term(total, [{ kind: 'int', least: fixed }]);
}

function lengthOfPart(cx: Lowering, part: Exclude<ArrayPart, { kind: 'item' }>): Expr {
  const count = (some: readonly ArrayPart[]): Expr => termOf(cx, lengthOf(cx, some))!.expr;
  if (part.kind === 'either') {
    return cx.fork(
      part.test,
      () => count(part.then),
      () => count(part.otherwise),
      (a, b) => ir.conditional(part.test, a, b),
    );
  }
  const [loop, { test, each }] = cx.loop(part, (element, index) => {
    const body = part.body(element, index);
    const single = atMostOne(cx, body);
    return single ? { test: single.test } : { each: count(body) };
  });
  const macro = part.indexed ? 'transformList' : 'map';
  if (each) return ir.method(ir.comprehension(loop, macro, each), 'sum');
  if (ir.booleanOf(test) !== undefined) return ir.booleanOf(test) ? ir.size(loop.range) : ir.int(0);
  return ir.size(
    part.indexed ? ir.comprehension(loop, macro, ir.int(1), test) : ir.comprehension(loop, 'filter', test),
  );
}

/** CEL cannot flatten, so `merge` turns each inner loop into one element: a sum over `flatMap` is a sum of sums. */
export function withoutNesting(
  cx: Lowering,
  parts: readonly ArrayPart[],
  merge: (inner: readonly ArrayPart[]) => JsValue,
): ArrayPart[] {
  return parts.map((part) => {
    if (part.kind === 'item') return part;
    if (part.kind === 'either') {
      return {
        ...part,
        then: withoutNesting(cx, part.then, merge),
        otherwise: withoutNesting(cx, part.otherwise, merge),
      };
    }
    const body: LoopPart['body'] = (element, index) => {
      const inner = part.body(element, index);
      return atMostOne(cx, inner) ? inner : partsWhen(cx, isNotEmpty(cx, inner), () => [item(merge(inner))]);
    };
    return { ...part, body };
  });
}

export function sumOf(cx: Lowering, parts: readonly ArrayPart[], type: IrType): CelTerm {
  const list = requireTerm(cx, sequence(withoutNesting(cx, parts, (inner) => sumOf(cx, inner, type))));
  // The sum of `[]` is an int, whatever the list might have held.
  const summed = (expr: Expr): Expr => {
    if (expr.kind === 'conditional') return ir.conditional(expr.condition, summed(expr.then), summed(expr.otherwise));
    if (expr.kind !== 'list' || expr.elements.length > 0) return ir.method(expr, 'sum');
    return isOnly(type, 'int') ? ir.int(0) : ir.double(0);
  };
  return term(summed(list.expr), type);
}
