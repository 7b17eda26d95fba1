/**
 * Calls that are not inlined: JavaScript's own functions and methods, and vapc's. With constant arguments they run at
 * build time. Otherwise they need a row in one of the tables that are gathered here, and are refused if they have none.
 */
import { types } from 'node:util';
import { cel } from '#authoring';
import { findProperty, isInert, isNativeFunction, isObject, isStandardMethod, type AnyFunction } from '#language/load';
import { constructedAtBuildTime } from '../lower/captured-calls.js';
import { foldedCall } from '../lower/constants.js';
import { byFamily, familiesOf, familyOf, isNullish, orElse, type JsFamily } from '../lower/kinds.js';
import type { Builtins, Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { refusals } from '../lower/refusal.js';
import { arrayOfParts, itemsIn, iteratorOver, partsOf } from '../lower/sequences.js';
import { gathered, requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import {
  is,
  isKnown,
  known,
  leavesOf,
  NEVER,
  UNDEFINED,
  type KnownValue,
  type LeafValue,
  type JsValue,
} from '../lower/value.js';
import { arrayMethods } from './arrays.js';
import { mapMethods, newMap, setMethods } from './collections.js';
import { MATH_FUNCTIONS } from './math.js';
import { DECIMAL_WRAPPERS, NUMBER_PARSERS } from './number-parsing.js';
import { hasOwn, OBJECT_FUNCTIONS } from './objects.js';
import { regexMethods, regexOf } from './regexes.js';
import { rawCel } from './raw.js';
import { stringMethods } from './strings.js';
import type { BuiltinFunction, BuiltinMethod } from './table.js';
import { canParseUrl, parsedUrl } from './urls.js';
import { callWrapperMethod, WRAPPER_FUNCTIONS } from './wrappers.js';
import { clonedConstant } from '../lower/literals.js';

const functionsOf = (...owners: object[]): unknown[] =>
  owners.flatMap((owner) => Object.getOwnPropertyNames(owner).map((name): unknown => Reflect.get(owner, name)));

/** On constants these just run: they change nothing, and answer alike on every machine. */
const PURE = new Set<unknown>([
  ...functionsOf(Math, Number, String, JSON).filter((fn) => fn !== Math.random),
  ...[Object.keys, Object.values, Object.entries, Object.fromEntries, Object.hasOwn, Object.is, Array.from],
  ...[Number, String, Boolean, RegExp, Date.UTC, encodeURIComponent, decodeURIComponent, btoa, atob],
]);
/** The methods of strings, numbers, arrays, sets and maps that change nothing and depend on no locale. */
const PURE_METHODS = new Set(
  `at charAt charCodeAt codePointAt concat endsWith entries flat get has includes indexOf isWellFormed join keys
  lastIndexOf match matchAll normalize padEnd padStart repeat replace replaceAll search slice split startsWith substr
  substring toExponential toFixed toLowerCase toPrecision toReversed toSorted toSpliced toString toUpperCase toWellFormed
  trim trimEnd trimLeft trimRight trimStart valueOf values with difference intersection isDisjointFrom isSubsetOf
  isSupersetOf symmetricDifference union`.split(/\s+/),
);
/** These turn the elements of their array into text, or look into them. */
const READS_ELEMENTS = /^(join|toString|toSorted|flat)$/;
const TAKES_THIS = /^(every|some|filter|map|flatMap|find(Last)?(Index)?)$/;

const FUNCTIONS: ReadonlyMap<unknown, BuiltinFunction> = new Map([
  ...[...MATH_FUNCTIONS, ...NUMBER_PARSERS, ...OBJECT_FUNCTIONS].filter(([fn]) => isNativeFunction(fn)),
  ...WRAPPER_FUNCTIONS,
  ...DECIMAL_WRAPPERS,
  [cel, rawCel],
  [structuredClone, clonedConstant],
  [Reflect.get(URL, 'canParse'), canParseUrl],
]);

/** A value of each family whose methods are JavaScript's own, and the table of those that have a CEL form. */
const STANDARD_TYPES: Partial<Record<JsFamily, readonly [sample: unknown, ReadonlyMap<string, BuiltinMethod<never>>]>> =
  {
    string: ['', stringMethods],
    list: [[], arrayMethods],
    number: [0, new Map()],
    boolean: [false, new Map()],
  };

/** A function that has been put in the place of a standard one, as by `Math.max = …`, is inlined like any other. */
export const BUILTINS: Builtins = {
  has: (fn) => FUNCTIONS.has(fn) || isPure(fn),
  callFunction,
  callMethod,
  construct,
};

function isPure(fn: unknown): boolean {
  // Node writes these two in JavaScript.
  return PURE.has(fn) && (isNativeFunction(fn) || fn === btoa || fn === atob);
}

/** The values of arguments that a built-in can be run on now: constants that hide no code and no state. */
function constantsOf(args: readonly JsValue[], depth?: number): unknown[] | undefined {
  const isData = (arg: JsValue): arg is KnownValue =>
    isKnown(arg) && typeof arg.value !== 'function' && isInert(arg.value, depth) && !keepsPosition(regexOf(arg));
  return args.every(isData) ? args.map(({ value }) => value) : undefined;
}

/** A string's methods start a pattern with `g` afresh, but one with `y` alone goes on from its last match. */
function keepsPosition(regex: RegExp | undefined): boolean {
  return regex !== undefined && regex.sticky && !regex.global;
}

function folded(cx: Lowering, run: () => unknown): JsValue {
  return cx.map(foldedCall(cx, run), (result) => {
    const made = isKnown(result) && result.value;
    const isIterator = isObject(made) && 'next' in made && Symbol.iterator in made;
    return isIterator ? iteratorOver(cx, known([...(made as Iterable<unknown>)])) : result;
  });
}

function callFunction(cx: Lowering, fn: AnyFunction, given: readonly JsValue[], self: JsValue): JsValue {
  const args = fn === Object.fromEntries || fn === Array.from ? withIteratorListed(cx, given) : given;
  const constants = constantsOf(args);
  if (constants && isPure(fn)) return foldedCall(cx, () => Reflect.apply(fn, undefined, constants));
  const builtin = FUNCTIONS.get(fn);
  if (builtin) return builtin(cx, ...args);
  const isMethodOf = ({ prototype }: { prototype: object }): boolean => Reflect.get(prototype, fn.name) === fn;
  if (isMethodOf(Object) && fn.name === 'hasOwnProperty') return hasOwn(cx, self, args[0]);
  const family = isMethodOf(Array) ? 'list' : isMethodOf(String) ? 'string' : undefined;
  if (!family || isMethodOf(Object)) return cx.refuse(refusals.unsupported(`\`${fn.name}\``));
  // A borrowed method, as in `Array.prototype.includes.call(xs, x)`. On another type it is not that type's namesake.
  return byFamily(cx, self, (receiver) =>
    familyOf(receiver) === family || isNullish(receiver)
      ? callOnLeaf(cx, receiver, fn.name, args)
      : cx.refuse(refusals.unsupported(`borrowing \`${fn.name}\` for another type`, "call the value's own method")),
  );
}

/** Puts an array in the place of a first argument that is an iterator, so that one over constants is a constant. */
function withIteratorListed(cx: Lowering, args: readonly JsValue[]): readonly JsValue[] {
  return args.map((arg, i) => (i === 0 && arg.kind === 'iterator' ? arrayOfParts(partsOf(cx, arg)) : arg));
}

function construct(cx: Lowering, type: JsValue, given: readonly JsValue[]): JsValue {
  const args = withIteratorListed(cx, given);
  if (is(type, Date))
    return cx.refuse(
      args.length === 0
        ? refusals.clock('new Date()')
        : refusals.unsupported('`Date`', 'use `timestamp(text)` from vapc'),
    );
  const constants = constantsOf(args, is(type, Set) ? 1 : 2);
  if (constants && isKnown(type) && [Set, Map, RegExp, URL].includes(type.value as never)) {
    return foldedCall(cx, () => Reflect.construct(type.value as AnyFunction, constants));
  }
  if (is(type, Set)) {
    const membersOf = (leaf: LeafValue): JsValue =>
      leaf.kind === 'set' ? leaf.members : familyOf(leaf) === 'list' ? leaf : arrayOfParts(partsOf(cx, leaf));
    const iterable = orElse(cx, args[0]!, () => known([]));
    return { kind: 'set', members: byFamily(cx, iterable, membersOf) };
  }
  if (is(type, RegExp)) return cx.refuse(refusals.dynamicRegex());
  if (is(type, Map)) return newMap(cx, args[0]!);
  if (is(type, URL)) return args.length === 1 ? parsedUrl(cx, args[0]!) : cx.refuse(refusals.url());
  return constructedAtBuildTime(cx, type, args);
}

function callMethod(cx: Lowering, receiver: JsValue, key: JsValue, args: readonly JsValue[]): JsValue {
  if (args.some(({ kind }) => kind === 'never')) return NEVER;
  if (!isKnown(key) || typeof key.value !== 'string') return cx.call(readMember(cx, receiver, key), args, receiver);
  const name = key.value;
  const meetsRequest = args.some((arg) => arg.kind === 'term');
  return byFamily(cx, gathered(cx, receiver, meetsRequest && isText(receiver)), (leaf) =>
    callOnLeaf(cx, leaf, name, args),
  );
}

function isText(value: JsValue): boolean {
  return value.kind === 'choice' ? isText(value.then) || isText(value.otherwise) : familyOf(value) === 'string';
}

function callOnLeaf(cx: Lowering, receiver: LeafValue, name: string, args: readonly JsValue[]): JsValue {
  if (isNullish(receiver)) return cx.raise();
  const family = familyOf(receiver);
  if (receiver.kind === 'term' && family === 'other') return callWrapperMethod(cx, receiver, name, args);
  const [sample, methods] = standardTypeOf(receiver) ?? [];
  const holder: unknown = isKnown(receiver)
    ? receiver.value
    : (sample ?? (family === 'function' ? Function.prototype : {}));
  const native: unknown = findProperty(Object(holder) as object, name)?.value;
  const isShadowed =
    receiver.kind === 'record' && receiver.layers.some((layer) => 'fields' in layer && layer.fields.has(name));
  if (isShadowed || !isStandardMethod(native, name)) {
    // The request holds no functions. Anything else may have a method of the author's, which is inlined.
    return receiver.kind === 'term' && !methods
      ? cx.raise()
      : cx.call(readMember(cx, receiver, known(name)), args, receiver);
  }
  if (name === 'hasOwnProperty') return hasOwn(cx, receiver, args[0]);
  if (family === 'function' && name === 'call') return cx.call(receiver, args.slice(1), args[0]);
  if (family === 'function' && name === 'apply') {
    const list = cx.use(
      orElse(cx, args[1] ?? UNDEFINED, () => known([])),
      (leaf) => leaf,
    );
    const items = leavesOf(list).every((leaf) => familiesOf(leaf).join() === 'list') && itemsIn(partsOf(cx, list));
    return cx.call(
      receiver,
      items || cx.refuse(refusals.notConstant('the number of arguments', 'use a spread')),
      args[0],
    );
  }
  if (!methods) return cx.call(known(native), args, receiver);

  const constants = constantsOf(args);
  if (
    constants &&
    isKnown(receiver) &&
    PURE_METHODS.has(name) &&
    (!READS_ELEMENTS.test(name) || isInert(receiver.value))
  )
    return folded(cx, () => Reflect.apply(native as AnyFunction, receiver.value, constants));
  if (family === 'list' && TAKES_THIS.test(name) && args.length > 1)
    cx.refuse(
      refusals.unsupported(`a second argument of \`${name}\``, 'use an arrow function, which captures what it needs'),
    );
  if (name === 'toString' && args.length === 0) return textOf(cx, receiver);
  const method =
    methods.get(name) ??
    cx.refuse(refusals.unsupported(`\`${name}\``, 'the language reference lists the methods that do'));
  return method(cx, (family === 'string' ? requireTerm(cx, receiver) : receiver) as never, ...args);
}

function standardTypeOf(receiver: LeafValue): (typeof STANDARD_TYPES)[JsFamily] {
  const constant = isKnown(receiver) ? receiver.value : undefined;
  if (receiver.kind === 'set' || types.isSet(constant)) return [Set.prototype, setMethods];
  if (types.isMap(constant) || (receiver.kind === 'table' && receiver.isMap)) return [Map.prototype, mapMethods];
  if (types.isRegExp(constant)) return [RegExp.prototype, regexMethods];
  return STANDARD_TYPES[familyOf(receiver)];
}
