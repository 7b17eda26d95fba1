import { ts } from 'ts-morph';
import { evaluate, keyOfProperty } from './expressions.js';
import { byFamily, familyOf, orElse } from './kinds.js';
import type { Lowering } from './lowering.js';
import { readMember } from './members.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { arrayOfParts, partsOf } from './sequences.js';
import { sliced } from './slices.js';
import { originOf } from './source.js';
import { isKnown, known, labelled, labelOf, UNDEFINED, type JsValue } from './value.js';
import { defineLocal } from './locals.js';
import { copyOf } from './part-writes.js';

type Declaration = ts.ParameterDeclaration | ts.VariableDeclaration | ts.BindingElement;

/** Gives `value`, or the declaration's default, to a name or to the names of a destructuring pattern.
 * @param isOwner Whether nothing else holds the value. */
export function bind(
  cx: Lowering,
  scope: LexicalScope,
  declaration: Declaration,
  given: JsValue,
  names = true,
  isOwner = false,
): void {
  const { name } = declaration;
  const fallback = ts.isVariableDeclaration(declaration) ? undefined : declaration.initializer;
  const value = fallback ? orElse(cx, given, () => evaluate(cx, scope, fallback), ['undefined']) : given;
  if (ts.isIdentifier(name)) {
    // A parameter's name says less than the name that the value came with, and a package's less than the author's.
    const takesName = ts.isVariableDeclaration(declaration) ? !labelOf(value) || originOf(name) : fallback;
    defineLocal(
      cx,
      scope,
      name,
      names && takesName ? labelled(value, name.text) : value,
      isOwner || (ts.isBindingElement(declaration) && !!declaration.dotDotDotToken),
    );
  } else {
    cx.at(name, () => (ts.isObjectBindingPattern(name) ? bindObject : bindArray)(cx, scope, name.elements, value));
  }
}

function bindObject(
  cx: Lowering,
  scope: LexicalScope,
  elements: readonly ts.ArrayBindingElement[],
  object: JsValue,
): void {
  const taken: JsValue[] = [];
  // Even a pattern that reads no field throws for `null` and `undefined`.
  if (elements.every((element) => ts.isBindingElement(element) && element.dotDotDotToken))
    orElse(cx, object, () => cx.raise());
  for (const element of elements.filter(ts.isBindingElement)) {
    cx.at(element, () => {
      if (element.dotDotDotToken) return bind(cx, scope, element, restOfObject(cx, object, taken));
      const key = keyOfProperty(cx, scope, element.propertyName ?? (element.name as ts.Identifier));
      taken.push(key);
      return bind(cx, scope, element, readMember(cx, object, key));
    });
  }
}

function bindArray(
  cx: Lowering,
  scope: LexicalScope,
  elements: readonly ts.ArrayBindingElement[],
  iterable: JsValue,
): void {
  const array = arrayToDestructure(cx, iterable);
  for (const [i, element] of elements.entries()) {
    if (!ts.isBindingElement(element)) continue;
    cx.at(element, () => {
      const value = element.dotDotDotToken ? sliced(cx, array, known(i), UNDEFINED) : readMember(cx, array, known(i));
      bind(cx, scope, element, value);
    });
  }
}

/** The `rest` of `{ a, b, ...rest }`. */
export function restOfObject(cx: Lowering, object: JsValue, taken: readonly JsValue[]): JsValue {
  const without = taken.map((key) =>
    isKnown(key)
      ? String(key.value)
      : cx.refuse(refusals.notConstant('a key that is left out of the rest', 'filter `Object.keys`')),
  );
  return { kind: 'record', layers: [{ spread: copyOf(cx, object), without }] };
}

/** An array pattern also takes a string or a `Set` apart. */
export function arrayToDestructure(cx: Lowering, iterable: JsValue): JsValue {
  return byFamily(cx, iterable, (leaf) =>
    leaf.kind !== 'known' && familyOf(leaf) === 'list' ? leaf : arrayOfParts(partsOf(cx, leaf)),
  );
}
