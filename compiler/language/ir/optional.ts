import type { Expr } from '#cel';
import * as ir from './build.js';
import { notesOf, same } from './node.js';

/** The test that the last step of `path` finds something. */
export function presenceOf(path: Expr): Expr | undefined {
  if (path.kind === 'select') return { kind: 'has', operand: path.operand, field: path.field };
  if (path.kind !== 'index') return undefined;
  const isPosition = ir.intOf(path.index) !== undefined;
  return isPosition ? ir.binary(ir.size(path.operand), '>', path.index) : ir.binary(path.index, 'in', path.operand);
}

/**
 * `path` as an optional, `a.?b.?c`, if it has a value exactly when all of `guards` hold. A step from `null` finds
 * nothing, so a guard against `null` goes into the step after it.
 */
export function optionalFor(path: Expr, guards: readonly Expr[]): Expr | undefined {
  let unused = guards;
  const takes = (guard: Expr): boolean => {
    const before = unused.length;
    unused = unused.filter((each) => !same(each, guard) || isElementTest(each));
    return unused.length < before;
  };
  const rebuilt = (step: Expr): Expr => {
    if (unused.length === 0 || (step.kind !== 'select' && step.kind !== 'index')) return step;
    const optional = [takes(presenceOf(step)!), takes(ir.binary(step.operand, '!=', ir.NULL))].includes(true);
    const operand = rebuilt(step.operand);
    return step.kind === 'select'
      ? { kind: 'select', operand, field: step.field, optional }
      : { kind: 'index', operand, index: step.index, optional };
  };
  const optional = rebuilt(path);
  return guards.length > 0 && unused.length === 0 ? optional : undefined;
}

function isElementTest(test: Expr): boolean {
  return test.kind === 'binary' && test.operator === 'in' && !notesOf(test).isKeyTest;
}

export function isOptional(expr: Expr): boolean {
  return (expr.kind === 'select' || expr.kind === 'index') && (expr.optional || isOptional(expr.operand));
}
