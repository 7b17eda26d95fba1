/**
 * From 1.37 the server hands CEL the Go values of built-in objects, and no longer their JSON. They read the same, but
 * compare otherwise. Here they are JSON still, and a side table says which values stand for Go's.
 */
import { isJsonObject, setOwn, type Json, type JsonObject } from '#base';
import { Quantity, succeeds } from '#k8s/values';
import type { ObjectShape, Shape } from '#k8s/schema';

const shapes = new WeakMap<object, Shape>();

/** A copy of `value` that compares as the Go value of that shape does. A free-form part is JSON on the server too. */
export function reflected<Given extends Json>(value: Given, shape: Shape): Given {
  let copy: Json[] | JsonObject;
  if (shape.kind === 'list' && Array.isArray(value)) {
    copy = value.map((item) => reflected(item, shape.items));
  } else if ((shape.kind === 'object' || shape.kind === 'map') && isJsonObject(value)) {
    copy = {};
    for (const [key, member] of Object.entries(value)) {
      const inner = memberShape(shape, key);
      setOwn(copy, key, inner ? reflected(member, inner) : member);
    }
  } else {
    return value;
  }
  shapes.set(copy, shape);
  return copy as Given;
}

export function isReflected(value: object): boolean {
  return shapes.has(value);
}

/** Go's answer if both values are structs, which it compares by meaning: `1Gi` equals `1073741824`. */
export function structsEqual(left: object, right: object): boolean | undefined {
  const [a, b] = [shapes.get(left), shapes.get(right)];
  if (a?.kind !== 'object' || b?.kind !== 'object') return undefined;
  return haveSameFields(a, b) && meanTheSame(left as Json, right as Json, a);
}

/** Structs of different Go types are never equal. vapc has several shapes for one type, which differ in what they require. */
function haveSameFields(a: ObjectShape, b: ObjectShape): boolean {
  return a === b || (a.fields.size === b.fields.size && [...a.fields.keys()].every((key) => b.fields.has(key)));
}

function meanTheSame(a: Json | undefined, b: Json | undefined, shape: Shape | undefined): boolean {
  if (a === b) return true;
  if (shape?.kind === 'string' && shape.format === 'quantity' && typeof a === 'string' && typeof b === 'string') {
    return succeeds(() => [a, b].map((text) => Quantity.parse(text))) && Quantity.parse(a).equals(Quantity.parse(b));
  }
  if ((shape?.kind === 'list' || shape?.kind === 'map') && isEmpty(a) && isEmpty(b)) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    const items = shape?.kind === 'list' ? shape.items : undefined;
    return a.length === b.length && a.every((item, i) => meanTheSame(item, b[i], items));
  }
  if (
    typeof a !== 'object' ||
    typeof b !== 'object' ||
    a === null ||
    b === null ||
    Array.isArray(a) ||
    Array.isArray(b)
  )
    return false;
  const [ours, theirs] = [new Map<string, Json>(Object.entries(a)), new Map<string, Json>(Object.entries(b))];
  if (shape?.kind !== 'object' && ours.size !== theirs.size) return false;
  return [...ours.keys(), ...theirs.keys()]
    .filter((key, i) => i < ours.size || !ours.has(key))
    .every((key) => meanTheSame(ours.get(key), theirs.get(key), shape && memberShape(shape, key)));
}

function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === null || Object.keys(value).length === 0;
}

function memberShape(shape: Shape, key: string): Shape | undefined {
  return shape.kind === 'map' ? shape.values : shape.kind === 'object' ? shape.fields.get(key)?.shape : undefined;
}
