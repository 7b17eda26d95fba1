/** The values that the parts of one expression took, each beside the text that its author wrote. */
import type { Expr } from '../../../cel/ast.js';
import { describeValue } from '../../../cel/runtime/describe.js';
import type { Outcome as CelOutcome } from '../../../cel/runtime/value.js';
import { childrenOf } from '../../../cel/tree.js';
import type { Span } from '../../../base/diagnostics/diagnostic.js';
import type { CompiledExpression } from '../../../targets/compiled.js';
import { oneLine, shortened, type SourceText } from '../source-text.js';

export interface Step {
  /** TypeScript where the policy has any, and else CEL. */
  readonly text: string;
  readonly span?: Span;
  /** One for each time that it was evaluated, up to a few. None if something before it decided. */
  readonly values: readonly string[];
  readonly times: number;
  readonly steps: readonly Step[];
}

const MOST_VALUES = 8;
const LONGEST_VALUE = 400;

/** Hears of the nodes of one run of an expression. */
export class Observation {
  private readonly seen = new Map<Expr, { values: CelOutcome[]; times: number }>();

  constructor(
    private readonly expr: Expr,
    private readonly cel: string,
  ) {}

  readonly hear = (node: Expr, value: CelOutcome): void => {
    const seen = this.seen.get(node) ?? { values: [], times: 0 };
    this.seen.set(node, seen);
    if (seen.times++ < MOST_VALUES) seen.values.push(value);
  };

  /**
   * With `compiled`, a node that stands for no TypeScript of its own gives its place to those below it. But an operand
   * of `&&` or `||` is then shown as CEL, since nothing else would say what decided inside a library's helper.
   */
  steps(compiled: CompiledExpression | undefined, sources: SourceText): Step[] {
    const origins = new Map(compiled?.origins.map(({ start, end, source }) => [`${start}:${end}`, source]));
    const visit = (node: Expr, parent?: Expr, above: readonly string[] = []): Step[] => {
      const seen = this.seen.get(node);
      const origin = origins.get(`${node.start}:${node.end}`);
      const written = origin && sources.at(origin);
      const span = written && !above.includes(written) ? origin : undefined;
      const asCel = !compiled || !parent || parent.kind === 'logical';
      const text = span ? written : asCel && oneLine(this.cel.slice(node.start, node.end));
      const isShown = text && isTelling(node, parent) && (seen !== undefined || parent?.kind === 'logical');
      const steps =
        seen || !isShown
          ? childrenOf(node).flatMap((child) => visit(child, node, isShown ? [...above, text] : above))
          : [];
      if (!isShown) return steps;
      const values = (seen?.values ?? []).map((value) => shortened(describeValue(value), LONGEST_VALUE));
      return [{ text, span, values, times: seen?.times ?? 0, steps }];
    };
    return visit(this.expr);
  }
}

/** A constant says what it is, `!x` tells `x`, and of `a.b.c` only the whole is of interest. */
function isTelling(node: Expr, parent?: Expr): boolean {
  const isConstant = (expr: Expr): boolean =>
    expr.kind === 'literal' || ((expr.kind === 'list' || expr.kind === 'map') && childrenOf(expr).every(isConstant));
  const isPath = (expr: Expr): boolean =>
    expr.kind === 'identifier' ||
    expr.kind === 'select' ||
    expr.kind === 'index' ||
    (expr.kind === 'call' && expr.name === 'dyn');
  const isSelectedFrom = parent !== undefined && 'operand' in parent && parent.operand === node;
  const isUnwrapped =
    parent?.kind === 'call' && (parent.name === 'dyn' || (parent.name === 'orValue' && parent.target === node));
  return !isConstant(node) && parent?.kind !== 'unary' && !(isPath(node) && (isSelectedFrom || isUnwrapped));
}
