/**
 * How a statement ends: with a returned value, or with one of the marks below. `if (a) return 1;` is the choice
 * `a ? 1 : NEXT`, and the statements after it are then put in the place of `NEXT`.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import type { Lowering } from './lowering.js';
import { is, known, leavesOf, NEVER, type JsValue, type KnownValue, type LeafValue } from './value.js';

export const NEXT = known(Symbol('next statement'));

/** The mark of a `break` or `continue`. */
export function jumpMark(keyword: 'break' | 'continue', label = ''): KnownValue {
  return known(Symbol.for(`vapc: ${keyword} ${label}`));
}

/** Puts the result of `next` wherever `outcome` is `mark`. `next` is lowered only once, however many places there are. */
export function replacing(cx: Lowering, outcome: JsValue, mark: KnownValue, next: () => JsValue): JsValue {
  const isMark = (leaf: LeafValue): boolean => is(leaf, mark.value);
  const count = leavesOf(outcome).filter(isMark).length;
  if (count === 0) return outcome;
  if (count === 1) return cx.map(outcome, (leaf) => (isMark(leaf) ? next() : leaf));
  return cx.branch(endsOtherwise(cx, outcome, mark), () => withoutMark(cx, outcome, mark), next);
}

export function endsOtherwise(cx: Lowering, outcome: JsValue, mark: KnownValue): Expr {
  return cx.test(outcome, (leaf) => ir.bool(!is(leaf, mark.value)));
}

export function withoutMark(cx: Lowering, outcome: JsValue, mark: KnownValue): JsValue {
  return cx.map(outcome, (leaf) => (is(leaf, mark.value) ? NEVER : leaf));
}

/** Runs steps one after another, for as long as each ends with `NEXT`. `step` gives nothing after the last one. */
export function inSequence(cx: Lowering, step: (i: number) => JsValue | undefined, from = 0): JsValue {
  for (let i = from; ; i++) {
    const outcome = step(i);
    if (!outcome) return NEXT;
    if (!is(outcome, NEXT.value)) return replacing(cx, outcome, NEXT, () => inSequence(cx, step, i + 1));
  }
}
