/** JavaScript has one kind of number. CEL has ints and doubles, which do not mix and divide differently. */
import type { BinaryOperator, Expr } from '#cel';
import { isInert } from '#language/load';
import * as ir from '../ir/build.js';
import { noted } from '../ir/node.js';
import { ANY_DOUBLE, DOUBLE, INT, isOnly, variantsOf } from '../ir/type.js';
import { foldedCall, numberTerm } from './constants.js';
import { familiesOf, familyOf, whenOf } from './kinds.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { gathered, requireTerm, withOperands } from './terms.js';
import { boolean, is, isKnown, known, term, type LeafValue, type CelTerm, type JsValue } from './value.js';

export type Arithmetic = '+' | '-' | '*' | '/' | '%' | '**';
export type Ordering = '<' | '<=' | '>' | '>=';

const FOLDS: Readonly<Record<Arithmetic | Ordering, (a: number, b: number) => number | boolean>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const MIRRORED: Readonly<Record<Ordering, Ordering>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

export const isInt = ({ type }: CelTerm): boolean => isOnly(type, 'int');
export const leastOf = (value: CelTerm): number =>
  (isInt(value) ? variantsOf(value.type, 'int')[0]?.least : undefined) ?? -Infinity;
export const mayBeNotFinite = ({ type }: CelTerm): boolean =>
  variantsOf(type, 'double').some((each) => each.maybeNotFinite);

export function asDouble(value: CelTerm): Expr {
  const whole = ir.intOf(value.expr);
  if (whole !== undefined) return ir.double(whole);
  return isOnly(value.type, 'double') ? value.expr : ir.call('double', value.expr);
}

/** What an operator that wants a number makes of `value`. */
export function numberOf(cx: Lowering, value: JsValue): JsValue {
  return cx.use(value, (leaf) => {
    if (isKnown(leaf) && !['map', 'function', 'other'].includes(familyOf(leaf)) && isInert(leaf.value))
      return foldedCall(cx, () => Number(leaf.value));
    const others = familiesOf(leaf).filter((family) => !['number', 'boolean', 'null'].includes(family));
    if (leaf.kind !== 'term' || others.length > 0) {
      const help = "test it with `typeof x === 'number'` first, or convert a string with `Number(x)`";
      return cx.refuse(refusals.conversion('what may be a string or an object', 'a number', help));
    }
    return whenOf(
      cx,
      leaf,
      ['number'],
      (number) => number,
      (rest) =>
        whenOf(
          cx,
          rest,
          ['null'],
          () => known(0),
          (flag) =>
            cx.branch(
              requireTerm(cx, flag).expr,
              () => known(1),
              () => known(0),
            ),
        ),
    );
  });
}

/** Applies `apply` to numbers as terms, and `fold` to those that are all constants. A NaN spreads. */
export function withNumbers(
  cx: Lowering,
  values: readonly JsValue[],
  fold: (...constants: number[]) => unknown,
  apply: (...terms: CelTerm[]) => JsValue,
): JsValue {
  return withOperands(
    cx,
    values.map((value) => numberOf(cx, value)),
    (leaves) => {
      if (leaves.every(isKnown)) return known(fold(...leaves.map(({ value }) => value as number)));
      if (leaves.some((leaf) => is(leaf, NaN))) return known(fold(...leaves.map(() => NaN)));
      return apply(...leaves.map((leaf) => requireTerm(cx, leaf)));
    },
  );
}

export function arithmetic(cx: Lowering, left: JsValue, operator: Arithmetic, right: JsValue): JsValue {
  const operands = [left, right].map((operand) => gathered(cx, operand, true));
  if (operator === '**' && is(right, 0)) return known(1);
  return withNumbers(cx, operands, FOLDS[operator], (a, b) => {
    if (operator === '**') return power(cx, a, b);
    if (operator === '%') return remainder(cx, a, b);
    if (ir.intOf(b.expr) === (operator === '+' || operator === '-' ? 0 : 1)) return a;
    if (operator === '+' && ir.intOf(a.expr) === 0) return b;
    if (operator !== '/' && isInt(a) && isInt(b)) return intArithmetic(a, operator, b);
    const mayDivideByZero = operator === '/' && !isNotZero(cx, b);
    const type = mayDivideByZero || mayBeNotFinite(a) || mayBeNotFinite(b) ? ANY_DOUBLE : DOUBLE;
    const result = ir.binary(asDouble(a), operator, asDouble(b));
    const divisor = (operator === '/' && isInt(a) && ir.intOf(b.expr)) || 0;
    return term(
      divisor > 0 ? noted(result, { fraction: { dividend: a.expr, least: leastOf(a), divisor } }) : result,
      type,
    );
  });
}

function intArithmetic(a: CelTerm, operator: '+' | '-' | '*', b: CelTerm): CelTerm {
  const [x, y] = [leastOf(a), leastOf(b)];
  const least = { '+': x + y, '-': x - (ir.intOf(b.expr) ?? Infinity), '*': x >= 0 && y >= 0 ? x * y : -Infinity }[
    operator
  ];
  return term(ir.binary(a.expr, operator, b.expr), [{ kind: 'int', least }]);
}

function isNotZero(cx: Lowering, value: CelTerm): boolean {
  if (value.expr.kind === 'literal') return Number(value.expr.value) !== 0;
  const holds = (operator: BinaryOperator): boolean =>
    cx.facts.decide(ir.binary(value.expr, operator, ir.int(0))) === true;
  return leastOf(value) > 0 || holds('!=') || holds('>');
}

function remainder(cx: Lowering, a: CelTerm, b: CelTerm): JsValue {
  if (!isInt(b) || mayBeNotFinite(a)) {
    const help = 'make both sides whole first, with `Math.trunc`, or declare the fields as `Int`';
    return cx.refuse(refusals.unsupported('`%` on numbers that may have a fraction', help));
  }
  const whole = (dividend: Expr): Expr => ir.binary(dividend, '%', b.expr);
  const result = (): CelTerm => {
    if (isInt(a)) return term(whole(a.expr), leastOf(a) >= 0 ? [{ kind: 'int', least: 0 }] : INT);
    const truncated = ir.call('int', a.expr);
    const fraction = ir.binary(asDouble(a), '-', ir.call('double', truncated));
    return term(ir.binary(ir.call('double', whole(truncated)), '+', fraction), DOUBLE);
  };
  if (isNotZero(cx, b)) return result();
  return ir.intOf(b.expr) === 0 ? known(NaN) : cx.branch(ir.binary(b.expr, '!=', ir.int(0)), result, () => known(NaN));
}

function power(cx: Lowering, base: CelTerm, exponent: CelTerm): JsValue {
  const times = ir.intOf(exponent.expr) ?? 0;
  if (times < 1 || times > (isInt(base) ? 4 : 2)) {
    return cx.refuse(refusals.unsupported('a power other than a small, constant one', 'write out the product'));
  }
  return Array<JsValue>(times)
    .fill(base)
    .reduce((product, factor) => arithmetic(cx, product, '*', factor));
}

export function negated(cx: Lowering, value: JsValue): JsValue {
  return withNumbers(
    cx,
    [value],
    (a) => -a,
    ({ expr, type }) =>
      term(
        { kind: 'unary', operator: '-', operand: expr },
        type.map((variant) => (variant.kind === 'int' ? INT[0]! : variant)),
      ),
  );
}

export function ordered(cx: Lowering, left: JsValue, operator: Ordering, right: JsValue): JsValue {
  const isText = (leaf: LeafValue): boolean => familiesOf(leaf).join() === 'string';
  return withOperands(cx, [left, right], ([a, b]) => {
    if (isKnown(a!) && isKnown(b!) && isText(a) && isText(b))
      return known(FOLDS[operator](a.value as never, b.value as never));
    if (isText(a!) && isText(b!))
      return boolean(comparison(requireTerm(cx, a!).expr, operator, requireTerm(cx, b!).expr));
    // An array becomes text, and two texts are compared as texts.
    if ([a!, b!].every((leaf) => isText(leaf) || familiesOf(leaf).includes('list')))
      cx.refuse(refusals.conversion('what may be an array', 'text', 'compare its `length`, or one of its elements'));
    if (is(a!, undefined) || is(b!, undefined)) return known(false);
    return withNumbers(cx, [a!, b!], FOLDS[operator], (x, y) => boolean(orderedTerms(x, operator, y)));
  });
}

/** In JavaScript a NaN is neither less nor greater than anything. In CEL it is an error to ask. */
export function orderedTerms(a: CelTerm, operator: Ordering, b: CelTerm): Expr {
  const limit = ir.intOf(b.expr);
  if (limit !== undefined && leastOf(a) >= limit + (operator === '>' || operator === '<=' ? 1 : 0)) {
    return ir.bool(operator === '>' || operator === '>=');
  }
  const isNumber = (side: CelTerm): Expr =>
    mayBeNotFinite(side) && ir.argumentOf(side.expr, 'double')?.kind !== 'literal'
      ? ir.binary(side.expr, '==', side.expr)
      : ir.TRUE;
  return ir.and(isNumber(a), isNumber(b), comparison(a.expr, operator, b.expr));
}

function comparison(a: Expr, operator: Ordering, b: Expr): Expr {
  return a.kind === 'literal' ? ir.binary(b, MIRRORED[operator], a) : ir.binary(a, operator, b);
}

/** A position, as JavaScript's methods read one: without its fraction, and 0 for NaN. */
export function positionOf(cx: Lowering, value: JsValue): CelTerm {
  const whole = cx.use(numberOf(cx, value), (leaf) => {
    if (isKnown(leaf))
      return numberTerm(Math.max(-(2 ** 31), Math.min(2 ** 31, Math.trunc(leaf.value as number) || 0)));
    const number = requireTerm(cx, leaf);
    if (isInt(number)) return number;
    if (mayBeNotFinite(number))
      cx.refuse(refusals.unsupported('a position that may not be finite', 'rule out a division by zero first'));
    return term(ir.call('int', number.expr), INT);
  });
  return requireTerm(cx, whole);
}
