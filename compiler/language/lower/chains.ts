/** Chains of member reads and calls, such as `a?.b.c(d)`, where one `?.` can skip all that follows it. */
import { ts } from 'ts-morph';
import { evaluate, keyOfProperty } from './expressions.js';
import { byFamily, familyOf, isNullish, whenOf } from './kinds.js';
import { evaluateArray } from './literals.js';
import type { Lowering } from './lowering.js';
import { readMember } from './members.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { itemsIn, iteratorOver, partsOf } from './sequences.js';
import { gathered } from './terms.js';
import { is, isKnown, known, leavesOf, UNDEFINED, type LeafValue, type JsValue } from './value.js';
import { isFresh } from './locals.js';
import { callChangingMethod } from './writes.js';
import { asWriteTarget, callListChange, isListChange } from './part-writes.js';

type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;
type Link = Access | ts.CallExpression;

/** Stands for the rest of a chain after a `?.` has found nothing. At the end of the chain it becomes `undefined`. */
const SKIPPED = known(Symbol('skipped'));

/** These change their array, which does no harm to one that has just been made and has no name. */
const ON_A_FRESH_ARRAY: Readonly<Record<string, readonly [string, ...number[]]>> = {
  pop: ['at', -1],
  shift: ['at', 0],
  sort: ['toSorted'],
  reverse: ['toReversed'],
};

export function evaluateChain(cx: Lowering, scope: LexicalScope, node: Link): JsValue {
  const value = evaluateLink(cx, scope, node);
  return ts.isOptionalChain(node) ? cx.map(value, (leaf) => (is(leaf, SKIPPED.value) ? UNDEFINED : leaf)) : value;
}

function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

/** `(a.b)()` still calls `b` on `a`. Around an optional chain, parentheses end the chain, and so are kept. */
function calleeOf(node: ts.Expression): ts.Expression {
  const inner = ts.isParenthesizedExpression(node) ? calleeOf(node.expression) : node;
  return isAccess(inner) && !ts.isOptionalChain(inner) ? inner : node;
}

function evaluateLink(cx: Lowering, scope: LexicalScope, node: Link): JsValue {
  if (isAccess(node)) return onTarget(cx, scope, node, (target) => readMember(cx, target, keyOf(cx, scope, node)));
  const changed = callChangingMethod(cx, scope, node);
  if (changed) return changed;
  const callee = calleeOf(node.expression);
  if (!isAccess(callee)) {
    const self: JsValue = endsInAccess(callee) ? { kind: 'unavailable', refusal: refusals.unknownThis() } : UNDEFINED;
    return onTarget(cx, scope, node, (fn) => cx.call(fn, argumentsOf(cx, scope, node, fn), self));
  }
  return onTarget(cx, scope, callee, (receiver) => {
    const key = keyOf(cx, scope, callee);
    const call = (self: JsValue): JsValue =>
      (isKnown(key) && isListChange(String(key.value))
        ? callListChange(cx, asWriteTarget(cx, callee.expression, self), String(key.value), () =>
            evaluateArray(cx, scope, node.arguments),
          )
        : undefined) ?? callOn(cx, self, key, argumentsOf(cx, scope, node, self), callee);
    if (!node.questionDotToken || is(key, 'hasOwnProperty')) return call(receiver);
    return byFamily(cx, receiver, (self) =>
      cx.use(readMember(cx, self, key), (method) => (isNullish(method) ? SKIPPED : call(self))),
    );
  });
}

function endsInAccess(node: ts.Expression): boolean {
  return ts.isParenthesizedExpression(node) ? endsInAccess(node.expression) : isAccess(node);
}

function callOn(cx: Lowering, receiver: JsValue, key: JsValue, args: readonly JsValue[], callee: Access): JsValue {
  const name = ts.isPropertyAccessExpression(callee) ? callee.name : undefined;
  const mayBeOwn = (leaf: LeafValue): boolean => leaf.kind !== 'term' && familyOf(leaf) === 'map';
  if (leavesOf(receiver).some(mayBeOwn)) cx.ownMethodCalls.add(callee);
  const stand =
    name &&
    !cx.ownMethodCalls.has(callee) &&
    isFresh(cx, callee.expression) &&
    Object.hasOwn(ON_A_FRESH_ARRAY, name.text) &&
    ON_A_FRESH_ARRAY[name.text];
  return cx.at(name ?? callee, () =>
    stand
      ? cx.builtins.callMethod(cx, receiver, known(stand[0]), [...stand.slice(1).map(known), ...args])
      : cx.builtins.callMethod(cx, receiver, key, args),
  );
}

/** Applies `next` to what stands left of a link, unless the chain is skipped. */
function onTarget(cx: Lowering, scope: LexicalScope, link: Link, next: (target: JsValue) => JsValue): JsValue {
  const inner = link.expression;
  if (!ts.isOptionalChain(link)) return next(evaluate(cx, scope, inner));
  const target = ts.isOptionalChain(inner)
    ? cx.at(inner, () => evaluateLink(cx, scope, inner as Link))
    : evaluate(cx, scope, inner);
  // Several ways of being skipped become one, or each later link would be written out for each of them.
  const marked = cx.use(target, (leaf) =>
    link.questionDotToken
      ? whenOf(
          cx,
          leaf,
          ['undefined', 'null'],
          () => SKIPPED,
          (present) => present,
        )
      : leaf,
  );
  const isSkipped = (leaf: LeafValue): boolean => is(leaf, SKIPPED.value);
  return cx.use(
    gathered(cx, marked.kind === 'choice' && 'label' in target ? { ...marked, label: target.label } : marked),
    (leaf) => (isSkipped(leaf) ? leaf : next(leaf)),
  );
}

function keyOf(cx: Lowering, scope: LexicalScope, access: Access): JsValue {
  return ts.isPropertyAccessExpression(access)
    ? keyOfProperty(cx, scope, access.name)
    : evaluate(cx, scope, access.argumentExpression);
}

function argumentsOf(cx: Lowering, scope: LexicalScope, call: ts.CallExpression, receiver: JsValue): JsValue[] {
  if (!call.arguments.some(ts.isSpreadElement)) return call.arguments.map((argument) => evaluate(cx, scope, argument));
  const all = evaluateArray(cx, scope, call.arguments);
  // `Math.max` and `Math.min` take the array itself, which JavaScript would not.
  const takesArray = is(receiver, Math) && /\.(min|max)$/.test(call.expression.getText());
  return (
    itemsIn(partsOf(cx, all)) ??
    (takesArray
      ? [{ ...iteratorOver(cx, all), isSpread: true }]
      : cx.refuse(refusals.notConstant('the number of arguments', 'pass the array itself')))
  );
}

export function callTag(cx: Lowering, scope: LexicalScope, { tag, template }: ts.TaggedTemplateExpression): JsValue {
  const spans = ts.isTemplateExpression(template) ? template.templateSpans : [];
  const pieces = ts.isTemplateExpression(template)
    ? [template.head, ...spans.map(({ literal }) => literal)]
    : [template];
  const strings = Object.assign(
    pieces.map(({ text }) => text),
    { raw: pieces.map(({ rawText, text }) => rawText ?? text) },
  );
  const args = (): JsValue[] => [known(strings), ...spans.map(({ expression }) => evaluate(cx, scope, expression))];
  const callee = calleeOf(tag);
  if (!isAccess(callee)) return cx.call(evaluate(cx, scope, tag), args());
  return callOn(cx, evaluate(cx, scope, callee.expression), keyOf(cx, scope, callee), args(), callee);
}
