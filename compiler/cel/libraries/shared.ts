/** What the libraries share: short forms for overloads and costs, and the bridge to the classes of `k8s/values/`. */
import { ValueError } from '#k8s/values';
import { jsMethod, type Declared } from '../declare.js';
import type { CelFunction, CostRule, Implementation, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { Boxed, CelError, NO_SUCH_OVERLOAD, type CelValue } from '../runtime/value.js';
import { BOOL, INT, type CelType } from '../types.js';

/** The overload `f(parameters)`. A `ValueError` that `run` throws becomes the call's error. */
export function call(id: string, parameters: readonly CelType[], result: CelType, run: Implementation): Overload {
  return { id, parameters, result, run: catching(run) };
}

/** The overload `first.f(rest)`. */
export function method(id: string, parameters: readonly CelType[], result: CelType, run: Implementation): Overload {
  return { ...call(id, parameters, result, run), member: true };
}

/** The function, at the cost of reading its first argument `passes` times. */
export function scanning<Declaration extends CelFunction>(passes: number, declaration: Declaration): Declaration {
  return { ...declaration, cost: scanCost(passes) };
}

/** `string(x)`, which a rule writes as `x.toString()`. */
export function stringConversion(...overloads: Overload[]): Declared<'string'> {
  return { ...jsMethod('string', 'never', ...overloads), javascript: { method: 'toString' } };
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
  abstract override readonly goType: string;

  constructor(readonly value: T) {
    super();
  }

  equals(other: CelValue): boolean | CelError {
    if (!(other instanceof Wrapped) || other.type !== this.type) return NO_SUCH_OVERLOAD;
    return this.value.equals(other.value as T);
  }
}

/** The server's name for the overload of a getter: `getHost` of `url` is `url_get_host`. */
export function overloadId(prefix: string, name: string): string {
  return `${prefix}_${name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)}`;
}

type Comparison = Declared<'isGreaterThan' | 'isLessThan' | 'compareTo'>;

/** `isGreaterThan`, `isLessThan` and `compareTo`, for a type that has no `<`. */
export function comparisons<T>(prefix: string, type: CelType, compare: (left: T, right: T) => number): Comparison[] {
  const comparison = (name: Comparison['name'], result: CelType, run: (left: T, right: T) => CelValue): Comparison =>
    jsMethod(name, 'never', method(overloadId(prefix, name), [type, type], result, run));
  return [
    comparison('isGreaterThan', BOOL, (left, right) => compare(left, right) > 0),
    comparison('isLessThan', BOOL, (left, right) => compare(left, right) < 0),
    comparison('compareTo', INT, compare),
  ];
}
