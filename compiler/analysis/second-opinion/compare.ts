/** Compares what vapc's evaluator and cel-js make of one expression. */
import { isDeepStrictEqual } from 'node:util';
import {
  CelError,
  childrenOf,
  literalValue,
  nodesOf,
  toJson,
  type Activation,
  type CelResult,
  type Expr,
  type NodeObserver,
  type Program,
} from '#cel';
import type { CelJsAnswer } from './cel-js.js';
import { KNOWN_DIFFERENCES, type KnownDifference } from './known-differences.js';
import { entriesOf, toCelJs } from './values.js';

/** Any two errors agree, since cel-js has its own wording. */
export function agree(ours: CelResult, theirs: CelJsAnswer): boolean {
  if (ours instanceof CelError || 'error' in theirs) return ours instanceof CelError && 'error' in theirs;
  return isDeepStrictEqual(toCelJs(toJson(ours)), withMaps(theirs.value));
}

function withMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withMaps);
  const entries = entriesOf(value);
  return entries ? new Map(entries.map(([key, member]) => [key, withMaps(member)])) : value;
}

/** Watches one evaluation of a program by vapc's evaluator. */
export class WatchedEvaluation {
  /** Undefined if the evaluation was stopped, as it is at the cost limit. */
  result: CelResult | undefined;
  /** Undefined if it was stopped before any node had a value. */
  activation: Activation | undefined;
  private readonly met = new Set<KnownDifference>();
  private readonly latest = new Map<Expr, CelResult>();

  /** @param isThorough Whether to look out for known differences, which `explain` needs and which takes time. */
  constructor(
    readonly program: Program,
    private readonly isThorough = true,
  ) {}

  readonly observe: NodeObserver = (node, result, activation) => {
    this.activation = activation;
    if (node === this.program.expr) this.result = result;
    if (!this.isThorough) return;
    this.latest.set(node, result);
    const call = this.program.checked.callOf(node);
    const name = node.kind === 'call' ? call!.name : 'operator' in node && node.kind !== 'logical' ? node.operator : '';
    // The arguments of a conversion that was worked out in advance, such as `int('1')`, are not observed.
    const operands = (call?.args ?? childrenOf(node)).map((child) =>
      child.kind === 'literal' ? literalValue(child) : this.latest.get(child),
    );
    const evaluated = { node, name, operands, result };
    for (const known of KNOWN_DIFFERENCES) if (known.inEvaluation?.(evaluated)) this.met.add(known);
  };

  /** The known difference that accounts for cel-js's answer, if one does. */
  explain(theirs: CelJsAnswer): KnownDifference | undefined {
    const { expr, text } = this.program;
    const failure = 'error' in theirs ? theirs.error : undefined;
    const nodes = nodesOf(expr);
    return KNOWN_DIFFERENCES.find(
      (known) =>
        this.met.has(known) || nodes.some((node) => known.inText?.(node, text.slice(node.start, node.end), failure)),
    );
  }
}
