/** Calls of what is not inlined: JavaScript's own functions and methods, and vapc's. */
import { cel } from '../../authoring/raw.js';
import { captured } from '../lower/constants.js';
import { byFamily, familyOf, isNullish, orElse } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { refusals } from '../lower/refusal.js';
import { arrayOfParts, itemsIn, partsOf } from '../lower/sequences.js';
import { gathered, requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { is, isKnown, known, NEVER, UNDEFINED, type Leaf, type Value } from '../lower/value.js';
import type { AnyFunction } from '../load/inspect.js';
import { arrayMethods } from './arrays.js';
import { mapMethods, setMethods } from './collections.js';
import { MATH_FUNCTIONS } from './math.js';
import { NUMBER_PARSERS } from './number-parsing.js';
import { hasOwn, OBJECT_FUNCTIONS } from './objects.js';
import { regexMethods } from './regexes.js';
import { rawCel } from './raw.js';
import { stringMethods } from './strings.js';
import type { Builtin, Method } from './table.js';
import { callWrapperMethod, runNatively, WRAPPER_FUNCTIONS } from './wrappers.js';

const functionsOf = (...owners: object[]): unknown[] =>
  owners.flatMap((owner) => Object.getOwnPropertyNames(owner).map((name): unknown => Reflect.get(owner, name)));

/** On constants these just run: they change nothing, and answer alike on every machine. */
const PURE = new Set<unknown>([
  ...functionsOf(Math, Number, String, JSON).filter((fn) => fn !== Math.random),
  ...[Object.keys, Object.values, Object.entries, Object.fromEntries, Object.hasOwn, Object.is, Array.from],
  ...[Number, String, Boolean, RegExp, Date.UTC, encodeURIComponent, decodeURIComponent, btoa, atob],
]);
const IMPURE_METHOD =
  /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|set|delete|clear|test|exec|compile)$|[lL]ocale/;

let functions: ReadonlyMap<unknown, Builtin> | undefined;

function builtinFor(fn: unknown): Builtin | undefined {
  functions ??= new Map([
    ...MATH_FUNCTIONS,
    ...NUMBER_PARSERS,
    ...OBJECT_FUNCTIONS,
    ...WRAPPER_FUNCTIONS,
    [cel, rawCel],
  ]);
  return functions.get(fn);
}

export function isBuiltin(fn: AnyFunction): boolean {
  return builtinFor(fn) !== undefined || PURE.has(fn);
}

/** The values of arguments that are all constants, and none of them a function, which could do anything. */
function constantsOf(args: readonly Value[]): unknown[] | undefined {
  return args.every((arg) => isKnown(arg) && typeof arg.value !== 'function')
    ? args.map((arg) => isKnown(arg) && arg.value)
    : undefined;
}

function folded(cx: Lowering, run: () => unknown): Value {
  const result = runNatively(cx, run);
  const isIterator = typeof result === 'object' && result !== null && 'next' in result && Symbol.iterator in result;
  return captured(cx, isIterator ? [...(result as Iterable<unknown>)] : result, 'a captured value');
}

export function callBuiltin(cx: Lowering, fn: AnyFunction, args: readonly Value[], self: Value): Value {
  const constants = constantsOf(args);
  if (constants && PURE.has(fn)) return folded(cx, () => Reflect.apply(fn, undefined, constants));
  const builtin = builtinFor(fn);
  if (builtin) return builtin(cx, ...args);
  const isBorrowedMethod = [Object, Array, String].some(
    ({ prototype }) => Reflect.get(prototype as object, fn.name) === fn,
  );
  if (isBorrowedMethod) return callMethod(cx, self, known(fn.name), args);
  return cx.refuse(refusals.unsupported(`\`${fn.name}\``));
}

export function constructed(cx: Lowering, type: Value, args: readonly Value[]): Value {
  const constants = constantsOf(args);
  if (is(type, Date))
    return cx.refuse(
      args.length === 0
        ? refusals.clock('new Date()')
        : refusals.unsupported('`Date`', 'use `timestamp(text)` from vapc'),
    );
  if (constants && isKnown(type) && [Set, Map, RegExp].includes(type.value as never)) {
    return known(runNatively(cx, () => Reflect.construct(type.value as AnyFunction, constants)));
  }
  if (is(type, Set)) {
    const membersOf = (leaf: Leaf): Value =>
      leaf.kind === 'set' ? leaf.members : familyOf(leaf) === 'list' ? leaf : arrayOfParts(partsOf(cx, leaf));
    const iterable = orElse(cx, args[0]!, () => known([]));
    return { kind: 'set', members: byFamily(cx, iterable, membersOf) };
  }
  if (is(type, RegExp)) return cx.refuse(refusals.dynamicRegex());
  if (is(type, Map))
    return cx.refuse(
      refusals.noValue('a `Map` that is built from the request', 'keep the entries as an array, and use `find`'),
    );
  if (is(type, URL)) return cx.refuse(refusals.unsupported('`URL`', 'use `url(text)` from vapc'));
  return cx.refuse(refusals.unsupported('`new`'));
}

export function callMethod(cx: Lowering, receiver: Value, key: Value, args: readonly Value[]): Value {
  if (args.some(({ kind }) => kind === 'never')) return NEVER;
  if (!isKnown(key)) return cx.call(readMember(cx, receiver, key), args, receiver);
  const meetsRequest = args.some((arg) => arg.kind === 'term');
  return byFamily(cx, gathered(cx, receiver, meetsRequest && isText(receiver)), (leaf) =>
    callOnLeaf(cx, leaf, String(key.value), args),
  );
}

function isText(value: Value): boolean {
  return value.kind === 'choice' ? isText(value.then) || isText(value.otherwise) : familyOf(value) === 'string';
}

function callOnLeaf(cx: Lowering, receiver: Leaf, name: string, args: readonly Value[]): Value {
  if (isNullish(receiver)) return cx.raise();
  const family = familyOf(receiver);
  if (receiver.kind === 'term' && family === 'other') return callWrapperMethod(cx, receiver, name, args);
  if (name === 'hasOwnProperty') return hasOwn(cx, receiver, args[0]);
  if (family === 'function' && name === 'call') return cx.call(receiver, args.slice(1), args[0]);
  if (family === 'function' && name === 'apply') {
    const items =
      itemsIn(partsOf(cx, args[1] ?? known([]))) ??
      cx.refuse(refusals.notConstant('the number of arguments', 'use a spread'));
    return cx.call(receiver, items, args[0]);
  }
  const methods = methodsOf(receiver);
  if (!methods)
    return receiver.kind === 'term' ? cx.raise() : cx.call(readMember(cx, receiver, known(name)), args, receiver);

  const constants = constantsOf(args);
  const native: unknown = Reflect.get(Object(isKnown(receiver) ? receiver.value : SAMPLES[family]) as object, name);
  if (typeof native !== 'function' && receiver.kind !== 'set') return cx.raise();
  if (constants && isKnown(receiver) && !IMPURE_METHOD.test(name))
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

const TAKES_THIS = /^(every|some|filter|map|flatMap|find(Last)?(Index)?)$/;
const SAMPLES: Readonly<Record<string, unknown>> = { string: '', list: [], number: 0, boolean: false };
const NO_METHODS = new Map<string, Method<never>>();

/** The methods of a receiver whose type is one of JavaScript's own. */
function methodsOf(receiver: Leaf): ReadonlyMap<string, Method<never>> | undefined {
  const constant = isKnown(receiver) ? receiver.value : UNDEFINED;
  if (receiver.kind === 'set' || constant instanceof Set) return setMethods;
  if (constant instanceof Map) return mapMethods;
  if (constant instanceof RegExp) return regexMethods;
  const byFamilies: Partial<Record<string, ReadonlyMap<string, Method<never>>>> = {
    string: stringMethods,
    list: arrayMethods,
    number: NO_METHODS,
    boolean: NO_METHODS,
  };
  return byFamilies[familyOf(receiver)];
}
