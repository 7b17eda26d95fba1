/** Binary operators. */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import { findProperty, isNativeFunction } from '#language/load';
import * as ir from '../ir/build.js';
import { bitwise, type BitOperator } from './bits.js';
import { foldedCall } from './constants.js';
import { looselyEqual, strictlyEqual } from './equality.js';
import { evaluate } from './expressions.js';
import { traced } from './source.js';
import { byFamily, familyOf, isContainer, isOfFamily, orElse, restricted, truthy } from './kinds.js';
import type { Lowering } from './lowering.js';
import { arithmetic, ordered, type Arithmetic, type Ordering } from './numbers.js';
import { hasKey } from './objects.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { plus, textOf } from './text.js';
import { boolean, is, isKnown, type JsValue } from './value.js';
import { isAssignment } from './locals.js';
import { evaluateAssignment } from './writes.js';

type Operator = (cx: Lowering, left: JsValue, right: JsValue) => JsValue;

const computes =
  (operator: Arithmetic): Operator =>
  (cx, left, right) =>
    arithmetic(cx, left, operator, right);
const orders =
  (operator: Ordering): Operator =>
  (cx, left, right) =>
    ordered(cx, left, operator, right);
const onBits =
  (operator: BitOperator): Operator =>
  (cx, left, right) =>
    bitwise(cx, left, operator, right);

const OPERATORS: Readonly<Record<string, Operator>> = {
  '===': (cx, left, right) => boolean(strictlyEqual(cx, left, right)),
  '!==': (cx, left, right) => boolean(ir.not(strictlyEqual(cx, left, right, '`!==`'))),
  '==': (cx, left, right) => boolean(looselyEqual(cx, left, right)),
  '!=': (cx, left, right) => boolean(ir.not(looselyEqual(cx, left, right))),
  '<': orders('<'),
  '<=': orders('<='),
  '>': orders('>'),
  '>=': orders('>='),
  '+': (cx, left, right) => plus(cx, left, right),
  '-': computes('-'),
  '*': computes('*'),
  '/': computes('/'),
  '%': computes('%'),
  '**': computes('**'),
  '&': onBits('&'),
  '|': onBits('|'),
  '^': onBits('^'),
  '<<': onBits('<<'),
  '>>': onBits('>>'),
  '>>>': onBits('>>>'),
  ',': (_, __, right) => right,
  in: (cx, key, object) =>
    byFamily(cx, object, (leaf) =>
      isContainer(familyOf(leaf)) ? boolean(hasKey(cx, leaf, textOf(cx, key), 'inherited')) : cx.raise(),
    ),
  instanceof: (cx, value, type) => {
    const constructor = isKnown(type) && type.value;
    if (
      isKnown(value) &&
      typeof constructor === 'function' &&
      isNativeFunction(findProperty(constructor, Symbol.hasInstance)?.value)
    )
      return foldedCall(cx, () => value.value instanceof constructor);
    if (is(type, Array)) return boolean(isOfFamily(cx, value, 'list'));
    return cx.refuse(
      refusals.unsupported('`instanceof`', 'a request holds plain JSON: use `typeof` or `Array.isArray`'),
    );
  },
};

export function applyOperator(cx: Lowering, left: JsValue, symbol: string, right: JsValue): JsValue {
  return OPERATORS[symbol]!(cx, left, right);
}

export function evaluateBinary(cx: Lowering, scope: LexicalScope, node: ts.BinaryExpression): JsValue {
  const symbol = node.operatorToken.getText();
  if (isAssignment(node)) return evaluateAssignment(cx, scope, node);
  const typeTest = /^[=!]==?$/.test(symbol) ? evaluateTypeTest(cx, scope, node) : undefined;
  if (typeTest) return boolean(symbol.startsWith('!') ? ir.not(typeTest) : typeTest);
  const left = evaluate(cx, scope, node.left);
  const right = (): JsValue => evaluate(cx, scope, node.right);
  if (left.kind === 'never') return left;
  if (symbol === '??') return orElse(cx, left, right);
  if (OPERATORS[symbol]) return OPERATORS[symbol](cx, left, right());

  const test = traced(truthy(cx, left), node.left);
  return symbol === '&&'
    ? cx.branch(test, right, () => restricted(cx, left, false))
    : cx.branch(test, () => restricted(cx, left, true), right);
}

/** `typeof x === 'string'` asks for that one type, where going through `typeof x` would rule out each of the others. */
function evaluateTypeTest(cx: Lowering, scope: LexicalScope, { left, right }: ts.BinaryExpression): Expr | undefined {
  const family =
    ts.isStringLiteral(right) && (['string', 'number', 'boolean'] as const).find((name) => name === right.text);
  return family && ts.isTypeOfExpression(left)
    ? isOfFamily(cx, evaluate(cx, scope, left.expression), family)
    : undefined;
}
