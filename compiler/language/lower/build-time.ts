/**
 * Runs a call whose arguments are constants, such as `ms('1d')`, where its code cannot be inlined. The result has to be
 * the one that every later call would give. So the call runs only if nothing that it can reach leads to a clock, to
 * randomness or to the machine, and its result counts only if it has left all that it can reach as it was.
 */
import { types } from 'node:util';
import { runInNewContext } from 'node:vm';
import { ts } from 'ts-morph';
import {
  hostName,
  isObject,
  isTimeless,
  reachedFrom,
  stateOf,
  TIMELESS_GLOBALS,
  type AnyFunction,
} from '#language/load';
import { foldedCall } from './constants.js';
import type { Lowering } from './lowering.js';
import { refusals, type Refusal } from './refusal.js';
import { parseFunction } from './source.js';
import type { JsValue } from './value.js';

const LONGEST_RUN_MS = 10_000;

/** Objects of other kinds, such as a `WeakMap` or an iterator, hold something that cannot be seen from outside. */
const TRANSPARENT = /^\[object (Object|Array|Map|Set|RegExp|Error|Module|Generator)\]$/;

/** A function that has filled a cache once would pass the next time. */
const keepsState = new WeakSet<AnyFunction>();

export interface ConstantCall {
  readonly fn: AnyFunction;
  /** What the author calls the function. */
  readonly name: string;
  /** The arguments, and `this` if the function reads it. */
  readonly inputs: readonly unknown[];
  readonly run: () => unknown;
}

/** The call's result, or why it may not run. */
export function runAtBuildTime(cx: Lowering, { fn, name, inputs, run }: ConstantCall): JsValue | Refusal {
  if (keepsState.has(fn)) return refusals.keepsState(name);
  const reached: object[] = [];
  const patches = cx.captures.patches().map(({ value }) => value);
  for (const value of reachedFrom([fn, ...inputs, ...patches], cx.captures, (each) => variableNamesIn(cx, each))) {
    const obstacle = obstacleIn(cx, value, name);
    if (obstacle) return obstacle;
    reached.push(value);
  }
  if (reached.some((value) => hasPrivateState(value, reached))) return refusals.keepsState(name);

  const watched = [...reached, Math, JSON, Object, Object.prototype, RegExp.prototype];
  const before = stateOf(watched, cx.captures);
  const ending = runWatched(run);
  const after = stateOf(watched, cx.captures);
  if (ending === 'random') return refusals.random();
  if (ending === 'timeout') return refusals.tooSlow(name, LONGEST_RUN_MS / 1000);
  if (before.length !== after.length || before.some((each, i) => !Object.is(each, after[i]))) {
    keepsState.add(fn);
    return refusals.keepsState(name);
  }
  if ('result' in ending && types.isPromise(ending.result)) return refusals.asynchronous();
  return foldedCall(cx, () => {
    if ('thrown' in ending) throw ending.thrown;
    return ending.result;
  });
}

type CallEnding = { readonly result: unknown } | { readonly thrown: unknown } | 'random' | 'timeout';

/** Nearly all code can reach `Math`, so `Math.random` is noticed when it is called. */
function runWatched(run: () => unknown): CallEnding {
  const { random } = Math;
  const seen = { random: false };
  const caught = (): CallEnding => {
    try {
      return { result: run() };
    } catch (thrown) {
      return { thrown };
    }
  };
  Math.random = (): number => {
    seen.random = true;
    return random();
  };
  try {
    const ending = runInNewContext('caught()', { caught }, { timeout: LONGEST_RUN_MS }) as CallEnding;
    return seen.random ? 'random' : ending;
  } catch {
    return 'timeout';
  } finally {
    Math.random = random;
  }
}

function obstacleIn(cx: Lowering, value: object, call: string): Refusal | undefined {
  if (isTimeless(value)) return undefined;
  if (value === Math.random) return refusals.random();
  if (value === Date || value === Date.now) return refusals.clock('Date');
  const host = hostName(value);
  if (host !== undefined) return refusals.io(host);
  if (types.isProxy(value)) return refusals.keepsState(call);
  if (typeof value !== 'function') {
    if (types.isGeneratorObject(value) || !TRANSPARENT.test(Object.prototype.toString.call(value)))
      return refusals.keepsState(call);
    return cx.captures.wasMutated(value) ? refusals.keepsState(call) : undefined;
  }
  const fn = value as AnyFunction;
  const reflected = cx.captures.current(fn);
  if (reflected.inspection.bound) return undefined;
  if (!reflected.inspection.location) return refusals.io(fn.name);
  const changed = [...reflected.variables].find(([name, now]) => cx.captures.wasReassigned(fn, name, now));
  if (changed) return refusals.changedCapture(changed[0]);
  return nodesOf(cx, fn).flatMap((node) => obstacleAt(node, reflected.variables) ?? [])[0];
}

/** The syntax of a function or a class, without a class's static fields, whose code has run for good. */
function nodesOf(cx: Lowering, fn: AnyFunction): ts.Node[] {
  const reflected = cx.captures.current(fn);
  const nodes: ts.Node[] = [
    parseFunction(reflected, cx.captures) ??
      ts.createSourceFile('class.js', `(${reflected.text}\n)`, ts.ScriptTarget.Latest, true),
  ];
  for (const node of nodes) {
    const isStaticField = ts.isPropertyDeclaration(node) && ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static;
    if (!isStaticField) ts.forEachChild(node, (child) => void nodes.push(child));
  }
  return nodes;
}

/** Whether a name is read here. In `a.b` and `{ b: 1 }`, `b` is not. */
function isReference(node: ts.Node): node is ts.Identifier {
  const { parent } = node;
  return (
    ts.isIdentifier(node) && (!('name' in parent) || parent.name !== node || ts.isShorthandPropertyAssignment(parent))
  );
}

function variableNamesIn(cx: Lowering, fn: AnyFunction): Set<string> {
  return new Set(
    nodesOf(cx, fn)
      .filter(isReference)
      .map(({ text }) => text),
  );
}

function obstacleAt(node: ts.Node, variables: ReadonlyMap<string, unknown>): Refusal | undefined {
  if (node.kind === ts.SyntaxKind.ImportKeyword || (ts.isMetaProperty(node) && node.name.text === 'meta'))
    return refusals.io('import');
  if (node.kind === ts.SyntaxKind.ThisKeyword || node.kind === ts.SyntaxKind.SuperKeyword) {
    const hasOwnThis = (each: ts.Node): boolean =>
      ts.isClassLike(each) || (ts.isFunctionLike(each) && !ts.isArrowFunction(each));
    return ts.findAncestor(node, hasOwnThis) ? undefined : refusals.unknownThis();
  }
  if (!ts.isIdentifier(node)) return undefined;
  const { parent, text } = node;
  if (/^(toLocale|localeCompare$)/.test(text)) return refusals.io(text);
  const isTypeTest =
    ts.isBinaryExpression(parent) &&
    parent.right === node &&
    parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword;
  if (
    !isReference(node) ||
    isTypeTest ||
    variables.has(text) ||
    TIMELESS_GLOBALS.has(text) ||
    !Object.hasOwn(globalThis, text)
  )
    return undefined;
  return ['Date', 'performance'].includes(text) ? refusals.clock(text) : refusals.io(text);
}

/** Whether `value` is a class with `#private` fields that hold something from before the call. */
function hasPrivateState(value: object, reached: readonly object[]): boolean {
  const text = typeof value === 'function' ? Function.prototype.toString.call(value) : '';
  if (!/^class\b[^]*\.#[\w$]/.test(text)) return false;
  const prototype: unknown = Reflect.get(value, 'prototype');
  const isInstance = (each: object): boolean =>
    !Object.hasOwn(each, 'constructor') && isObject(prototype) && Object.prototype.isPrototypeOf.call(prototype, each);
  return /\bstatic\s+#/.test(text) || reached.some(isInstance);
}
