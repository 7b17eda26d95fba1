/** Destructuring assignment: `[a, b] = [b, a]` and `({ name, port = 80 } = x)`. Declarations are in patterns.ts. */
import { ts } from 'ts-morph';
import { evaluate, keyOfProperty } from './expressions.js';
import { orElse } from './kinds.js';
import type { Lowering } from './lowering.js';
import { readMember } from './members.js';
import { arrayToDestructure, restOfObject } from './patterns.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { sliced } from './slices.js';
import { known, NEVER, UNDEFINED, type JsValue } from './value.js';
import { placeOf } from './writes.js';

type AssignmentPattern = ts.ArrayLiteralExpression | ts.ObjectLiteralExpression;

/** One target of a pattern. */
interface PatternTarget {
  readonly node: ts.Expression;
  readonly fallback?: ts.Expression | undefined;
  /** A rest is a new array or object, which its target owns. */
  readonly isRest?: boolean;
  readonly read: () => JsValue;
}

export function isAssignmentPattern(node: ts.Node): node is AssignmentPattern {
  return ts.isArrayLiteralExpression(node) || ts.isObjectLiteralExpression(node);
}

/** Gives `value` back, as the assignment does. */
export function assignToPattern(
  cx: Lowering,
  scope: LexicalScope,
  pattern: AssignmentPattern,
  value: JsValue,
): JsValue {
  if (value.kind === 'never') return value;
  return cx.at(pattern, () => {
    const targets = ts.isArrayLiteralExpression(pattern)
      ? elementTargets(cx, pattern, value)
      : propertyTargets(cx, scope, pattern, value);
    for (const target of targets) if (assignTo(cx, scope, target).kind === 'never') return NEVER;
    return value;
  });
}

/** In JavaScript's order: find the target, read its value, compute the default, and write. */
function assignTo(cx: Lowering, scope: LexicalScope, { node, fallback, isRest, read }: PatternTarget): JsValue {
  const valueOrDefault = (): JsValue =>
    fallback ? orElse(cx, read(), () => evaluate(cx, scope, fallback), ['undefined']) : read();
  if (isAssignmentPattern(node)) return assignToPattern(cx, scope, node, valueOrDefault());
  return cx.at(node, () => {
    const place = placeOf(cx, scope, node);
    const value = valueOrDefault();
    return value.kind === 'never' ? value : (place.write(value, isRest) ?? value);
  });
}

/** Splits `a = 1` into the target and its default. */
function withDefault(node: ts.Expression): Pick<PatternTarget, 'node' | 'fallback'> {
  return ts.isBinaryExpression(node) ? { node: node.left, fallback: node.right } : { node };
}

function elementTargets(cx: Lowering, { elements }: ts.ArrayLiteralExpression, iterable: JsValue): PatternTarget[] {
  const array = arrayToDestructure(cx, iterable);
  return elements.flatMap((element, i): PatternTarget | [] => {
    if (ts.isOmittedExpression(element)) return [];
    return ts.isSpreadElement(element)
      ? { node: element.expression, isRest: true, read: () => sliced(cx, array, known(i), UNDEFINED) }
      : { ...withDefault(element), read: () => readMember(cx, array, known(i)) };
  });
}

/** One at a time, since a computed key may read a variable that an earlier target has set. */
function* propertyTargets(
  cx: Lowering,
  scope: LexicalScope,
  { properties }: ts.ObjectLiteralExpression,
  object: JsValue,
): Generator<PatternTarget> {
  // Even a pattern that reads no field throws for `null` and `undefined`.
  if (properties.every(ts.isSpreadAssignment)) orElse(cx, object, () => cx.raise());
  const taken: JsValue[] = [];
  for (const property of properties) {
    if (ts.isSpreadAssignment(property)) {
      yield { node: property.expression, isRest: true, read: () => restOfObject(cx, object, taken) };
      continue;
    }
    const key = keyOfProperty(cx, scope, property.name);
    taken.push(key);
    const read = (): JsValue => readMember(cx, object, key);
    if (ts.isPropertyAssignment(property)) yield { ...withDefault(property.initializer), read };
    else if (ts.isShorthandPropertyAssignment(property))
      yield { node: property.name, fallback: property.objectAssignmentInitializer, read };
    else cx.refuse(refusals.unsupported('a method in a pattern', 'name a variable'));
  }
}
