import type { Expr } from '../../cel/ast.js';
import { MACRO_TABLE } from '../../cel/macro-table.js';
import { childrenOf } from '../../cel/tree.js';

/** A node with the one above it, and whether its place calls for true or false. */
export interface Placed {
  readonly node: Expr;
  readonly parent?: Expr;
  readonly isCondition: boolean;
}

/** Every node of an expression, each before its children. `isCondition` is that of the whole. */
export function placedNodesOf(expr: Expr, isCondition: boolean): Placed[] {
  const all: Placed[] = [];
  const visit = (placed: Placed): void => {
    all.push(placed);
    for (const node of childrenOf(placed.node))
      visit({ node, parent: placed.node, isCondition: decides(node, placed) });
  };
  visit({ node: expr, isCondition });
  return all;
}

/** The conditions that are not merely made of others by `&&`, `||`, `!` and `?:`. */
export function simpleConditionsOf(expr: Expr, isCondition: boolean): Expr[] {
  return placedNodesOf(expr, isCondition)
    .filter(
      (placed) => placed.isCondition && !['logical', 'unary', 'conditional', 'literal'].includes(placed.node.kind),
    )
    .map(({ node }) => node);
}

function decides(child: Expr, { node, isCondition }: Placed): boolean {
  switch (node.kind) {
    case 'logical':
      return true;
    case 'unary':
      return node.operator === '!';
    case 'conditional':
      return child === node.condition || isCondition;
    case 'comprehension':
      return child === node.filter || (child === node.body && MACRO_TABLE[node.macro].body === 'condition');
    default:
      return false;
  }
}
