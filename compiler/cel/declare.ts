/**
 * Short forms for declaring a function. They differ in what a rule calls it. Each keeps the name as a literal type, from
 * which `function-table.ts` makes the type of all names.
 */
import type { CelFunction, FailureRule, JavaScriptName, Overload } from './library.js';

export type Declared<
  Name extends string,
  JavaScript extends JavaScriptName | null = { readonly method: string } | null,
  Fails extends FailureRule = 'never' | 'sometimes',
> = Omit<CelFunction, 'name' | 'javascript' | 'fails'> & {
  readonly name: Name;
  readonly javascript: JavaScript;
  readonly fails: Fails;
};

/** A function that `vapc` exports under the same name, such as `isQuantity`. */
export function exported<const Name extends string, const Fails extends FailureRule>(
  name: Name,
  fails: Fails,
  ...overloads: Overload[]
): Declared<Name, { readonly export: Name }, Fails> {
  return { name, overloads, fails, javascript: { export: name } };
}

/** A function that a rule calls as a method of the same name, such as `getHost` or `trim`. */
export function jsMethod<const Name extends string, const Fails extends FailureRule>(
  name: Name,
  fails: Fails,
  ...overloads: Overload[]
): Declared<Name, { readonly method: string }, Fails> {
  return { name, overloads, fails, javascript: { method: name } };
}

/** An operator, or a function for which JavaScript has no one name. */
export function celOnly<const Name extends string, const Fails extends FailureRule>(
  name: Name,
  fails: Fails,
  ...overloads: Overload[]
): Declared<Name, null, Fails> {
  return { name, overloads, fails, javascript: null };
}
