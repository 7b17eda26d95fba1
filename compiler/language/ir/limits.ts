/** The server refuses an expression of more than 100,000 characters. These limits see early that one cannot fit. */
import { childrenOf, type Expr } from '#cel';
import { keyOf, sizeOf, type NodeKey } from './node.js';

/** Repeated parts can still become variables, so the whole tree may be much larger than the text. */
const LARGEST_TREE = 1_000_000;
/** Variables do not help with operations that all differ. */
const MOST_DISTINCT_OPERATIONS = 10_000;

export function isTooLarge(expr: Expr): boolean {
  const size = sizeOf(expr);
  return (
    size > LARGEST_TREE || (size > MOST_DISTINCT_OPERATIONS && distinctOperationsIn(expr) > MOST_DISTINCT_OPERATIONS)
  );
}

/** How many different subexpressions there are, not counting literals and identifiers. */
function distinctOperationsIn(root: Expr): number {
  const seen = new Set<NodeKey>();
  const visit = (expr: Expr): void => {
    const children = childrenOf(expr);
    if (children.length === 0 || seen.has(keyOf(expr))) return;
    seen.add(keyOf(expr));
    children.forEach(visit);
  };
  visit(root);
  return seen.size;
}
