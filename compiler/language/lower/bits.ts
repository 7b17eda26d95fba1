/**
 * Bit operators. CEL has none, so one side has to be a constant, and the operator becomes division and remainder:
 * `mode & 0o070` is `mode % 64 / 8 * 8`. JavaScript first cuts each side to a 32-bit integer in two's complement.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { COUNT, INT } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { isInt, leastOf, mayBeNotFinite, numberOf } from './numbers.js';
import { refusals } from './refusal.js';
import { requireTerm, withOperands } from './terms.js';
import { isKnown, known, term, type CelTerm, type JsValue } from './value.js';

export type BitOperator = '&' | '|' | '^' | '<<' | '>>' | '>>>';

const FOLDS: Readonly<Record<BitOperator, (a: number, b: number) => number>> = {
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '>>>': (a, b) => a >>> b,
};

export function bitwise(cx: Lowering, left: JsValue, operator: BitOperator, right: JsValue): JsValue {
  return withOperands(
    cx,
    [numberOf(cx, left), numberOf(cx, right)].map((side) => apart(cx, side)),
    ([a, b]) => {
      if (isKnown(a!) && isKnown(b!)) return known(FOLDS[operator](a.value as number, b.value as number));
      const [number, constant] = isKnown(a!) && '&|^'.includes(operator) ? [b!, a] : [a!, b!];
      if (!isKnown(constant)) return cx.refuse(refusals.bitwise());
      return withConstant(truncated(requireTerm(cx, number)), operator, (constant.value as number) | 0);
    },
  );
}

/** A NaN counts as 0, which keeps a choice between it and an integer an integer. */
function apart(cx: Lowering, side: JsValue): JsValue {
  return cx.map(side, (leaf) => (isKnown(leaf) ? known((leaf.value as number) | 0) : leaf));
}

function truncated(number: CelTerm): CelTerm {
  if (isInt(number)) return number;
  const whole = ir.call('int', number.expr);
  const isFinite = ir.binary(ir.binary(number.expr, '-', number.expr), '==', ir.int(0));
  return term(mayBeNotFinite(number) ? ir.conditional(isFinite, whole, ir.int(0)) : whole, INT);
}

function by(value: Expr, operator: '+' | '-' | '*' | '/' | '%', amount: number): Expr {
  if (operator === '+' && amount < 0) return by(value, '-', -amount);
  const isNeutral = operator !== '%' && amount === (operator === '+' || operator === '-' ? 0 : 1);
  return isNeutral ? value : ir.binary(value, operator, ir.int(amount));
}

/** The lowest `count` bits. CEL's remainder of a negative number is negative, so that case goes round once more. */
function lowBits(number: CelTerm, count: number): Expr {
  const remainder = by(number.expr, '%', 2 ** count);
  return leastOf(number) >= 0 ? remainder : by(by(remainder, '+', 2 ** count), '%', 2 ** count);
}

/** The lowest `count` bits, of which the highest is the sign. */
function signedBits(number: CelTerm, count: number): Expr {
  return by(
    by(by(by(number.expr, '%', 2 ** count), '+', 3 * 2 ** (count - 1)), '%', 2 ** count),
    '-',
    2 ** (count - 1),
  );
}

/** `number & mask` for a mask that is not negative: the sum of what lies under each run of ones. */
function masked(number: CelTerm, mask: number): Expr {
  const digits = mask.toString(2);
  const runs = [...digits.matchAll(/1+/g)].map(({ index, 0: ones }) => {
    const unit = 2 ** (digits.length - index - ones.length);
    return by(by(lowBits(number, digits.length - index), '/', unit), '*', unit);
  });
  return runs.length === 0 ? ir.int(0) : runs.reduce((sum, run) => ir.binary(sum, '+', run));
}

function withConstant(number: CelTerm, operator: BitOperator, constant: number): CelTerm {
  const [whole, shift] = [signedBits(number, 32), constant & 31];
  const without = (mask: number): Expr => (mask === 0 ? whole : ir.binary(whole, '-', masked(number, mask)));
  const common = constant >= 0 ? masked(number, constant) : without(~constant);
  switch (operator) {
    case '&':
      return term(common, constant >= 0 ? COUNT : INT);
    case '|':
      return term(by(constant >= 0 ? without(constant) : masked(number, ~constant), '+', constant), INT);
    case '^':
      if (constant === -1) return term(ir.binary(ir.int(-1), '-', whole), INT);
      return term(ir.binary(by(whole, '+', constant), '-', by(common, '*', 2)), INT);
    case '<<':
      return term(by(signedBits(number, 32 - shift), '*', 2 ** shift), INT);
    case '>>':
      return term(by(by(by(whole, '+', 2 ** 31), '/', 2 ** shift), '-', 2 ** (31 - shift)), INT);
    case '>>>':
      return term(by(lowBits(number, 32), '/', 2 ** shift), COUNT);
  }
}
