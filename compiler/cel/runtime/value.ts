/**
 * CEL's values at run time. A `Json` value is already a CEL value, so a request needs no conversion.
 * Values are never changed once made.
 */
import { WholeDouble } from '#base';
import { BOOL, BYTES, DOUBLE, DYN, INT, listOf, mapOf, NULL, optionalOf, STRING, typeType, UINT } from '../types.js';
import type { CelType } from '../types.js';

export type CelValue = null | boolean | string | Int | Double | Uint8Array | CelList | StringMap | Boxed;

/** A safe integer is a `number` (never -0), and only the others are a `bigint`. Make one with `int`. */
export type Int = number | bigint;

/** A `number` that is not an integer, or else a `WholeDouble`. Make one with `double`, and read it with `numberOf`. */
export type Double = number | WholeDouble;

export type CelList = readonly CelValue[];

/** A map whose keys are all strings. Any other map is a `MixedMap`; `maps.ts` reads both. */
export interface StringMap {
  readonly [key: string]: CelValue;
}

/** An error is returned and never thrown, since `&&`, `||`, `all` and `exists` can absorb it. */
export class CelError {
  constructor(readonly message: string) {}
}

/** Thrown where the server's evaluator panics, which ends the evaluation: nothing absorbs it. */
export class Panic extends Error {}

/** What evaluating an expression gives. */
export type CelResult = CelValue | CelError;

export const NO_SUCH_OVERLOAD = new CelError('no such overload');
export const INTEGER_OVERFLOW = new CelError('integer overflow');

/** A value that JSON has no form for. A library adds a kind of value by extending this. */
export abstract class Boxed {
  abstract readonly type: CelType;

  /** The Go type that the server unwraps the value to, where it cannot wrap it again. See `rewrap.ts`. */
  declare readonly goType?: string;

  /** What can be selected from a struct, such as `Object{…}`. */
  declare readonly fields?: ReadonlyMap<string, CelValue>;

  /** `==`, with this value on the left. */
  abstract equals(other: CelValue): boolean | CelError;

  /** The value as people see it. Where possible, this is a CEL expression for it: `quantity('1Gi')`. */
  abstract describe(): string;

  /** The order of `<`, for timestamps and durations. Undefined where `other` is of another type. */
  compare?(other: CelValue): number | undefined;

  /** `-x`, which the server allows on a duration that is `dyn`. */
  negate?(): CelResult;

  /** The size used in cost formulas. Without this it is 1. */
  costSize?(): number;

  /** Whether `optional.ofNonZeroValue` drops the value. */
  isZero?(): boolean;
}

export class Uint extends Boxed {
  readonly type = UINT;

  constructor(readonly value: bigint) {
    super();
  }

  equals(other: CelValue): boolean {
    return other instanceof Uint && other.value === this.value;
  }

  describe(): string {
    return `${this.value}u`;
  }

  override isZero(): boolean {
    return this.value === 0n;
  }
}

/** What `type(x)` gives. */
export class TypeValue extends Boxed {
  readonly type = typeType();

  constructor(readonly name: string) {
    super();
  }

  equals(other: CelValue): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }

  describe(): string {
    return this.name;
  }
}

export const ANY_LIST = listOf(DYN);
export const ANY_MAP = mapOf(DYN, DYN);
export const ANY_OPTIONAL = optionalOf(DYN);

export const MAX_INT = 2n ** 63n - 1n;
export const MIN_INT = -(2n ** 63n);
export const MAX_UINT = 2n ** 64n - 1n;

/** The int with this value, which must lie within 64 bits. */
export function int(value: bigint): Int {
  const near = Number(value);
  return Number.isSafeInteger(near) ? near : value;
}

export function checkedInt(value: bigint): Int | CelError {
  return value > MAX_INT || value < MIN_INT ? INTEGER_OVERFLOW : int(value);
}

export function double(value: number): Double {
  return Number.isInteger(value) ? new WholeDouble(value) : value;
}

/** The nearest JavaScript number. */
export function numberOf(value: Int | Double | Uint): number {
  return typeof value === 'object' ? Number(value.value) : Number(value);
}

export function isInt(value: unknown): value is Int {
  return Number.isInteger(value) || typeof value === 'bigint';
}

export function isDouble(value: unknown): value is Double {
  return typeof value === 'number' ? !Number.isInteger(value) : value instanceof WholeDouble;
}

export const isList = Array.isArray as (value: unknown) => value is CelList;

export function isStringMap(value: unknown): value is StringMap {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return true;
  // Data from another realm, as under some test runners, has another `Object.prototype`.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The type of a value. The parameters of a list, map or optional are `dyn`. */
export function typeOf(value: CelValue): CelType {
  switch (typeof value) {
    case 'string':
      return STRING;
    case 'boolean':
      return BOOL;
    case 'bigint':
      return INT;
    case 'number':
      return Number.isInteger(value) ? INT : DOUBLE;
  }
  if (value === null) return NULL;
  if (isList(value)) return ANY_LIST;
  if (value instanceof Boxed) return value.type;
  if (value instanceof WholeDouble) return DOUBLE;
  return value instanceof Uint8Array ? BYTES : ANY_MAP;
}

/** The server's error for a function that has no overload for these values. */
export function noOverload(name: string, args: readonly CelValue[]): CelError {
  return new CelError(`no such overload: ${name}(${args.map((arg) => typeOf(arg).name).join(', ')})`);
}
