import type { Expr } from '../ast.js';
import type { Token } from './lexer.js';

/** The offset at which the server's messages point for a node: its operator, or its opening bracket. */
export function anchorOf(node: Expr, tokens: readonly Token[]): number | undefined {
  const next = (kind: string, from: number | undefined): number | undefined =>
    from === undefined ? undefined : tokens.find((token) => token.start >= from && token.kind === kind)?.start;
  switch (node.kind) {
    case 'select':
      return next('.', node.operand.end);
    case 'index':
      return next('[', node.operand.end);
    case 'binary':
      return next(node.operator, node.left.end);
    case 'logical':
      // The server builds a balanced tree of the chain, whose root is the middle operator.
      return next(node.operator, node.operands[Math.floor((node.operands.length - 1) / 2)]!.end);
    case 'conditional':
      return next('?', node.condition.end);
    case 'has':
      return next('(', node.start);
    case 'call':
      return next('(', node.target ? node.target.end : node.start);
    case 'comprehension':
      return next('(', node.range.end);
    default:
      return node.start;
  }
}
