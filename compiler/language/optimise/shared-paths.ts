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
  rewrite,
  same,
  sizeOf,
  substitute,
} from '../ir/node.js';
import { isOptional, presenceOf } from '../ir/optional.js';
import { sharedParts } from './variables.js';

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
  const withTwins = (root: Expr): Expr =>
    substitute(root, (node) => {
      const twin = twins.get(keyOf(node));
      return twin && noted(twin, { origin: notesOf(node).origin });
    });
  // Where no variable comes of it, the plain path is shorter.
  const shared = twins.size > 0 ? sharedParts(roots.map(withTwins)) : undefined;
  for (const [key, twin] of twins) {
    if (!shared?.has(keyOf(twin)) && !shared?.has(keyOf(childrenOf(twin)[0]!))) twins.delete(key);
  }
  return (root) => (twins.size === 0 ? root : rewrite(withTwins(root), withoutGuardsOfEmptyLoops));
}

/** In `!has(a.b) || a.?b.orValue([]).all(…)` the default does the guard's work. */
function withoutGuardsOfEmptyLoops(expr: Expr): Expr {
  if (expr.kind !== 'logical') return expr;
  const isAnd = expr.operator === '&&';
  const isNeedless = (guard: Expr, next: Expr | undefined): boolean => {
    if (next?.kind !== 'comprehension' || next.macro !== (isAnd ? 'exists' : 'all')) return false;
    const { range } = next;
    if (range.kind !== 'call' || range.name !== 'orValue' || !same(range.args[0]!, ir.list([]))) return false;
    const presence = presenceOf(plainly(range.target!));
    return presence !== undefined && same(isAnd ? guard : ir.not(guard), presence);
  };
  const kept = expr.operands.filter((operand, i) => !isNeedless(operand, expr.operands[i + 1]));
  return kept.length === expr.operands.length ? expr : ir.logical(expr.operator, kept);
}

function isStep(expr: Expr): boolean {
  return expr.kind === 'select' || expr.kind === 'index';
}

function plainly(path: Expr): Expr {
  return path.kind === 'select' || path.kind === 'index'
    ? { ...path, optional: false, operand: plainly(path.operand) }
    : path;
}
