/** The values that the parts of one expression took, each beside the text that its author wrote. */
import type { Span } from '#base';
import { childrenOf, describeValue, type CelResult as CelOutcome, type Expr } from '#cel';
import type { CompiledExpression } from '#targets';
import { oneLine, shortened, type SourceText } from '../source-text.js';

export interface ExplanationStep {
  /** TypeScript where the policy has any, and else CEL. */
  readonly text: string;
  readonly span?: Span;
  /** A test that the compiler added, such as the `has(c.image)` that `c.image ?? ''` needs. */
  readonly isGuard?: boolean;
  /** Its first few values, if it is in a loop. Empty if it was not evaluated, as `b` in `false && b`. */
  readonly values: readonly string[];
  readonly times: number;
  readonly steps: readonly ExplanationStep[];
}

/** One evaluation of a node, with those of its parts. A loop's body is among the parts once for each pass. */
export interface Evaluated {
  readonly node: Expr;
  readonly value: CelOutcome;
  readonly parts: readonly Evaluated[];
}

export const MOST_VALUES = 8;
export const LONGEST_VALUE = 400;

/** Records the value of each node while one expression is evaluated. */
export class Observation {
  private readonly seen = new Map<Expr, { values: CelOutcome[]; times: number }>();
  /** The evaluations whose parent has not been heard of yet. */
  private readonly finished: Evaluated[] = [];

  constructor(
    private readonly expr: Expr,
    readonly cel: string,
  ) {}

  readonly hear = (node: Expr, value: CelOutcome): void => {
    const seen = this.seen.get(node) ?? { values: [], times: 0 };
    this.seen.set(node, seen);
    if (seen.times++ < MOST_VALUES) seen.values.push(value);
    // A node is heard of after its parts, and their text lies within its own.
    const isPart = ({ node: part }: Evaluated): boolean =>
      part !== node && part.start! >= node.start! && part.end! <= node.end!;
    const parts = this.finished.splice(this.finished.findLastIndex((each) => !isPart(each)) + 1);
    this.finished.push({ node, value, parts });
  };

  /** Undefined if the evaluation was stopped, as by the cost limit. */
  get whole(): Evaluated | undefined {
    return this.finished.find(({ node }) => node === this.expr);
  }

  /**
   * With `compiled`, a node is shown as its TypeScript. One that has none is left out, and its children take its place.
   * Operands of `&&` and `||` are never left out, since they decide the result: they are shown as CEL instead.
   */
  steps(compiled: CompiledExpression | undefined, sources: SourceText): ExplanationStep[] {
    const origins = new Map(compiled?.origins.map((origin) => [`${origin.start}:${origin.end}`, origin]));
    const visit = (node: Expr, parent?: Expr, above: readonly string[] = []): ExplanationStep[] => {
      const seen = this.seen.get(node);
      const found = origins.get(`${node.start}:${node.end}`);
      const written = found && !found.isPart && sources.at(found.source);
      const origin = written && !above.includes(written) ? found : undefined;
      const isOperand = parent?.kind === 'logical';
      const text = origin
        ? written
        : (!compiled || !parent || isOperand) && oneLine(this.cel.slice(node.start, node.end));
      const isShown = text && isTelling(node, parent) && (seen !== undefined || isOperand);
      const steps =
        seen || !isShown
          ? childrenOf(node).flatMap((child) => visit(child, node, isShown ? [...above, text] : above))
          : [];
      if (!isShown) return steps;
      const values = (seen?.values ?? [])
        .map((value) => (origin?.isNegated && typeof value === 'boolean' ? !value : value))
        .map((value) => shortened(describeValue(value), LONGEST_VALUE));
      const isGuard = compiled && !origin && isOperand && isPresenceTest(node);
      return [{ text, span: origin?.source, ...(isGuard && { isGuard }), values, times: seen?.times ?? 0, steps }];
    };
    return visit(this.expr);
  }
}

/** `has(a.b)`, `'key' in a.b`, `a.b != null`, `type(a.b) == string`, and their negations. */
export function isPresenceTest(node: Expr): boolean {
  if (node.kind === 'unary') return isPresenceTest(node.operand);
  if (node.kind !== 'binary') return node.kind === 'has' || (node.kind === 'call' && node.name === 'hasValue');
  const { left, operator, right } = node;
  if (operator === 'in') return left.kind === 'literal' && right.kind !== 'list';
  return (right.kind === 'literal' && right.type === 'null') || (left.kind === 'call' && left.name === 'type');
}

export function isConstant(node: Expr): boolean {
  return (
    node.kind === 'literal' || ((node.kind === 'list' || node.kind === 'map') && childrenOf(node).every(isConstant))
  );
}

/** Leaves out what adds nothing: a constant, the `x` of `!x`, and the `a.b` of `a.b.c`. */
function isTelling(node: Expr, parent?: Expr): boolean {
  const isPath = (expr: Expr): boolean =>
    expr.kind === 'identifier' ||
    expr.kind === 'select' ||
    expr.kind === 'index' ||
    (expr.kind === 'call' && expr.name === 'dyn');
  const isSelectedFrom = parent !== undefined && 'operand' in parent && parent.operand === node;
  const isUnwrapped =
    parent?.kind === 'call' && (parent.name === 'dyn' || (parent.name === 'orValue' && parent.target === node));
  return (
    !isConstant(node) &&
    !isPatchLiteral(node) &&
    parent?.kind !== 'unary' &&
    !(isPath(node) && (isSelectedFrom || isUnwrapped))
  );
}

/** `Object{…}` and `[JSONPatch{…}]` only gather their parts. The step's diff shows what they come to. */
function isPatchLiteral(node: Expr): boolean {
  return node.kind === 'struct' || (node.kind === 'list' && childrenOf(node).some(isPatchLiteral));
}
