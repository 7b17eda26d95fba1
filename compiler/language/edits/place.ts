/** The identity of a map or a list: what JavaScript's `===` compares. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { same } from '../ir/node.js';

/**
 * A part of the request's object is known by where it was when the step began, even if it has been moved since. A map
 * or list that the step makes has a root of its own, and one step for each loop that it was made in.
 */
export interface Place {
  readonly root: number;
  readonly steps: readonly PlaceStep[];
}

export interface PlaceStep {
  /** A map's key, or a position in a list. */
  readonly key: Expr;
  /** Set for a position: the element that is there. */
  readonly element?: Expr;
}

export const OBJECT_PLACE: Place = { root: 0, steps: [] };

export function placeBelow({ root, steps }: Place, step: PlaceStep): Place {
  return { root, steps: [...steps, step] };
}

/** The test that two steps are the same one. */
export function sameStep(a: PlaceStep, b: PlaceStep): Expr {
  if (!a.element !== !b.element) return ir.FALSE;
  if (same(a.key, b.key)) return ir.TRUE;
  if (a.key.kind !== 'literal') return ir.binary(a.key, '==', b.key);
  return b.key.kind === 'literal' ? ir.FALSE : ir.binary(b.key, '==', a.key);
}

/** False if the steps of `prefix` are sure to differ from the first ones of `steps`. */
export function mayStartWith(steps: readonly PlaceStep[], prefix: readonly PlaceStep[]): boolean {
  return steps.length >= prefix.length && prefix.every((step, i) => ir.booleanOf(sameStep(step, steps[i]!)) !== false);
}

export function mayBeSamePlace(a: Place, b: Place): boolean {
  return a.root === b.root && a.steps.length === b.steps.length && mayStartWith(a.steps, b.steps);
}

export function isSamePlace(a: Place, b: Place): boolean {
  return mayBeSamePlace(a, b) && a.steps.every((step, i) => same(step.key, b.steps[i]!.key));
}
