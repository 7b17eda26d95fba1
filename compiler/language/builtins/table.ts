import type { Lowering } from '../lower/lowering.js';
import type { Refusal } from '../lower/refusal.js';
import type { Value } from '../lower/value.js';

/** Means in CEL what its namesake means in JavaScript, or refuses. Missing arguments are `undefined`. */
export type Method<Receiver = Value> = (cx: Lowering, receiver: Receiver, ...args: Value[]) => Value;

export type Builtin = (cx: Lowering, ...args: Value[]) => Value;

export function methodTable<Receiver = Value>(
  methods: Record<string, Method<Receiver>>,
): ReadonlyMap<string, Method<Receiver>> {
  return new Map(Object.entries(methods));
}

export function refused(refusal: Refusal): (cx: Lowering) => never {
  return (cx) => cx.refuse(refusal);
}
