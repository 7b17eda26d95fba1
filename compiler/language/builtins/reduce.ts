/** CEL has no fold. `reduce` is written out over a known number of elements, and is a `sum()` over the rest. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, same } from '../ir/node.js';
import { ANY_DOUBLE, INT, isOnly, union, type IrType } from '../ir/type.js';
import { isNotEmpty, sumOf } from '../lower/consumers.js';
import type { Lowering } from '../lower/lowering.js';
import { asDouble } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { flatMapParts, itemsIn, loopPartsOf } from '../lower/sequences.js';
import { requireTerm, termOf } from '../lower/terms.js';
import { item, known, term, UNDEFINED, type LeafValue, type CelTerm, type JsValue } from '../lower/value.js';
import { callbackOf } from './callbacks.js';

export function reduced(cx: Lowering, array: LeafValue, fn: JsValue = UNDEFINED, initial?: JsValue): JsValue {
  const parts = loopPartsOf(cx, array);
  const items = itemsIn(parts);
  const { hints } = callbackOf(cx, fn, array);
  if (items) {
    const [first, ...rest] = initial ? [initial, ...items] : items;
    return rest.reduce<JsValue>(
      (total, element, i) => cx.call(fn, [total, element, known(initial ? i : i + 1), array]),
      first ?? cx.raise(),
    );
  }
  const notASum = (): never =>
    cx.refuse(
      refusals.unsupported(
        'a `reduce` that is no sum of numbers',
        'write it as `(sum, x) => sum + …`, of `asApproximateFloat()` for quantities; or use `every`, `flatMap`, `join` or `Math.max`',
      ),
    );
  const start = termOf(cx, initial ?? known(0));
  if (!start || !isOnly(start.type, 'int', 'double')) return notASum();
  if (!initial) cx.raise(ir.not(isNotEmpty(cx, parts)));

  const position: JsValue = {
    kind: 'unavailable',
    refusal: refusals.unsupported('the position in `reduce`', 'use `map` with it first'),
  };
  const total = cx.freshName('total');
  let type: IrType = start.type;
  /** Runs the callback on a placeholder for the total so far, and gives what it adds to that. */
  const summand = (element: JsValue, totalType = INT): CelTerm => {
    const { result: next, throws } = cx.catching(() =>
      termOf(cx, cx.call(fn, [term(ir.identifier(total), totalType), element, position, array])),
    );
    const added = next && isOnly(next.type, 'int', 'double') ? addedIn(next.expr, total) : undefined;
    if (!next || !added || throws.some(({ condition }) => freeNames(condition).has(total))) return notASum();
    cx.rethrow(throws);
    // With no initial value the first element is taken as it is, so only a plain sum treats all alike.
    if (!initial && !same(withoutDouble(added), withoutDouble(requireTerm(cx, element).expr))) return notASum();
    type = union(type, next.type);
    return term(added, next.type);
  };
  const summands = flatMapParts(cx, parts, (element) => [item(summand(element))], hints?.slice(1));
  const isWhole = isOnly(type, 'int');
  // The total was taken for an integer, which hides what `Math.ceil(sum)` and the like do to a fraction.
  if (!isWhole) cx.catching(() => flatMapParts(cx, parts, (element) => [item(summand(element, type))]));
  const converted = flatMapParts(cx, summands, (value) => [
    item(isWhole ? value : term(asDouble(requireTerm(cx, value)), ANY_DOUBLE)),
  ]);
  const lead = ir.intOf(start.expr) === 0 ? [] : [item(isWhole ? start : term(asDouble(start), ANY_DOUBLE))];
  return sumOf(cx, [...lead, ...converted], isWhole ? INT : type.filter(({ kind }) => kind === 'double'));
}

/** What `next` adds to the total so far, if that is all that it does with it. */
function addedIn(next: Expr, total: string): Expr | undefined {
  const isTotal = (expr: Expr): boolean => same(withoutDouble(expr), ir.identifier(total));
  const isFree = (expr: Expr): boolean => !freeNames(expr).has(total);
  if (isTotal(next)) return next.kind === 'identifier' ? ir.int(0) : ir.double(0);
  if (next.kind === 'conditional' && isFree(next.condition)) {
    const [then, otherwise] = [addedIn(next.then, total), addedIn(next.otherwise, total)];
    return then && otherwise && ir.conditional(next.condition, then, otherwise);
  }
  if (next.kind !== 'binary' || (next.operator !== '+' && next.operator !== '-')) return undefined;
  const { left, operator, right } = next;
  if (isTotal(left) && isFree(right)) return operator === '+' ? right : { kind: 'unary', operator, operand: right };
  if (isTotal(right) && isFree(left) && operator === '+') return left;
  const inner = isFree(right) ? addedIn(left, total) : undefined;
  return inner && ir.binary(inner, operator, right);
}

function withoutDouble(expr: Expr): Expr {
  return ir.argumentOf(expr, 'double') ?? expr;
}
