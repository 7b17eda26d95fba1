/**
 * What the compiler knows about a captured object. Plain data can be copied into CEL. Anything else (a proxy, a subclass
 * that overrides a method, an array with holes) behaves in ways that a copy would lose. No test here runs the author's code.
 */
import { types } from 'node:util';

const COLLECTIONS: readonly (readonly [is: (value: object) => boolean, prototype: object, name: string])[] = [
  [Array.isArray, Array.prototype, 'an array'],
  [types.isSet, Set.prototype, 'a `Set`'],
  [types.isMap, Map.prototype, 'a `Map`'],
  [types.isRegExp, RegExp.prototype, 'a regular expression'],
];

/** The methods that JavaScript calls unasked, to turn an object into text, a number, JSON or a list. */
const HOOKS = ['toString', 'valueOf', 'toJSON', Symbol.toPrimitive, Symbol.iterator];

export function isObject(value: unknown): value is object {
  return Object(value) === value;
}

/** Whether `value` is one of the engine's own functions. A bound function or a proxy has no name in its text. */
export function isNativeFunction(value: unknown): boolean {
  return (
    typeof value === 'function' &&
    /^function [^(]+\(\) \{ \[native code\] \}$/.test(Function.prototype.toString.call(value))
  );
}

/** `object` and its prototypes, up to but without `last`. A proxy ends the chain. */
function chainOf(object: object, last: object | null): object[] {
  const chain: object[] = [];
  for (let link: object | null = object; link && link !== last;) {
    chain.push(link);
    link = types.isProxy(link) ? null : (Object.getPrototypeOf(link) as object | null);
  }
  return chain;
}

/** The property that reading `key` finds, on the object or on a prototype. */
export function findProperty(object: object, key: PropertyKey): PropertyDescriptor | undefined {
  const holder = chainOf(object, null).find((link) => Object.hasOwn(link, key));
  return holder && Object.getOwnPropertyDescriptor(holder, key);
}

/** What `value` is, in words, if no rule can use it at all. */
export function oddityOf(value: unknown): string | undefined {
  if (!isObject(value)) return undefined;
  if (chainOf(value, null).some(types.isProxy)) return 'a proxy';
  const collection = COLLECTIONS.find(([is]) => is(value));
  if (!collection) return undefined;
  const [, standard, name] = collection;
  const chain = chainOf(value, standard);
  if (Object.getPrototypeOf(chain.at(-1) ?? value) !== standard)
    return value === standard ? undefined : `${name} with another prototype`;
  const keys = chain.flatMap((link) => Reflect.ownKeys(link));
  const overridden = keys.find(
    (key) => key !== 'length' && key !== 'constructor' && (typeof key === 'symbol' || Object.hasOwn(standard, key)),
  );
  if (overridden !== undefined) return `${name} with its own \`${String(overridden)}\``;
  if (!Array.isArray(value)) return undefined;
  // `map` and `filter` call the constructor of a subclass.
  if (chain.length > 1 && /\b(constructor|static)\b/.test(String(value.constructor))) return 'an array of a subclass';
  for (let i = 0; i < value.length; i++) {
    if (!('value' in (Object.getOwnPropertyDescriptor(value, i) ?? {}))) return 'an array with holes or getters';
  }
  return undefined;
}

/** Whether an object literal with the same entries would be just the same. */
export function isPlainRecord(value: object): boolean {
  const isField = (property: PropertyDescriptor): boolean => 'value' in property && property.enumerable === true;
  return (
    chainOf(value, Object.prototype).length === 1 &&
    Object.values(Object.getOwnPropertyDescriptors(value)).every(isField)
  );
}

/** Whether a loop over `value` just lists what it holds, and can do so again. */
export function isStandardIterable(value: unknown): boolean {
  if (typeof value === 'string' || types.isTypedArray(value) || types.isStringObject(value)) return true;
  return Array.isArray(value) || types.isSet(value) || types.isMap(value);
}

/**
 * Whether a built-in can list or convert `value` at build time without running the author's code or using something up.
 * @param depth How many levels of nested values the built-in looks into.
 */
export function isInert(value: unknown, depth = Infinity, seen = new Set<unknown>()): boolean {
  if (!isObject(value) || depth === 0 || seen.has(value)) return true;
  seen.add(value);
  if (oddityOf(value) || (Symbol.iterator in value && !isStandardIterable(value))) return false;
  const isHarmless = (hook: PropertyDescriptor | undefined): boolean =>
    !hook || ('value' in hook && (typeof hook.value !== 'function' || isNativeFunction(hook.value)));
  if (!HOOKS.every((hook) => isHarmless(findProperty(value, hook)))) return false;
  if (typeof value === 'function') return true;
  return Object.values(Object.getOwnPropertyDescriptors(value)).every(
    (property) => 'value' in property && isInert(property.value, depth - 1, seen),
  );
}

/** Every name under which reading `object` finds something, apart from what all objects and all instances inherit. */
export function readableKeys(object: object): string[] {
  const keys = chainOf(object, Object.prototype).flatMap((link) =>
    Object.getOwnPropertyNames(link).filter((key) => link === object || key !== 'constructor'),
  );
  return [...new Set(keys)];
}

/** Whether `for…in` would list more than `Object.keys` does. */
export function inheritsListedKeys(value: unknown): boolean {
  return (
    isObject(value) &&
    chainOf(value, null)
      .slice(1)
      .some((link) => Object.keys(link).length > 0)
  );
}
