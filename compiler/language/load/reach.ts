/** What a call can get at, and whether it has changed any of that. This decides whether it may run at build time. */
import { types } from 'node:util';
import { contentsOf, isModule, type Captures } from './captures.js';
import { heldBy } from './fingerprint.js';
import { inspect, type AnyFunction } from './inspect.js';
import { isObject } from './plain-data.js';

/** The globals that answer alike on every machine and at every time, apart from `Math.random`. */
export const TIMELESS_GLOBALS: ReadonlySet<string> = new Set(
  `undefined NaN Infinity Object Array String Number Boolean Symbol BigInt RegExp Map Set WeakMap WeakSet Math JSON Reflect
  Error TypeError RangeError SyntaxError ReferenceError URIError EvalError AggregateError parseInt parseFloat isNaN isFinite
  encodeURI decodeURI encodeURIComponent decodeURIComponent ArrayBuffer DataView Uint8Array Uint16Array Uint32Array
  Int8Array Int16Array Int32Array Uint8ClampedArray Float32Array Float64Array`.split(/\s+/),
);

let timeless: Set<unknown> | undefined;

/** Whether `value` is one of those globals, or one of their prototypes or methods. */
export function isTimeless(value: object): boolean {
  if (!timeless) {
    const globals = [...TIMELESS_GLOBALS].map((name): unknown => Reflect.get(globalThis, name)).filter(isObject);
    const owners = [...globals, Object.getPrototypeOf(function* () {}) as object];
    const holders = [...owners, ...owners.map((each): unknown => Reflect.get(each, 'prototype')), Function.prototype];
    const members = holders.filter(isObject).flatMap(contentsOf);
    const isEngines = (member: unknown): boolean =>
      typeof member === 'function' && Function.prototype.toString.call(member).endsWith('{ [native code] }');
    timeless = new Set([...holders, ...members.filter(isEngines)]);
    for (const other of [Math.random, Function]) timeless.delete(other);
  }
  return timeless.has(value);
}

/**
 * Every object that can be reached from `roots`, nearest first. The cache key of a policy covers them all.
 * @param namesIn The variables that a function's code names. The cache key also takes in those of its comments.
 */
export function* reachedFrom(
  roots: readonly unknown[],
  captures: Captures,
  namesIn: (fn: AnyFunction) => ReadonlySet<string>,
): Generator<object> {
  const reached = new Set(roots.filter(isObject));
  for (const value of reached) {
    yield value;
    if (isTimeless(value)) continue;
    const names = typeof value === 'function' ? namesIn(value as AnyFunction) : undefined;
    for (const part of heldBy(value, captures, names)) if (isObject(part)) reached.add(part);
  }
}

/** All that a call could change in these objects, as a list to compare with a later one. */
export function stateOf(objects: readonly object[], captures: Captures): unknown[] {
  return objects.flatMap((value) => {
    const own = [...contentsOf(value), types.isRegExp(value) && value.lastIndex];
    if (typeof value !== 'function' || isTimeless(value)) return own;
    const { scopes } = inspect(value as AnyFunction);
    const names = [...captures.current(value as AnyFunction).variables.keys()];
    const variables = names.map((name) => scopes.find((scope) => Object.hasOwn(scope, name))?.[name]);
    const modules = variables.filter(isObject).filter(isModule);
    return [...own, ...variables, ...modules.flatMap(contentsOf)];
  });
}
