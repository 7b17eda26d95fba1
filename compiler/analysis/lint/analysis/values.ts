/** What the analysis knows of a CEL value. Two values with one `term` are equal. */
import type { Expr } from '../../../cel/ast.js';
import type { Site } from '../site.js';
import type { Place } from './place.js';

export type Scalar = null | boolean | number | string;

export interface Constant {
  readonly kind: 'constant';
  readonly term: string;
  readonly value: Scalar;
  /** For null: the place that held it. */
  readonly origin?: Place;
}

export interface Item {
  readonly value: Outcome;
  /** Whether the list certainly has it. */
  readonly sure: boolean;
  /** The items of the request that it stands for, each of which is taken to be like the others. */
  readonly source?: Place;
}

/** An evaluation error, from reading `place` where it is absent or from using it where it is null. */
export interface Fault {
  readonly kind: 'fault';
  readonly term: string;
  readonly cause: 'absent' | 'null';
  readonly place: Place;
  readonly node: Expr;
  readonly site: Site;
}

export type Value =
  | Constant
  | { readonly kind: 'input'; readonly term: string; readonly place: Place }
  | { readonly kind: 'list'; readonly term: string; readonly items: readonly Item[] }
  | { readonly kind: 'map'; readonly term: string; readonly entries: readonly (readonly [Constant, Outcome])[] }
  | { readonly kind: 'some'; readonly term: string; readonly value: Value }
  | { readonly kind: 'none'; readonly term: string; readonly origin?: Place }
  | { readonly kind: 'unknown'; readonly term: string; readonly keyOf?: Place; readonly isPositive?: boolean };

/** Everything that an expression may come to. */
export type Outcome = readonly (Value | Fault)[];

export function constant(value: Scalar): Constant {
  return { kind: 'constant', term: typeof value === 'string' ? `"${value}"` : String(value), value };
}

export const TRUE = constant(true);
export const FALSE = constant(false);
const [YES, NO] = [[TRUE], [FALSE]];
export const EITHER: Outcome = [TRUE, FALSE];

export function truthOf(value: boolean): Outcome {
  return value ? YES : NO;
}

export function some(value: Value): Value {
  return { kind: 'some', term: `some(${value.term})`, value };
}

export function none(origin?: Place): Value {
  return { kind: 'none', term: `none(${origin?.text ?? ''})`, origin };
}

export function mayBe(outcome: Outcome, truth: boolean): boolean {
  return outcome.some((one) => one.kind === 'constant' && one.value === truth);
}

export function mustBe(outcome: Outcome, truth: boolean): boolean {
  return outcome.every((one) => one.kind === 'constant' && one.value === truth);
}

export function faultsOf(outcome: Outcome): Fault[] {
  return outcome.filter((one) => one.kind === 'fault');
}

export function union(outcomes: readonly Outcome[]): Outcome {
  if (outcomes.length === 1) return outcomes[0]!;
  const all: (Value | Fault)[] = [];
  for (const outcome of outcomes) {
    for (const one of outcome) if (!all.some(({ term }) => term === one.term)) all.push(one);
  }
  return all;
}

/** Applies `step` to each value, and hands faults on. */
export function lift(outcome: Outcome, step: (value: Value) => Outcome): Outcome {
  const only = outcome.length === 1 ? outcome[0] : undefined;
  if (only) return only.kind === 'fault' ? outcome : step(only);
  return union(outcome.map((one) => (one.kind === 'fault' ? [one] : step(one))));
}

export function negate(outcome: Outcome): Outcome {
  return lift(outcome, (value) => truthOf(value.kind === 'constant' && value.value === false));
}

/** `&&` (decided by false) or `||` (by true) over truths. As in CEL, an operand that decides absorbs any fault. */
export function junction(operands: readonly Outcome[], deciding: boolean): Outcome {
  if (operands.some((operand) => mustBe(operand, deciding))) return truthOf(deciding);
  return union([
    operands.some((operand) => mayBe(operand, deciding)) ? truthOf(deciding) : [],
    operands.every((operand) => mayBe(operand, !deciding)) ? truthOf(!deciding) : [],
    ...operands.map(faultsOf),
  ]);
}
