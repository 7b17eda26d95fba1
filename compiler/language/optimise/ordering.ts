/** Takes out `sort()` and `reverse()` where the order is not needed: `xs.sort()[0]` is `xs.min()`. */
import { childrenOf, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { perNode, rewrite, same } from '../ir/node.js';

/** The list that `expr` sorts or reverses. */
function reorderedIn(expr: Expr, how = /^(sort|reverse)$/): Expr | undefined {
  return expr.kind === 'call' && how.test(expr.name) ? expr.target : undefined;
}

const containsReordering: (expr: Expr) => boolean = perNode(
  (expr) => reorderedIn(expr) !== undefined || childrenOf(expr).some(containsReordering),
);

export function withoutNeedlessOrder(root: Expr): Expr {
  return containsReordering(root) ? rewrite(root, step) : root;
}

/** A list with the same elements, in any order. */
function inAnyOrder(list: Expr): Expr {
  const inner = reorderedIn(list);
  if (inner) return inAnyOrder(inner);
  const isElementwise = list.kind === 'comprehension' && (list.macro === 'map' || list.macro === 'filter');
  return isElementwise && containsReordering(list.range) ? { ...list, range: inAnyOrder(list.range) } : list;
}

function step(expr: Expr): Expr {
  if (!containsReordering(expr)) return expr;
  if (expr.kind === 'comprehension' && expr.variables.length === 1 && /^(all|exists|exists_one)$/.test(expr.macro)) {
    const range = inAnyOrder(expr.range);
    return { ...expr, range: (expr.macro !== 'exists_one' && reorderedIn(range, /^distinct$/)) || range };
  }
  if (expr.kind === 'binary' && expr.operator === 'in') return { ...expr, right: inAnyOrder(expr.right) };
  const counted = ir.argumentOf(expr, 'size');
  if (counted) return ir.size(inAnyOrder(counted));
  if (expr.kind === 'call' && expr.target && /^(min|max)$/.test(expr.name))
    return { ...expr, target: inAnyOrder(expr.target) };
  return (expr.kind === 'index' && !expr.optional && picked(expr.operand, expr.index)) || expr;
}

function picked(list: Expr, position: Expr): Expr | undefined {
  const last = ir.binary(ir.size(inAnyOrder(list)), '-', ir.int(1));
  const [backwards, unsorted] = [reorderedIn(list, /^reverse$/), reorderedIn(list, /^sort$/)];
  const fromStart = ir.intOf(position);
  if (unsorted && (fromStart === 0 || same(position, last)))
    return ir.method(unsorted, fromStart === 0 ? 'min' : 'max');
  if (!backwards) return undefined;
  const mirrored =
    fromStart === undefined
      ? same(position, last) && ir.int(0)
      : ir.binary(ir.size(inAnyOrder(backwards)), '-', ir.int(fromStart + 1));
  return mirrored ? (picked(backwards, mirrored) ?? ir.member(backwards, mirrored)) : undefined;
}
