/** What all folds share: reading one round's steps out of the value that it leaves. See folds.ts. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, keyOf, rewrite, same } from '../ir/node.js';
import { type IrType } from '../ir/type.js';
import { isSameValue } from './joins.js';
import type { Lowering } from './lowering.js';
import { partsWhen } from './sequences.js';
import { term } from './value.js';
import type { ArrayPart, CelTerm, JsValue } from './value.js';

export interface FoldRule {
  /** What a round adds, if this fold explains how it got from the placeholder to `after`. */
  readonly stepsTo: (after: JsValue) => readonly ArrayPart[] | undefined;
  /** The value after all these steps. */
  readonly total: (steps: readonly ArrayPart[]) => JsValue;
}

/** A variable in a loop: its value before the loop, and its placeholder. */
export interface Accumulator<Held extends JsValue = CelTerm> {
  readonly initial: JsValue;
  readonly held: Held;
  readonly name: string;
}

export const CARRIED = '#carried';

/** What is known of the values so far, such as that none is negative, need not hold for later ones. */
export function widened(variant: IrType[number]): IrType[number] {
  return variant.kind === 'int' || variant.kind === 'string' ? { kind: variant.kind } : variant;
}

/** The steps that `stepOf` finds in each case of `value`. A case that keeps the placeholder has none. */
export function stepsIn(
  cx: Lowering,
  { held, name }: Accumulator<JsValue>,
  value: JsValue,
  stepOf: (value: JsValue) => readonly ArrayPart[] | undefined,
): readonly ArrayPart[] | undefined {
  const visit = (each: JsValue): readonly ArrayPart[] | undefined => {
    if (each.kind === 'never' || isSameValue(each, held)) return [];
    const cases = casesOf(each);
    if (!cases || [...freeNames(cases.test)].some((free) => free.startsWith(name))) return stepOf(each);
    if (each.kind === 'term' && !freeNames(each.expr).has(name)) return stepOf(each);
    return cx.fork(
      cases.test,
      () => visit(cases.then),
      () => visit(cases.otherwise),
      (then, otherwise) =>
        then &&
        otherwise &&
        partsWhen(
          cx,
          cases.test,
          () => then,
          () => otherwise,
        ),
    );
  };
  return visit(value);
}

export function casesOf(value: JsValue): { test: Expr; then: JsValue; otherwise: JsValue } | undefined {
  if (value.kind === 'choice') return value;
  if (value.kind !== 'term' || value.expr.kind !== 'conditional') return undefined;
  const { condition, then, otherwise } = value.expr;
  return { test: condition, then: term(then, value.type), otherwise: term(otherwise, value.type) };
}

/** What the totals of inner loops were made from, by fold and CEL. */
const innerLoops = new WeakMap<
  Lowering,
  Map<string, { readonly initial: JsValue; readonly steps: readonly ArrayPart[] }>
>();

/**
 * A fold whose total no longer shows that it only added to its first value, as `([most] + sizes).max()` does not. It
 * remembers its totals, so that the loop around it can take over their steps.
 */
export function nestable(
  cx: Lowering,
  kind: string,
  accumulator: Accumulator,
  stepOf: FoldRule['stepsTo'],
  total: FoldRule['total'],
): FoldRule {
  const totals = innerLoops.get(cx) ?? innerLoops.set(cx, new Map()).get(cx)!;
  const keyFor = (value: JsValue): string => (value.kind === 'term' ? kind + keyOf(value.expr) : '');
  const stepsTo = (after: JsValue): readonly ArrayPart[] | undefined =>
    stepsIn(cx, accumulator, after, (value) => {
      const inner = totals.get(keyFor(value));
      const first = inner && stepsTo(inner.initial);
      return first ? [...first, ...inner.steps] : stepOf(value);
    });
  return {
    stepsTo,
    total: (steps) => {
      const result = total(steps);
      const isNew = result.kind === 'term' && !isSameValue(result, accumulator.initial);
      if (isNew) totals.set(keyFor(result), { initial: accumulator.initial, steps });
      return result;
    },
  };
}

/** `test`, with a constant in the place of `part`. */
export function supposing(test: Expr, part: Expr, value: boolean): Expr {
  return rewrite(test, (expr) => {
    if (same(expr, part)) return ir.bool(value);
    if (expr.kind === 'logical') return ir.logical(expr.operator, expr.operands);
    if (expr.kind === 'unary' && ir.booleanOf(expr.operand) !== undefined) return ir.not(expr.operand);
    if (expr.kind !== 'conditional') return expr;
    const isTest = [expr.then, expr.otherwise].some((side) => ir.booleanOf(side) !== undefined);
    return (isTest && ir.booleanOf(expr.condition) === undefined ? ir.either : ir.conditional)(
      expr.condition,
      expr.then,
      expr.otherwise,
    );
  });
}
