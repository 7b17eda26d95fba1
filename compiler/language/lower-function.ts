/** Lowers one function to IR. This is where the lowering and the built-ins are put together. */
import { childrenOf, type Expr } from '#cel';
import type { AnyFunction } from '#language/load';
import { BUILTINS } from './builtins/index.js';
import { isTooLarge } from './ir/limits.js';
import { noted, rewrite, same } from './ir/node.js';
import { orElse, truthy } from './lower/kinds.js';
import { Lowering, type JsThrow, type LoweringOptions, type PendingRefusal } from './lower/lowering.js';
import { refusals } from './lower/refusal.js';
import { parseFunction, traced } from './lower/source.js';
import { requireTerm } from './lower/terms.js';
import { textOf } from './lower/text.js';
import { known, type JsValue } from './lower/value.js';
import { callFunctionValue } from './lower/captured-calls.js';
import { patchOfStep } from './edits/step.js';

/** What a function's result is read as. With `textOrEmpty`, `null` and `undefined` are the empty text. With `patch`, the result is ignored, and what counts is how the function has edited `object`. */
export type ResultKind = 'boolean' | 'text' | 'textOrEmpty' | 'patch';

export interface LoweredBody {
  readonly expr: Expr;
  readonly throws: readonly JsThrow[];
  readonly pendingRefusals: readonly PendingRefusal[];
}

export function lowerFunction(
  fn: AnyFunction,
  kind: ResultKind,
  context: JsValue,
  options: LoweringOptions,
): LoweredBody {
  const cx = new Lowering(options, BUILTINS, callFunctionValue);
  const node = parseFunction(options.captures.current(fn), options.captures);
  const lower = (): Expr => {
    const patch = options.captures.patches().find(({ isImplicit }) => isImplicit);
    if (patch) cx.refuse(refusals.patched(patch.name));
    const run = (given: JsValue): JsValue => surelyEnding(cx, cx.call(known(fn), [given]));
    const expr = kind === 'patch' ? patchOfStep(cx, context, run) : resultOf(cx, run(context), kind);
    return isTooLarge(expr) ? cx.refuse(refusals.tooLarge()) : noted(expr, { label: undefined });
  };
  return {
    expr: node ? traced(cx.at(node, lower), node) : lower(),
    throws: cx.throws,
    pendingRefusals: cx.pendingRefusals,
  };
}

function surelyEnding(cx: Lowering, result: JsValue): JsValue {
  if (result.kind === 'never')
    cx.refuse(
      refusals.alwaysThrows(
        cx.constantFailure ?? 'it throws, or reads a field of what is always `null` or `undefined`',
      ),
    );
  return result;
}

function resultOf(cx: Lowering, result: JsValue, kind: ResultKind): Expr {
  if (kind === 'boolean') return truthy(cx, result);
  // The server leaves out an annotation that is empty, and its checker will not have a string beside `null`.
  const text = kind === 'textOrEmpty' ? orElse(cx, result, () => known('')) : result;
  return requireTerm(cx, textOf(cx, text)).expr;
}

/** Refuses finished CEL that still has something which the target lacks. */
export function refuseWhatIsLacking(root: Expr, pending: readonly PendingRefusal[]): void {
  if (pending.length === 0) return;
  rewrite(root, (expr) => {
    const causes = pending.filter(({ isLacking }) => isLacking(expr));
    const cause = causes.find(({ list }) => childrenOf(expr).some((child) => same(child, list))) ?? causes[0];
    if (cause) throw cause.error;
    return expr;
  });
}
