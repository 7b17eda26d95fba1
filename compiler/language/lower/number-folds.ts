/** Sums, counts and extremes, of numbers and of quantities. See folds.ts. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, same } from '../ir/node.js';
import { ANY_DOUBLE, INT, isOnly, union, type IrType } from '../ir/type.js';
import { endItem, lengthOf, someItem, sumOf } from './consumers.js';
import { isSameValue, settled } from './joins.js';
import type { Lowering } from './lowering.js';
import { arithmetic, asDouble, mayBeNotFinite } from './numbers.js';
import { sumOfQuantities } from './quantity-sums.js';
import { arrayOfParts, eachOf, flatMapParts, iteratorOver, partsWhen } from './sequences.js';
import { requireTerm, termOf } from './terms.js';
import { is, isKnown, item, known, leavesOf, NEVER, term } from './value.js';
import type { ArrayPart, JsValue } from './value.js';
import { type FoldRule, type Accumulator, CARRIED, stepsIn, casesOf, nestable, supposing } from './fold-steps.js';

function withoutDouble(expr: Expr): Expr {
  return ir.argumentOf(expr, 'double') ?? expr;
}

/** What `next` adds to the total so far, if that is all that it does with it. */
export function addedIn(next: Expr, total: string): Expr | undefined {
  const isTotal = (expr: Expr): boolean => same(withoutDouble(expr), ir.identifier(total));
  const isFree = (expr: Expr): boolean => !freeNames(expr).has(total);
  if (isTotal(next)) return next.kind === 'identifier' ? ir.int(0) : ir.double(0);
  if (ir.argumentOf(next, 'double')) {
    const inner = addedIn(withoutDouble(next), total);
    return inner && ir.call('double', inner);
  }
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

export function numberSum(cx: Lowering, accumulator: Accumulator): FoldRule {
  const { initial, held, name } = accumulator;
  const isWhole = isOnly(held.type, 'int');
  const type = isWhole ? INT : held.type.filter(({ kind }) => kind === 'double');
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined => {
    const next = termOf(cx, value);
    const added = next && addedIn(next.expr, name);
    if (!added) return undefined;
    const isDouble = isOnly(next.type, 'double') && next.expr.kind === 'binary';
    return [item(term(isWhole || isDouble ? added : ir.call('double', added), type))];
  };
  return nestable(cx, 'sum', accumulator, stepOf, (steps) => {
    if (isWhole) return arithmetic(cx, initial, '+', sumOfIntegers(cx, steps));
    const start = requireTerm(cx, initial);
    const lead = ir.intOf(start.expr) === 0 ? [] : [item(term(asDouble(start), ANY_DOUBLE))];
    const total = sumOf(cx, [...lead, ...steps], type);
    // The sum of an empty list is the integer 0.
    return lead.length > 0 ? total : term(total.expr, union(INT, type));
  });
}

/**
 * For `guard && beats(candidate, held) ? candidate : held`, the candidate under its guard.
 * @param contest Gives the candidate of a test that it is better than the placeholder.
 */
function candidateIn(
  cx: Lowering,
  { held, name }: Accumulator,
  value: JsValue,
  contest: (test: Expr) => Expr | undefined,
): readonly ArrayPart[] | undefined {
  const cases = casesOf(value);
  if (!cases) return undefined;
  const isKept = isSameValue(cases.otherwise, held);
  if (!isKept && !isSameValue(cases.then, held)) return undefined;
  const tests = ir.operandsOf(isKept ? cases.test : ir.not(cases.test), '&&');
  const [comparison, ...others] = tests.filter((test) => freeNames(test).has(name));
  const guard = ir.and(...tests.filter((test) => test !== comparison));
  const winner = cx.under(guard, () => termOf(cx, settled(cx, isKept ? cases.then : cases.otherwise)));
  const compared = comparison && others.length === 0 ? contest(comparison) : undefined;
  if (!winner || !compared || !same(winner.expr, compared)) return undefined;
  // A candidate that may be NaN has a test for that in its guard.
  const type = asFinite(winner.type);
  return partsWhen(cx, guard, () => [item(term(winner.expr, type))]);
}

export function extremeNumber(cx: Lowering, accumulator: Accumulator, which: 'min' | 'max'): FoldRule {
  const { initial, held } = accumulator;
  const contest = (test: Expr): Expr | undefined => {
    if (test.kind !== 'binary' || !/^[<>]/.test(test.operator)) return undefined;
    const [winner, loser] =
      test.operator.startsWith('>') === (which === 'max') ? [test.left, test.right] : [test.right, test.left];
    return same(loser, held.expr) ? winner : undefined;
  };
  const native = known(Reflect.get(Math, which));
  const ofAll = (parts: readonly ArrayPart[]): JsValue =>
    cx.call(native, [{ ...iteratorOver(cx, arrayOfParts(parts)), isSpread: true }]);
  // The placeholder is no NaN, since the first value is none and a NaN wins no comparison.
  const asNumber = (expr: Expr): Expr => supposing(expr, ir.binary(held.expr, '==', held.expr), true);
  const withoutTestForNaN = (value: JsValue): JsValue => {
    if (value.kind === 'term') return term(asNumber(value.expr), value.type);
    if (value.kind !== 'choice') return value;
    const test = asNumber(value.test);
    return ir.booleanOf(test) ? withoutTestForNaN(value.then) : { ...value, test };
  };
  // The placeholder of a loop around this one is no NaN either, if that loop is to be such a fold.
  const start =
    initial.kind === 'term' && initial.expr.kind === 'identifier' && initial.expr.name.startsWith(CARRIED)
      ? term(initial.expr, asFinite(initial.type))
      : initial;
  const isNumber = leavesOf(start).every((leaf) => (leaf.kind === 'term' ? !mayBeNotFinite(leaf) : !is(leaf, NaN)));
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined =>
    isNumber ? candidateIn(cx, accumulator, withoutTestForNaN(value), contest) : undefined;
  return nestable(cx, which, accumulator, stepOf, (steps) => {
    if (is(start, which === 'max' ? -Infinity : Infinity)) return ofAll(steps);
    const isFinite = leavesOf(start).every((leaf) => !isKnown(leaf) || Number.isFinite(leaf.value));
    return isFinite ? ofAll([item(start), ...steps]) : cx.call(native, [start, ofAll(steps)]);
  });
}

function asFinite(type: IrType): IrType {
  return type.map((each) => (each.kind === 'double' ? { kind: each.kind } : each));
}

export function quantitySum(cx: Lowering, accumulator: Accumulator): FoldRule {
  const { initial, held } = accumulator;
  const amountsIn = (expr: Expr): ArrayPart[] | undefined => {
    if (same(expr, held.expr)) return [];
    if (expr.kind !== 'call' || !expr.target || (expr.name !== 'add' && expr.name !== 'sub')) return undefined;
    const isSwapped = expr.name === 'add' && same(expr.args[0]!, held.expr);
    const [rest, amount] = isSwapped ? [expr.args[0]!, expr.target] : [expr.target, expr.args[0]!];
    const before = amountsIn(rest);
    // `add` also takes an integer.
    const zero = ir.call('quantity', ir.text('0'));
    const isQuantity = expr.name === 'add' && amount.kind === 'call' && /^(quantity|add|sub)$/.test(amount.name);
    return before && [...before, item(term(isQuantity ? amount : ir.method(zero, expr.name, amount), held.type))];
  };
  return {
    stepsTo: (after) =>
      stepsIn(cx, accumulator, after, (value) => (value.kind === 'term' ? amountsIn(value.expr) : undefined)),
    total: (steps) => sumOfQuantities(cx, requireTerm(cx, initial), steps),
  };
}

export function extremeQuantity(
  cx: Lowering,
  accumulator: Accumulator,
  beats: 'isGreaterThan' | 'isLessThan',
): FoldRule {
  const { initial, held } = accumulator;
  const contest = (test: Expr): Expr | undefined => {
    const isByOrder = test.kind === 'binary' && ir.intOf(test.right) === 0 && /^[<>]$/.test(test.operator);
    const call = isByOrder ? test.left : test;
    if (call.kind !== 'call' || !call.target || !(isByOrder ? /^compareTo$/ : /^is(Greater|Less)Than$/).test(call.name))
      return undefined;
    const isGreater = isByOrder ? test.operator === '>' : call.name === 'isGreaterThan';
    const [winner, loser] =
      isGreater === (beats === 'isGreaterThan') ? [call.target, call.args[0]!] : [call.args[0]!, call.target];
    return same(loser, held.expr) ? winner : undefined;
  };
  return nestable(
    cx,
    beats,
    accumulator,
    (value) => candidateIn(cx, accumulator, value, contest),
    (steps) => {
      const all = [eachOf(requireTerm(cx, arrayOfParts([item(initial), ...steps])))];
      const isBeaten = (one: JsValue): Expr =>
        someItem(cx, all, (other) => ir.method(requireTerm(cx, other).expr, beats, requireTerm(cx, one).expr), [
          'other',
        ]);
      const unbeaten = flatMapParts(cx, all, (one) => partsWhen(cx, ir.not(isBeaten(one)), () => [item(one)]), [
        'amount',
      ]);
      return endItem(cx, unbeaten, 'first', NEVER);
    },
  );
}

/** A sum of ones is a count. */
export function sumOfIntegers(cx: Lowering, steps: readonly ArrayPart[]): JsValue {
  const isOne = (parts: readonly ArrayPart[]): boolean =>
    parts.every((part) => {
      if (part.kind === 'item') return part.value.kind === 'term' && ir.intOf(part.value.expr) === 1;
      if (part.kind === 'either') return isOne(part.then) && isOne(part.otherwise);
      return cx.loop(part, (...each) => isOne(part.body(...each)))[1];
    });
  return isOne(steps) ? lengthOf(cx, steps) : sumOf(cx, steps, INT);
}
