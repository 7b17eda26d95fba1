/**
 * What the analysis knows of a CEL value. Each has a `term`, a text such as `object.spec.replicas` or `size(…)` that
 * says how it was made. Two values with the same term are equal.
 */
import type { Expr } from '#cel';
import type { ExpressionSite } from '../site.js';
import type { RequestPlace } from './place.js';

export type KnownScalar = null | boolean | number | string;

export interface KnownConstant {
  readonly kind: 'constant';
  readonly term: string;
  readonly value: KnownScalar;
  /** For null: the place that held it. */
  readonly origin?: RequestPlace;
  /** For a known fact of the request, such as its operation: the place that holds it. */
  readonly heldBy?: RequestPlace;
}

export interface AbstractItem {
  readonly value: PossibleValues;
  /** Whether the list certainly has it. */
  readonly sure: boolean;
  /** The items of the request that it stands for, each of which is taken to be like the others. */
  readonly source?: RequestPlace;
}

/** An evaluation error, from reading `place` where it is absent or from using it where it is null. */
export interface ReadFault {
  readonly kind: 'fault';
  readonly term: string;
  readonly cause: 'absent' | 'null';
  readonly place: RequestPlace;
  readonly node: Expr;
  readonly site: ExpressionSite;
}

export type AbstractValue =
  | KnownConstant
  | { readonly kind: 'input'; readonly term: string; readonly place: RequestPlace }
  | {
      readonly kind: 'list';
      readonly term: string;
      /** Its distinct items. */
      readonly items: readonly AbstractItem[];
      /** For a literal such as `[a, b]`: what stands at each index. */
      readonly elements?: readonly PossibleValues[];
    }
  | {
      readonly kind: 'map';
      readonly term: string;
      readonly entries: readonly (readonly [KnownConstant, PossibleValues])[];
    }
  | { readonly kind: 'some'; readonly term: string; readonly value: AbstractValue }
  | { readonly kind: 'none'; readonly term: string; readonly origin?: RequestPlace }
  | { readonly kind: 'unknown'; readonly term: string; readonly keyOf?: RequestPlace; readonly isPositive?: boolean };

/** Every result that an expression can have. */
export type PossibleValues = readonly (AbstractValue | ReadFault)[];

export function constant(value: KnownScalar): KnownConstant {
  return { kind: 'constant', term: typeof value === 'string' ? `"${value}"` : String(value), value };
}

export const TRUE = constant(true);
export const FALSE = constant(false);
const [YES, NO] = [[TRUE], [FALSE]];
export const EITHER: PossibleValues = [TRUE, FALSE];

/** The part of the request that a value was read from, if it was. */
export function placeOf(value: AbstractValue | ReadFault): RequestPlace | undefined {
  if (value.kind === 'some') return placeOf(value.value);
  return value.kind === 'input' ? value.place : value.kind === 'constant' ? value.heldBy : undefined;
}

export function truthOf(value: boolean): PossibleValues {
  return value ? YES : NO;
}

export function some(value: AbstractValue): AbstractValue {
  return { kind: 'some', term: `some(${value.term})`, value };
}

export function none(origin?: RequestPlace): AbstractValue {
  return { kind: 'none', term: `none(${origin?.text ?? ''})`, origin };
}

export function mayBe(outcome: PossibleValues, truth: boolean): boolean {
  return outcome.some((one) => one.kind === 'constant' && one.value === truth);
}

export function mustBe(outcome: PossibleValues, truth: boolean): boolean {
  return outcome.every((one) => one.kind === 'constant' && one.value === truth);
}

export function faultsOf(outcome: PossibleValues): ReadFault[] {
  return outcome.filter((one) => one.kind === 'fault');
}

export function union(outcomes: readonly PossibleValues[]): PossibleValues {
  if (outcomes.length === 1) return outcomes[0]!;
  const all: (AbstractValue | ReadFault)[] = [];
  for (const outcome of outcomes) {
    for (const one of outcome) if (!all.some(({ term }) => term === one.term)) all.push(one);
  }
  return all;
}

/** Applies `step` to each value, and passes faults through. */
export function lift(outcome: PossibleValues, step: (value: AbstractValue) => PossibleValues): PossibleValues {
  const only = outcome.length === 1 ? outcome[0] : undefined;
  if (only) return only.kind === 'fault' ? outcome : step(only);
  return union(outcome.map((one) => (one.kind === 'fault' ? [one] : step(one))));
}

export function negate(outcome: PossibleValues): PossibleValues {
  return lift(outcome, (value) => truthOf(value.kind === 'constant' && value.value === false));
}

/** `&&` (decided by false) or `||` (by true) over truths. As in CEL, an operand that decides absorbs any fault. */
export function junction(operands: readonly PossibleValues[], deciding: boolean): PossibleValues {
  if (operands.some((operand) => mustBe(operand, deciding))) return truthOf(deciding);
  return union([
    operands.some((operand) => mayBe(operand, deciding)) ? truthOf(deciding) : [],
    operands.every((operand) => mayBe(operand, !deciding)) ? truthOf(!deciding) : [],
    ...operands.map(faultsOf),
  ]);
}
