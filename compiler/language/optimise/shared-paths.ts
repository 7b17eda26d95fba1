import type { Expr } from '../../cel/ast.js';
import { nodesOf } from '../../cel/tree.js';
import { freeNames, inPlaceOf, isLoopVariable, keyOf, sizeOf, substitute } from '../ir/node.js';
import { isOptional } from '../ir/optional.js';

/** A shorter path is no longer than reading a variable. */
const SHORTEST = 4;

/**
 * A field is often read once with a default and then, behind that test, plainly. Where it is there both are the same
 * value, so writing both with the default lets one variable stand for them.
 * @returns What to apply to each root that never reads a field that may be absent.
 */
export function sharingDefaults(roots: readonly Expr[]): (root: Expr) => Expr {
  const withDefault = new Map<number, Expr>();
  for (const node of roots.flatMap(nodesOf)) {
    if (node.kind !== 'call' || node.name !== 'orValue' || !isOptional(node.target!)) continue;
    const isShareable = sizeOf(node.target!) >= SHORTEST && ![...freeNames(node)].some(isLoopVariable);
    const key = keyOf(plainly(node.target!));
    if (isShareable && freeNames(node.args[0]!).size === 0 && !withDefault.has(key)) withDefault.set(key, node);
  }
  return (root) =>
    substitute(root, (node) => {
      const twin = withDefault.get(keyOf(node));
      return twin && inPlaceOf(node, twin);
    });
}

function plainly(path: Expr): Expr {
  return path.kind === 'select' || path.kind === 'index'
    ? { ...path, optional: false, operand: plainly(path.operand) }
    : path;
}
