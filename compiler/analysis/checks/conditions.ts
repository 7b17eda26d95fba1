import { childrenOf, MACRO_TABLE, type Expr } from '#cel';

/** A CEL node with its parent. It is a condition if it stands where a boolean is needed, such as beside `&&`. */
export interface PlacedNode {
  readonly node: Expr;
  readonly parent?: Expr;
  readonly isCondition: boolean;
}

/** Every node of an expression, each before its children. `isCondition` says whether the whole is a condition. */
export function placedNodesOf(expr: Expr, isCondition: boolean): PlacedNode[] {
  const all: PlacedNode[] = [];
  const visit = (placed: PlacedNode): void => {
    all.push(placed);
    for (const node of childrenOf(placed.node))
      visit({ node, parent: placed.node, isCondition: decides(node, placed) });
  };
  visit({ node: expr, isCondition });
  return all;
}

/** The innermost conditions: those of `a && !(b || c)` are `a`, `b` and `c`. */
export function simpleConditionsOf(expr: Expr, isCondition: boolean): Expr[] {
  return placedNodesOf(expr, isCondition)
    .filter(
      (placed) => placed.isCondition && !['logical', 'unary', 'conditional', 'literal'].includes(placed.node.kind),
    )
    .map(({ node }) => node);
}

function decides(child: Expr, { node, isCondition }: PlacedNode): boolean {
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
