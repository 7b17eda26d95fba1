/** Array and object literals. */
import { ts } from 'ts-morph';
import { isInert, isObject } from '#language/load';
import * as ir from '../ir/build.js';
import { mapOf } from '../ir/type.js';
import { evaluate, keyOfProperty } from './expressions.js';
import type { Lowering } from './lowering.js';
import { entriesOf } from './objects.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { arrayOfParts, partsOf } from './sequences.js';
import { requireTerm } from './terms.js';
import { textOf } from './text.js';
import { is, isKnown, item, known, term, type ObjectLayer, type JsValue } from './value.js';
import { holdsPart } from './part-elements.js';
import { copyOf } from './part-writes.js';
import { foldedCall } from './constants.js';

const literals = new WeakSet<object>();

function madeHere(value: JsValue): JsValue {
  if (isKnown(value)) literals.add(value.value as object);
  return value;
}

/** `structuredClone` of a constant: a copy that the function may change at any depth. */
export function clonedConstant(cx: Lowering, value: JsValue = known(undefined)): JsValue {
  if (!isKnown(value) || !isInert(value.value))
    return cx.refuse(
      refusals.notConstant('what `structuredClone` copies', 'copy each level with a spread: `{ ...part }`'),
    );
  const mark = (made: unknown): void => {
    if (!isObject(made) || literals.has(made)) return;
    literals.add(made);
    Object.values(made).forEach(mark);
  };
  const copy = foldedCall(cx, () => structuredClone(value.value));
  if (isKnown(copy)) mark(copy.value);
  return copy;
}

/** Whether a map or a list outlives the call, so that changing it would show in the next request. */
export function isCapturedConstant(cx: Lowering, value: JsValue): boolean {
  const constant = isKnown(value) ? (value.value as object) : undefined;
  return constant !== undefined && cx.checkedCaptures.has(constant) && !literals.has(constant);
}

export function evaluateArray(cx: Lowering, scope: LexicalScope, elements: readonly ts.Expression[]): JsValue {
  return madeHere(
    arrayOfParts(
      elements.flatMap((element) =>
        ts.isSpreadElement(element)
          ? cx.at(element, () => partsOf(cx, evaluate(cx, scope, element.expression)))
          : [item(evaluate(cx, scope, element))],
      ),
    ),
  );
}

export function evaluateObject(cx: Lowering, scope: LexicalScope, node: ts.ObjectLiteralExpression): JsValue {
  return madeHere(
    objectOf(node.properties.flatMap((property) => cx.at(property, () => layersOf(cx, scope, property)))),
  );
}

/** An object of layers, with neighbouring fields merged, and as a constant if it is one. */
export function objectOf(given: readonly ObjectLayer[]): JsValue {
  const layers: ObjectLayer[] = [];
  let fields: Map<string, JsValue> | undefined;
  for (const layer of given) {
    if ('spread' in layer) {
      layers.push(layer);
      fields = undefined;
      continue;
    }
    if (!fields) layers.push({ fields: (fields = new Map()) });
    for (const [key, value] of layer.fields) fields.set(key, value);
  }
  const entries = [...(fields ?? [])];
  if (layers.some((layer) => 'spread' in layer) || !entries.every(([, value]) => isKnown(value)))
    return { kind: 'record', layers };
  return known(Object.fromEntries(entries.map(([key, value]) => [key, isKnown(value) && value.value])));
}

function layersOf(cx: Lowering, scope: LexicalScope, property: ts.ObjectLiteralElementLike): readonly ObjectLayer[] {
  if (ts.isSpreadAssignment(property)) return spreadLayers(cx, evaluate(cx, scope, property.expression));
  if (ts.isAccessor(property))
    return cx.refuse(refusals.unsupported('a getter or setter', 'use a plain field, or a method'));
  const key = keyOfProperty(cx, scope, property.name);
  if (ts.isPropertyAssignment(property) && !ts.isComputedPropertyName(property.name) && is(key, '__proto__')) {
    if (is(evaluate(cx, scope, property.initializer), null)) return [];
    return cx.refuse(refusals.unsupported('setting a prototype', 'copy the fields with a spread: `{ ...defaults }`'));
  }
  if (ts.isMethodDeclaration(property)) return [entryLayer(cx, key, { kind: 'closure', node: property, scope })];
  return [
    entryLayer(cx, key, evaluate(cx, scope, ts.isPropertyAssignment(property) ? property.initializer : property.name)),
  ];
}

export function entryLayer(cx: Lowering, key: JsValue, value: JsValue): ObjectLayer {
  const name = textOf(cx, key);
  if (isKnown(name)) return { fields: new Map([[String(name.value), value]]) };
  if (holdsPart(cx, value))
    cx.refuse(refusals.notConstant('the key of a part of the object', 'assign it: `map[key] = part`'));
  const { expr, type } = requireTerm(cx, value);
  return {
    spread: term(
      ir.map([[requireTerm(cx, name).expr, expr]]),
      mapOf(() => type),
    ),
    without: [],
  };
}

function spreadLayers(cx: Lowering, spread: JsValue): readonly ObjectLayer[] {
  if (spread.kind === 'record') return spread.layers;
  if (!isKnown(spread)) return [{ spread: copyOf(cx, spread), without: [] }];
  const layers: ObjectLayer[] = [];
  entriesOf(cx, known(spread.value ?? {}), (key, value) => {
    layers.push(entryLayer(cx, key, value));
    return value;
  });
  return layers;
}
