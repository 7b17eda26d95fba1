import type { Expr } from '../ast.js';
import type { Token } from './lexer.js';

/** The offset at which the server's messages point for a node: its operator, or its opening bracket. */
export function anchorOf(node: Expr, tokens: readonly Token[]): number | undefined {
  const next = (kind: string, from = Infinity): number | undefined => {
    let i = firstFrom(tokens, from);
    while (i < tokens.length && tokens[i]!.kind !== kind) i++;
    return tokens[i]?.start;
  };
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
    case 'struct':
      return next('{', node.start);
    case 'call':
      return next('(', node.target ? node.target.end : node.start);
    case 'comprehension':
      return next('(', node.range.end);
    default:
      return node.start;
  }
}

/** The index of the first token that starts at or after `offset`. */
function firstFrom(tokens: readonly Token[], offset: number): number {
  let [low, high] = [0, tokens.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (tokens[middle]!.start < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}
