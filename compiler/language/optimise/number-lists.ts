/** `const [major, minor] = version.split('.').map(Number)` reads all pieces in one loop, so its long CEL stands once. */
import { nodesOf, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { keyOf, noted, notesOf, partOfOrigin, substitute, type NodeKey } from '../ir/node.js';
import { exactNumbers, textOfExactNumber } from '../ir/numbers.js';
import { template } from '../ir/template.js';

/** The numbers of all `pieces`, or of the one at `position`. */
interface NumberedPieces {
  readonly pieces: Expr;
  readonly position?: Expr;
  /** The pattern that trims a piece. */
  readonly trimmed: Expr;
}

export function withNumberLists(root: Expr): Expr {
  const readings = new Map<NodeKey, Set<NodeKey>>();
  for (const node of nodesOf(root)) {
    const key = numberedPiecesOf(node)?.pieces;
    if (key) readings.set(keyOf(key), (readings.get(keyOf(key)) ?? new Set<NodeKey>()).add(keyOf(node)));
  }
  if (readings.size === 0) return root;
  return substitute(root, (node) => {
    const { pieces, position, trimmed } = numberedPiecesOf(node) ?? {};
    if (!pieces || !trimmed || (position && (readings.get(keyOf(pieces))?.size ?? 0) < 2)) return undefined;
    const { origin } = notesOf(node);
    const all = exactNumbers(template`${pieces}.map(piece, piece.find(${trimmed}))`);
    const numbers = noted(all, { label: 'numbers', origin: partOfOrigin(origin) });
    return noted(position ? ir.member(numbers, position) : numbers, { origin });
  });
}

function numberedPiecesOf(node: Expr): NumberedPieces | undefined {
  const loop = node.kind === 'comprehension' && node.macro === 'map' && !node.filter ? node : undefined;
  const trimming = textOfExactNumber(loop?.body ?? node);
  if (trimming?.kind !== 'call' || !trimming.target) return undefined;
  const [piece, trimmed] = [trimming.target, trimming.args[0]!];
  const isSplit = (expr: Expr): boolean => expr.kind === 'call' && expr.name === 'split';
  if (loop) {
    const isElement = piece.kind === 'identifier' && piece.name === loop.variables[0];
    return isElement && isSplit(loop.range) ? { pieces: loop.range, trimmed } : undefined;
  }
  return piece.kind === 'index' && !piece.optional && isSplit(piece.operand)
    ? { pieces: piece.operand, position: piece.index, trimmed }
    : undefined;
}
