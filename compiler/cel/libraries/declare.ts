/** What the libraries share: short forms for declarations, and the bridge to the classes of `values/`. */
import { ValueError } from '../../k8s/values/value-error.js';
import type { CelFunction, CostRule, Implementation, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { Boxed, CelError, NO_SUCH_OVERLOAD, type Value } from '../runtime/value.js';
import { BOOL, INT, type Type } from '../types.js';

/** The overload `f(parameters)`. A `ValueError` that `run` throws becomes the call's error. */
export function call(id: string, parameters: readonly Type[], result: Type, run: Implementation): Overload {
  return { id, parameters, result, run: catching(run) };
}

/** The overload `first.f(rest)`. */
export function method(id: string, parameters: readonly Type[], result: Type, run: Implementation): Overload {
  return { ...call(id, parameters, result, run), member: true };
}

export function named(name: string, ...overloads: Overload[]): CelFunction {
  return { name, overloads };
}

/** A function that costs as much as reading its first argument `passes` times. */
export function scanning(name: string, passes: number, ...overloads: Overload[]): CelFunction {
  return { name, overloads, cost: scanCost(passes) };
}

export function scanCost(passes: number): CostRule {
  return ([first]) => traversalCost(sizeOf(first) * passes);
}

export function catching(run: Implementation): Implementation {
  return (...args) => {
    try {
      return run(...args);
    } catch (error) {
      if (error instanceof ValueError) return new CelError(error.message);
      throw error;
    }
  };
}

/** A value of `values/`. As with all of Kubernetes' own types, `==` with another type is an error. */
export abstract class Wrapped<T extends { equals(other: T): boolean }> extends Boxed {
  constructor(readonly value: T) {
    super();
  }

  equals(other: Value): boolean | CelError {
    if (!(other instanceof Wrapped) || other.type !== this.type) return NO_SUCH_OVERLOAD;
    return this.value.equals(other.value as T);
  }
}

/** The server's name for the overload of a getter: `getHost` of `url` is `url_get_host`. */
export function overloadId(prefix: string, name: string): string {
  return `${prefix}_${name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)}`;
}

/** `isGreaterThan`, `isLessThan` and `compareTo`, for a type that has no `<`. */
export function comparisons<T>(prefix: string, type: Type, compare: (left: T, right: T) => number): CelFunction[] {
  const comparison = (name: string, result: Type, run: (left: T, right: T) => Value): CelFunction =>
    named(name, method(overloadId(prefix, name), [type, type], result, run));
  return [
    comparison('isGreaterThan', BOOL, (left, right) => compare(left, right) > 0),
    comparison('isLessThan', BOOL, (left, right) => compare(left, right) < 0),
    comparison('compareTo', INT, compare),
  ];
}
