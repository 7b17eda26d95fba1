/** CEL has no sets, so `new Set(xs).size` takes long CEL. The usual `new Set(xs).size === xs.length` has a short form. */
import type { Expr } from '#cel';
import * as ir from './build.js';

const MARK = '#distinct';

export interface DistinctCount {
  readonly count: Expr;
  /** The number of all elements, and the test that `count` is the same. */
  readonly length: Expr;
  readonly hasNoDuplicates: Expr;
}

/** Stands for the count until it is known what that is compared with. */
export function markDistinctCount({ count, length, hasNoDuplicates }: DistinctCount): Expr {
  return ir.call(MARK, count, length, hasNoDuplicates);
}

export function distinctCountIn(expr: Expr): DistinctCount | undefined {
  const [count, length, hasNoDuplicates] = expr.kind === 'call' && expr.name === MARK ? expr.args : [];
  return count && length && hasNoDuplicates && { count, length, hasNoDuplicates };
}
