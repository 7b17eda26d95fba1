import { childrenOf, nodesOf, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import {
  freeNames,
  inPlaceOf,
  isOutsideLoops,
  keyOf,
  type NodeKey,
  noted,
  notesOf,
  sizeOf,
  substitute,
} from '../ir/node.js';
import { isOptional } from '../ir/optional.js';

/** A shorter path is no longer than reading a variable. */
const SHORTEST = 3;

/**
 * A field is often read first as `a.?b.orValue('')` and then, once it is known to be there, as `a.b`. Writing the second
 * like the first lets one variable stand for both.
 * @returns What to apply to each root that never reads a field that may be absent.
 */
export function sharingOptionals(roots: readonly Expr[]): (root: Expr) => Expr {
  const nodes = roots.flatMap(nodesOf);
  const labels = new Map(nodes.flatMap((node) => (notesOf(node).label ? [[keyOf(node), notesOf(node).label]] : [])));
  const twins = new Map<NodeKey, Expr>();
  const hasTwinAbove = (path: Expr): boolean =>
    isStep(path) && (twins.has(keyOf(childrenOf(path)[0]!)) || hasTwinAbove(childrenOf(path)[0]!));
  for (const node of nodes) {
    if (node.kind !== 'call' || !node.target || !isOptional(node.target) || sizeOf(node.target) < SHORTEST) continue;
    const path = plainly(node.target);
    if (!isOutsideLoops(node) || twins.has(keyOf(path)) || hasTwinAbove(path)) continue;
    const label = labels.get(keyOf(path));
    if (node.name === 'orValue' && freeNames(node.args[0]!).size === 0)
      twins.set(keyOf(path), inPlaceOf(noted(path, { label }), node));
    if (node.name === 'hasValue' && label) twins.set(keyOf(path), ir.method(noted(node.target, { label }), 'value'));
  }
  return (root) =>
    substitute(root, (node) => {
      const twin = twins.get(keyOf(node));
      return twin && noted(twin, { origin: notesOf(node).origin });
    });
}

function isStep(expr: Expr): boolean {
  return expr.kind === 'select' || expr.kind === 'index';
}

function plainly(path: Expr): Expr {
  return path.kind === 'select' || path.kind === 'index'
    ? { ...path, optional: false, operand: plainly(path.operand) }
    : path;
}
