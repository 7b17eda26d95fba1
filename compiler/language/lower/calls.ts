/** A call is inlined: the function's body is evaluated with its parameters bound, over the values that it captured. */
import { ts } from 'ts-morph';
import type { AnyFunction } from '#language/load';
import { asCaptured, captured } from './constants.js';
import { inFrame } from './locals.js';
import { familiesOf, isContainer } from './kinds.js';
import type { Lowering } from './lowering.js';
import { declareHoisted, declareNames, isSurelyStrict } from './declarations.js';
import { bind } from './patterns.js';
import { refusals } from './refusal.js';
import { LexicalScope } from './scope.js';
import { originOf, parseFunction } from './source.js';
import { evaluateBody } from './statements.js';
import {
  arrayOf,
  isKnown,
  known,
  labelled,
  leavesOf,
  UNDEFINED,
  type ClosureValue,
  type LeafValue,
  type JsValue,
} from './value.js';

/** A function may call itself as long as constants end it, as a walk along a fixed path does. */
const DEEPEST_RECURSION = 32;

/** Inlining calls that are nested much more deeply would overflow the stack. */
const DEEPEST_CALL = 300;

/** These names say nothing of what the function's result is about. */
const VAGUE_NAMES = ['check', 'message', 'denies', 'admits', 'default', 'can', 'holds', 'test', 'predicate', 'fn'];

export function invoke(cx: Lowering, callee: JsValue, args: readonly JsValue[], self: JsValue = UNDEFINED): JsValue {
  if (args.some(({ kind }) => kind === 'never')) return { kind: 'never' };
  return cx.use(callee, (leaf) => {
    if (leaf.kind === 'closure') return inline(cx, leaf, args, self);
    if (!isKnown(leaf) || typeof leaf.value !== 'function') return cx.raise();
    const fn = leaf.value as AnyFunction;
    if (cx.builtins.has(fn)) return cx.builtins.callFunction(cx, fn, args, self);
    const { bound } = cx.captures.current(fn).inspection;
    const held = (value: unknown): JsValue => captured(cx, value, fn.name);
    if (bound) return cx.call(held(bound.target), [...bound.args.map(held), ...args], held(bound.self));
    const closure = closureFor(cx, fn);
    return closure
      ? inline(cx, closure, args, self, fn.name || leaf.label)
      : cx.builtins.callFunction(cx, fn, args, self);
  });
}

function closureFor(cx: Lowering, fn: AnyFunction): ClosureValue | undefined {
  const reflected = cx.captures.current(fn);
  const node = parseFunction(reflected, cx.captures);
  const scope = new LexicalScope((name) => {
    if (!reflected.variables.has(name)) return undefined;
    const value = reflected.variables.get(name);
    if (cx.captures.wasReassigned(fn, name, value)) cx.refuse(refusals.changedCapture(name));
    return labelled(asCaptured(captured(cx, value, name)), name);
  });
  return node && { kind: 'closure', node, scope };
}

/**
 * The parameters that a function has left to fill: a bound one has filled some.
 * A built-in function has none that can be read, and gives `undefined`.
 */
export function parametersOf(cx: Lowering, callee: LeafValue): readonly ts.ParameterDeclaration[] | undefined {
  if (callee.kind === 'closure') return callee.node.parameters;
  if (!isKnown(callee) || typeof callee.value !== 'function') return [];
  const fn = callee.value as AnyFunction;
  if (cx.builtins.has(fn)) return undefined;
  const { bound } = cx.captures.current(fn).inspection;
  if (!bound) return closureFor(cx, fn)?.node.parameters;
  return parametersOf(cx, known(bound.target))?.filter((each, i) => i >= bound.args.length || each.dotDotDotToken);
}

function inline(cx: Lowering, closure: ClosureValue, args: readonly JsValue[], self: JsValue, given?: string): JsValue {
  const { node } = closure;
  const name = given || nameOf(node);
  if (cx.functions.filter((active) => active === node).length >= DEEPEST_RECURSION)
    cx.refuse(refusals.recursion(name ?? 'this function'));
  if (cx.functions.length >= DEEPEST_CALL) cx.refuse(refusals.tooDeep(DEEPEST_CALL));
  cx.functions.push(node);
  try {
    const result = cx.at(node, () => inFrame(cx, () => run(cx, closure, args, self)));
    const isNamed =
      name !== undefined && !VAGUE_NAMES.includes(name) && cx.functions.length > 1 && !args.includes(result);
    return isNamed && (originOf(node) || !readsOneField(result)) ? labelled(result, name) : result;
  } finally {
    cx.functions.pop();
  }
}

/** The field's own name says more than that of a package's function which reads it. */
function readsOneField(value: JsValue): boolean {
  return leavesOf(value).every((leaf) => (leaf.kind === 'term' ? leaf.expr.kind === 'select' : isKnown(leaf)));
}

function run(cx: Lowering, closure: ClosureValue, args: readonly JsValue[], self: JsValue): JsValue {
  const { node } = closure;
  if (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Async) cx.refuse(refusals.asynchronous());
  if (node.asteriskToken)
    cx.refuse(refusals.unsupported('a generator', 'return an array, built with `filter`, `map` and `flatMap`'));
  const around = closure.scope.child();
  if (ts.isFunctionExpression(node) && node.name) around.define(node.name.text, closure);
  const scope = around.child();
  if (!ts.isArrowFunction(node)) {
    // Outside strict mode, JavaScript puts the global object or a wrapper in the place of a `this` that is no object.
    const isObject = leavesOf(self).every((leaf) => familiesOf(leaf).every(isContainer));
    if (isObject || isSurelyStrict(node)) scope.define('this', self);
    else scope.forbid('this', refusals.unknownThis());
    scope.forbid('arguments', refusals.argumentsObject());
  }
  declareHoisted(cx, scope, node);
  for (const { name } of node.parameters) declareNames(scope, name);
  for (const [i, parameter] of node.parameters.entries()) {
    bind(cx, scope, parameter, parameter.dotDotDotToken ? arrayOf(args.slice(i)) : (args[i] ?? UNDEFINED));
  }
  return evaluateBody(cx, scope, node.body!);
}

function nameOf(node: ts.FunctionLikeDeclaration): string | undefined {
  const name = node.name ?? (ts.isVariableDeclaration(node.parent) ? node.parent.name : undefined);
  return name && ts.isIdentifier(name) ? name.text : undefined;
}
