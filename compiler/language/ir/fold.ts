/** Computes what does not depend on the request. Lowering leaves such parts where it has put a constant into a formula. */
import type { Binary, BinaryOperator, Expr } from '#cel';
import * as ir from './build.js';
import { same } from './node.js';

const ON_INTEGERS: Partial<Record<BinaryOperator, (a: number, b: number) => number | boolean>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

/** A pattern such as `^[^/]*` or `[^:]*$` matches in every text, if only the empty string. */
const ALWAYS_MATCHES = /^(\^\[\^?[^\\[\]]+\]\*|\[\^?[^\\[\]]+\]\*\$?)$/;

/** `expr`, whose children are folded already, in a form with fewer constants, if there is one. */
export function foldedConstants(expr: Expr): Expr | undefined {
  if (expr.kind === 'binary')
    return ofLiterals(expr) ?? withOffsetsJoined(expr) ?? ofOneSize(expr) ?? ofConstantChoice(expr);
  if (expr.kind === 'index' && !expr.optional && isListOfLiterals(expr.operand))
    return expr.operand.elements[ir.intOf(expr.index) ?? -1]?.value;
  if (expr.kind !== 'call') return undefined;
  if (expr.name === 'matches' && ALWAYS_MATCHES.test(ir.textOf(expr.args[0]!) ?? '')) return ir.TRUE;
  const converted = ir.argumentOf(expr, 'double');
  if (converted) return asDouble(converted);
  const counted = ir.argumentOf(expr, 'size');
  if (counted && isListOfLiterals(counted)) return ir.int(counted.elements.length);
  const text = counted && ir.textOf(counted);
  return text === undefined ? undefined : ir.int([...text].length);
}

/** `double(test ? 60 : 0.5)` is `test ? 60.0 : 0.5`, which needs no `dyn`. */
function asDouble(number: Expr): Expr | undefined {
  const whole = smallIntOf(number);
  if (whole !== undefined) return ir.double(whole);
  if ((number.kind === 'literal' && number.type === 'double') || ir.argumentOf(number, 'double')) return number;
  if (number.kind !== 'conditional') return undefined;
  const [then, otherwise] = [asDouble(number.then), asDouble(number.otherwise)];
  return then && otherwise && { ...number, then, otherwise };
}

function isListOfLiterals(expr: Expr): expr is Extract<Expr, { kind: 'list' }> {
  return expr.kind === 'list' && expr.elements.every(({ value }) => value.kind === 'literal');
}

function smallIntOf(expr: Expr): number | undefined {
  const value = ir.intOf(expr);
  return Number.isSafeInteger(value) ? value : undefined;
}

function ofLiterals({ left, operator, right }: Binary): Expr | undefined {
  const [a, b] = [smallIntOf(left), smallIntOf(right)];
  const result = a === undefined || b === undefined ? undefined : ON_INTEGERS[operator]?.(a, b);
  if (typeof result === 'boolean') return ir.bool(result);
  if (result !== undefined) return Number.isSafeInteger(result) ? ir.int(result) : undefined;
  const [first, second] = [ir.textOf(left), ir.textOf(right)];
  if (first === undefined || second === undefined) return undefined;
  if (operator === '+') return ir.text(first + second);
  return operator === '==' || operator === '!=' ? ir.bool((first === second) === (operator === '==')) : undefined;
}

/** `size(xs) - 1` as its size and its offset. A size is too small for a changed offset to hide an overflow. */
function offsetSizeOf(expr: Expr): readonly [size: Expr, offset: number] | undefined {
  if (ir.argumentOf(expr, 'size')) return [expr, 0];
  if (expr.kind !== 'binary' || !'+-'.includes(expr.operator) || !ir.argumentOf(expr.left, 'size')) return undefined;
  const offset = smallIntOf(expr.right);
  return offset === undefined ? undefined : [expr.left, expr.operator === '+' ? offset : -offset];
}

/** `size(xs) - 1 >= 0` is `size(xs) >= 1`, which facts can decide, and `size(xs) - 1 - 1` is `size(xs) - 2`. */
function withOffsetsJoined({ left, operator, right }: Binary): Expr | undefined {
  const [size, offset = 0] = offsetSizeOf(left) ?? [];
  const constant = smallIntOf(right);
  if (!size || offset === 0 || constant === undefined || operator === '*' || !ON_INTEGERS[operator]) return undefined;
  if (Math.abs(offset) + Math.abs(constant) > Number.MAX_SAFE_INTEGER) return undefined;
  if (operator !== '+' && operator !== '-') return ir.binary(size, operator, ir.int(constant - offset));
  const total = operator === '+' ? offset + constant : offset - constant;
  return total === 0 ? size : ir.binary(size, total > 0 ? '+' : '-', ir.int(Math.abs(total)));
}

/** `size(xs) > size(xs) - 1` is true. */
function ofOneSize({ left, operator, right }: Binary): Expr | undefined {
  const [a, b] = [offsetSizeOf(left), offsetSizeOf(right)];
  const result = a && b && same(a[0], b[0]) ? ON_INTEGERS[operator]?.(a[1], b[1]) : undefined;
  return typeof result === 'boolean' ? ir.bool(result) : undefined;
}

/** `(test ? 'a' : 'b') == 'a'` is `test`. */
function ofConstantChoice(comparison: Binary): Expr | undefined {
  const { left } = comparison;
  if (left.kind !== 'conditional') return undefined;
  const [then, otherwise] = [left.then, left.otherwise].map((side) => ofLiterals({ ...comparison, left: side }));
  return then && otherwise && ir.booleanOf(then) !== undefined ? ir.either(left.condition, then, otherwise) : undefined;
}
