import { Quantity as Amount, succeeds } from '#k8s/values';
import { requireString } from './argument.js';

/** An exact amount of a resource. */
export interface Quantity {
  isGreaterThan(other: Quantity): boolean;
  isLessThan(other: Quantity): boolean;
  /** -1, 0 or 1. */
  compareTo(other: Quantity): number;
  /** A number has to be whole. */
  add(other: Quantity | number): Quantity;
  sub(other: Quantity | number): Quantity;
  /** -1, 0 or 1. */
  sign(): number;
  /** This goes by the spelling, as on the server: `1000m` and `1.5Gi` are not integers. */
  isInteger(): boolean;
  /** Fails unless `isInteger()`. */
  asInteger(): number;
  asApproximateFloat(): number;
}

/** Reads `250m`, `8Gi` or `1e3`. A number is taken too, as a CRD's int-or-string field may hold one. */
export function quantity(amount: string | number): Quantity {
  return Amount.parse(textOf(amount)) as Quantity;
}

export function isQuantity(amount: string | number): boolean {
  const text = textOf(amount);
  return succeeds(() => Amount.parse(text));
}

function textOf(amount: unknown): string {
  return typeof amount === 'number' || typeof amount === 'bigint' ? String(amount) : requireString(amount);
}
