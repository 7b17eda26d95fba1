import { PolicyError, type Span } from '#base';
import { childrenOf, CompileError, parse, print, type Expr } from '#cel';
import { notesOf } from './ir/node.js';
import { refusals } from './lower/refusal.js';
import type { CelOrigin, WrittenExpression } from './written.js';

/** With the YAML's indentation, lines stay within about 110 columns. */
const WIDTH = 100;

/** Prints IR, and records which TypeScript each part of the text came from. */
export function written(name: string, expr: Expr, source: Span, onOneLine = false): WrittenExpression {
  const cel = print(expr, { width: onOneLine ? Infinity : WIDTH });
  const origins: CelOrigin[] = [];
  const walk = (built: Expr, parsed: Expr): void => {
    const { origin } = notesOf(built);
    if (origin) {
      const { isNegated, isPart } = origin;
      origins.push({ start: parsed.start!, end: parsed.end!, source: origin(), isNegated, isPart });
    }
    const [mine, theirs] = [childrenOf(built), childrenOf(parsed)];
    if (mine.length === theirs.length) mine.forEach((child, i) => walk(child, theirs[i]!));
  };
  try {
    walk(expr, parse(cel));
  } catch (thrown) {
    throw thrown instanceof CompileError ? new PolicyError({ ...refusals.tooLarge(), span: source }) : thrown;
  }
  return { name, cel, source, origins };
}
