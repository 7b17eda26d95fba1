/** Finds what the project's code, or a package, has changed in JavaScript's own objects ("monkey patches"). */
import { isNativeFunction } from './plain-data.js';

export interface BuiltinPatch {
  /** Such as `Array.prototype.includes`. */
  readonly name: string;
  readonly value: unknown;
  /** Whether JavaScript uses it without a call in the source, as a template uses `toString`. Then no function is safe. */
  readonly isImplicit: boolean;
}

const CLASSES = [Object, Array, String, Number, Boolean, Set, Map, RegExp, Function];
const IMPLICIT = /^(toString|valueOf|join|exec|add|Symbol\(Symbol\..*)$/;

/** These standard methods are the same function as another, and have its name. */
const ALIASES: Readonly<Record<string, readonly string[]>> = {
  trimLeft: ['trimStart'],
  trimRight: ['trimEnd'],
  keys: ['values'],
};

/** Whether `value` is the engine's own function of that name. */
export function isStandardMethod(value: unknown, name: string): boolean {
  if (typeof value !== 'function' || !isNativeFunction(value)) return false;
  return value.name === name || (Object.hasOwn(ALIASES, name) && ALIASES[name]!.includes(value.name));
}

export function builtinPatches(): BuiltinPatch[] {
  const holders: (readonly [string, object])[] = [
    ...CLASSES.flatMap((each) => [
      [each.name, each] as const,
      [`${each.name}.prototype`, each.prototype as object] as const,
    ]),
    ['Math', Math],
    ['JSON', JSON],
  ];
  return holders.flatMap(([path, holder]) =>
    Reflect.ownKeys(holder).flatMap((key) => {
      const property = Object.getOwnPropertyDescriptor(holder, key)!;
      const value: unknown = Reflect.get(property, 'get') ?? property.value;
      const isOnEveryObject = holder === Object.prototype;
      const isStandard =
        typeof value !== 'function'
          ? !property.enumerable && !isOnEveryObject
          : typeof key === 'string' && 'value' in property && key !== 'constructor'
            ? isStandardMethod(value, key)
            : isNativeFunction(value) || holder === Function.prototype;
      if (isStandard || value === Function.prototype) return [];
      const isImplicit =
        isOnEveryObject || (path.endsWith('.prototype') && holder !== Function.prototype && IMPLICIT.test(String(key)));
      return [{ name: `${path}.${String(key)}`, value, isImplicit }];
    }),
  );
}
