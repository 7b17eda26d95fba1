/** The last touches, which are only for the reader. */
import { mapChildren, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { Facts } from '../ir/facts.js';
import { inPlaceOf, noted, notesOf, perNode, rewrite } from '../ir/node.js';
import { shortestChain } from './chains.js';
import { emptinessAskedBy } from './counts.js';

/** Named parts were kept whole in case they became variables. Those that did not are now merged with their neighbours. */
export function polished(root: Expr): Expr {
  const visit: (expr: Expr) => Expr = perNode((expr) => {
    const { label, formerLabel = label } = notesOf(expr);
    const node = noted(mapChildren(expr, visit), { label: undefined, formerLabel });
    if (node.kind === 'unary' && node.operator === '!') return inPlaceOf(node, ir.not(node.operand));
    return node.kind === 'logical' ? inPlaceOf(node, shortestChain(node.operator, node.operands, new Facts())) : node;
  });
  return rewrite(visit(root), (expr) => withUsualSizeTest(withNegationOutside(expr)));
}

function withUsualSizeTest(expr: Expr): Expr {
  if (expr.kind !== 'binary' || !ir.argumentOf(expr.left, 'size')) return expr;
  const asksForNone = emptinessAskedBy(expr);
  return asksForNone === undefined ? expr : ir.binary(expr.left, asksForNone ? '==' : '>', ir.int(0));
}

/** `!xs.exists(x, x in ys)` reads better than `xs.all(x, !(x in ys))`. */
function withNegationOutside(expr: Expr): Expr {
  if (expr.kind !== 'comprehension' || expr.macro !== 'all' || expr.body.kind !== 'unary') return expr;
  const { operand } = expr.body;
  if (operand.kind !== 'binary' || operand.right.kind !== 'list') return expr;
  return { kind: 'unary', operator: '!', operand: { ...expr, macro: 'exists', body: operand } };
}
