import type { Lowering } from '../lower/lowering.js';
import type { Refusal } from '../lower/refusal.js';
import type { JsValue } from '../lower/value.js';

/** Means in CEL what its namesake means in JavaScript, or refuses. Missing arguments are `undefined`. */
export type BuiltinMethod<Receiver = JsValue> = (cx: Lowering, receiver: Receiver, ...args: JsValue[]) => JsValue;

export type BuiltinFunction = (cx: Lowering, ...args: JsValue[]) => JsValue;

export function methodTable<Receiver = JsValue>(
  methods: Record<string, BuiltinMethod<Receiver>>,
): ReadonlyMap<string, BuiltinMethod<Receiver>> {
  return new Map(Object.entries(methods));
}

export function refused(refusal: Refusal): (cx: Lowering) => never {
  return (cx) => cx.refuse(refusal);
}
