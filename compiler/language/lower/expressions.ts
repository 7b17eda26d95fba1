import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import { traced } from './source.js';
import * as ir from '../ir/build.js';
import { bitwise } from './bits.js';
import { callTag, evaluateChain } from './chains.js';
import { globalNamed } from './globals.js';
import { truthy, typeOf } from './kinds.js';
import type { Lowering } from './lowering.js';
import { evaluateArray, evaluateObject } from './literals.js';
import { negated } from './numbers.js';
import { evaluateBinary } from './operators.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { concatenated, textOf } from './text.js';
import { boolean, known, term, UNDEFINED, type JsValue } from './value.js';
import { readCell } from './locals.js';
import { evaluateDelete, evaluateIncrement } from './writes.js';

const { SyntaxKind: Syntax } = ts;

type Visitor = (cx: Lowering, scope: LexicalScope, node: never) => JsValue;

const asClosure = (_: Lowering, scope: LexicalScope, node: ts.FunctionLikeDeclaration): JsValue => ({
  kind: 'closure',
  node,
  scope,
});
const asText = (_: Lowering, __: LexicalScope, node: ts.StringLiteralLike): JsValue => known(node.text);

const VISITORS: Partial<Record<ts.SyntaxKind, Visitor>> = {
  [Syntax.TrueKeyword]: () => known(true),
  [Syntax.FalseKeyword]: () => known(false),
  [Syntax.NullKeyword]: () => known(null),
  [Syntax.VoidExpression]: (cx, scope, node: ts.VoidExpression) =>
    cx.map(evaluate(cx, scope, node.expression), () => UNDEFINED),
  [Syntax.NumericLiteral]: (_, __, node: ts.NumericLiteral) => known(Number(node.text)),
  [Syntax.StringLiteral]: asText,
  [Syntax.NoSubstitutionTemplateLiteral]: asText,
  [Syntax.RegularExpressionLiteral]: evaluateRegex,
  [Syntax.TemplateExpression]: (cx, scope, node: ts.TemplateExpression) =>
    concatenated(cx, [
      known(node.head.text),
      ...node.templateSpans.flatMap(({ expression, literal }) => [
        cx.at(expression, () => textOf(cx, evaluate(cx, scope, expression))),
        known(literal.text),
      ]),
    ]),
  [Syntax.ArrayLiteralExpression]: (cx, scope, node: ts.ArrayLiteralExpression) =>
    evaluateArray(cx, scope, node.elements),
  [Syntax.ObjectLiteralExpression]: (cx, scope, node: ts.ObjectLiteralExpression) => evaluateObject(cx, scope, node),
  [Syntax.ArrowFunction]: asClosure,
  [Syntax.FunctionExpression]: asClosure,
  [Syntax.OmittedExpression]: (cx) =>
    cx.refuse(refusals.unsupported('a hole in an array', 'write `undefined` there, or take out the second comma')),

  [Syntax.Identifier]: (cx, scope, node: ts.Identifier) => {
    const binding = scope.lookup(node.text) ?? globalNamed(cx, node.text);
    if (binding.kind === 'forbidden') return cx.refuse(binding.refusal);
    const value = binding.kind === 'cell' ? readCell(cx, binding, node) : binding;
    return value.kind === 'unavailable' && !ts.isCallExpression(node.parent) ? cx.refuse(value.refusal) : value;
  },
  [Syntax.ThisKeyword]: (cx, scope) => {
    // An arrow function's captured `this` is the one variable that the inspector does not show.
    const self = scope.lookup('this');
    return !self || self.kind === 'forbidden' || self.kind === 'cell' ? cx.refuse(refusals.unknownThis()) : self;
  },
  [Syntax.ParenthesizedExpression]: (cx, scope, node: ts.ParenthesizedExpression) =>
    evaluate(cx, scope, node.expression),
  [Syntax.PropertyAccessExpression]: (cx, scope, node) => evaluateChain(cx, scope, node),
  [Syntax.ElementAccessExpression]: (cx, scope, node) => evaluateChain(cx, scope, node),
  [Syntax.CallExpression]: (cx, scope, node) => evaluateChain(cx, scope, node),
  [Syntax.TaggedTemplateExpression]: (cx, scope, node) => callTag(cx, scope, node),
  [Syntax.NewExpression]: (cx, scope, node: ts.NewExpression) =>
    cx.builtins.construct(
      cx,
      evaluate(cx, scope, node.expression),
      (node.arguments ?? []).map((arg) => evaluate(cx, scope, arg)),
    ),

  [Syntax.ConditionalExpression]: (cx, scope, node: ts.ConditionalExpression) =>
    cx.branch(
      evaluateTest(cx, scope, node.condition),
      () => evaluate(cx, scope, node.whenTrue),
      () => evaluate(cx, scope, node.whenFalse),
    ),
  [Syntax.BinaryExpression]: (cx, scope, node) => evaluateBinary(cx, scope, node),
  [Syntax.TypeOfExpression]: (cx, scope, node: ts.TypeOfExpression) => typeOf(cx, evaluate(cx, scope, node.expression)),
  [Syntax.PrefixUnaryExpression]: evaluatePrefix,
  [Syntax.PostfixUnaryExpression]: (cx, scope, node) => evaluateIncrement(cx, scope, node),
  [Syntax.DeleteExpression]: (cx, scope, node) => evaluateDelete(cx, scope, node),
  [Syntax.AwaitExpression]: (cx) => cx.refuse(refusals.asynchronous()),
  [Syntax.BigIntLiteral]: (cx) =>
    cx.refuse(refusals.unsupported('a `bigint`', 'use a number: in CEL, integers are exact up to 2^63')),
};

export function evaluate(cx: Lowering, scope: LexicalScope, node: ts.Expression): JsValue {
  return cx.at(node, () => {
    const visit = VISITORS[node.kind] ?? cx.refuse(refusals.unsupported('this kind of expression'));
    const value = visit(cx, scope, node as never);
    return value.kind === 'term' ? term(traced(value.expr, node), value.type) : value;
  });
}

/** Evaluates an expression of which only the truthiness matters. */
export function evaluateTest(cx: Lowering, scope: LexicalScope, node: ts.Expression): Expr {
  if (ts.isParenthesizedExpression(node)) return evaluateTest(cx, scope, node.expression);
  const operator = ts.isBinaryExpression(node) ? node.operatorToken.kind : undefined;
  if (operator !== Syntax.AmpersandAmpersandToken && operator !== Syntax.BarBarToken) {
    return traced(
      cx.at(node, () => truthy(cx, evaluate(cx, scope, node))),
      node,
    );
  }
  const { left, right } = node as ts.BinaryExpression;
  const [first, second] = [evaluateTest(cx, scope, left), (): Expr => evaluateTest(cx, scope, right)];
  const isAnd = operator === Syntax.AmpersandAmpersandToken;
  return traced(isAnd ? cx.either(first, second, () => ir.FALSE) : cx.either(first, () => ir.TRUE, second), node);
}

export function keyOfProperty(cx: Lowering, scope: LexicalScope, name: ts.PropertyName): JsValue {
  if (ts.isPrivateIdentifier(name))
    return cx.refuse(refusals.unsupported('a private field', 'pass its value as an argument'));
  return ts.isComputedPropertyName(name) ? evaluate(cx, scope, name.expression) : known(name.text);
}

function evaluateRegex(_: Lowering, __: LexicalScope, { text }: ts.RegularExpressionLiteral): JsValue {
  const end = text.lastIndexOf('/');
  return known(new RegExp(text.slice(1, end), text.slice(end + 1)));
}

function evaluatePrefix(cx: Lowering, scope: LexicalScope, node: ts.PrefixUnaryExpression): JsValue {
  const { operator, operand } = node;
  if (operator === Syntax.ExclamationToken) return boolean(ir.not(evaluateTest(cx, scope, operand)));
  if (operator === Syntax.PlusPlusToken || operator === Syntax.MinusMinusToken)
    return evaluateIncrement(cx, scope, node);
  const value = evaluate(cx, scope, operand);
  if (operator === Syntax.MinusToken) return negated(cx, value);
  if (operator === Syntax.PlusToken) return cx.call(known(Number), [value]);
  return bitwise(cx, value, '^', known(-1));
}
