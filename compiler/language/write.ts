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
  const longForms: NonNullable<WrittenExpression['longForms']>[number][] = [];
  const walk = (built: Expr, parsed: Expr, around: Span): void => {
    const { origin, longForm } = notesOf(built);
    const own = origin?.();
    const here = own ?? around;
    if (origin) {
      const { isNegated, isPart, library } = origin;
      origins.push({
        start: parsed.start!,
        end: parsed.end!,
        source: here,
        isNegated,
        isPart: own ? isPart : true,
        library,
      });
    }
    if (longForm) longForms.push({ form: longForm, source: here });
    const [mine, theirs] = [childrenOf(built), childrenOf(parsed)];
    if (mine.length === theirs.length) mine.forEach((child, i) => walk(child, theirs[i]!, here));
  };
  try {
    walk(expr, parse(cel), source);
  } catch (thrown) {
    throw thrown instanceof CompileError ? new PolicyError({ ...refusals.tooLarge(), span: source }) : thrown;
  }
  return { name, cel, source, origins, ...(longForms.length > 0 && { longForms }) };
}
