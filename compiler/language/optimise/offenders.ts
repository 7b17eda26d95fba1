/**
 * A rule often says `containers.every(isFine)`, and its message lists those that are not. Where `isFine` is long, the
 * rule asks whether that list is empty, so that the test is written once.
 */
import { childrenOf, type Comprehension, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { isOutsideLoops, keyOf, noted, notesOf, sizeOf, substitute, type NodeKey } from '../ir/node.js';
import { isOptional } from '../ir/optional.js';
import { polished } from './polish.js';

/** A shorter test reads better in the rule itself. */
const SMALLEST_TEST = 12;

/** @param roots Expressions that cannot fail. A list fails on any element, and `all` only if no other decides. */
export function sharingOffenders(roots: readonly Expr[]): (root: Expr) => Expr {
  const lists = new Map<NodeKey, Expr>();
  for (const node of roots.flatMap(unconditionalNodesOf)) {
    const test = node.kind === 'comprehension' ? testOfList(node) : undefined;
    if (test && isOutsideLoops(node)) lists.set(searchKey(node as Comprehension, test), node);
  }
  const viaList = (node: Expr): Expr | undefined => {
    if (node.kind !== 'comprehension' || (node.macro !== 'all' && node.macro !== 'exists')) return undefined;
    if (sizeOf(node.body) < SMALLEST_TEST || !isOutsideLoops(node)) return undefined;
    const list = lists.get(searchKey(node, node.macro === 'all' ? ir.not(node.body) : node.body));
    const { origin } = notesOf(node);
    return list && noted(ir.binary(ir.size(list), node.macro === 'all' ? '==' : '>', ir.int(0)), { origin });
  };
  return (root) => (lists.size === 0 ? root : substitute(root, viaList));
}

/** A list in a branch may read a field that is there only in that branch. */
function unconditionalNodesOf(expr: Expr): Expr[] {
  const isBranching = expr.kind === 'conditional' || expr.kind === 'logical' || expr.kind === 'comprehension';
  const children = isBranching ? childrenOf(expr).slice(0, 1) : childrenOf(expr);
  return [expr, ...children.flatMap(unconditionalNodesOf)];
}

/** The test of a list that holds the elements which pass it, or one field of each. */
function testOfList({ macro, filter, body }: Comprehension): Expr | undefined {
  if (macro === 'filter') return body;
  const field = ir.argumentOf(body, 'string') ?? body;
  const isField = field.kind === 'select' && field.operand.kind === 'identifier' && !isOptional(field);
  return macro === 'map' && isField ? filter : undefined;
}

function searchKey({ range, variables }: Comprehension, test: Expr): NodeKey {
  return keyOf({ kind: 'comprehension', macro: 'exists', range, variables, body: polished(test) });
}
