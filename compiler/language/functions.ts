/** Turns functions into simplified IR, given the shape of their argument. */
import { PolicyError, type Diagnostic, type Span } from '#base';
import type { KubernetesVersion, Operation } from '#k8s/api';
import type { Expr } from '#cel';
import type { AnyFunction, Captures } from '#language/load';
import { Facts } from './ir/facts.js';
import { OPERATION } from './ir/membership.js';
import { contextValueOf, type ContextShape } from './lower/context.js';
import type { ResultKind } from './lower-function.js';
import { refusals } from './lower/refusal.js';
import { withCanonicalVariables } from './optimise/names.js';
import { withNumberLists } from './optimise/number-lists.js';
import { withOptionalChains } from './optimise/optionals.js';
import { simplified } from './optimise/simplify.js';
import { escapingThrows, guarded } from './optimise/throws.js';
import { lowerFunction, refuseWhatIsLacking } from './lower-function.js';
import * as ir from './ir/build.js';
import { withFewestPositions } from './optimise/positions.js';

export type { ContextMember, ContextShape } from './lower/context.js';
import { failingPatch } from './edits/patch.js';

export interface FunctionToLower {
  readonly name: string;
  readonly source: Span;
  readonly fn: AnyFunction;
  readonly context: ContextShape;
  readonly result: ResultKind;
  /** Whether a CEL error has the same effect as `false`. If so, a `throw` needs fewer guards. */
  readonly errorIsFalse?: boolean;
  /** Conditions that are true whenever this function runs, so that it need not test them again. */
  readonly given?: readonly LoweredFunction[];
}

export interface LoweredFunction {
  readonly name: string;
  readonly source: Span;
  readonly result: ResultKind;
  readonly expr: Expr;
  /** `expr` before guards for throws and optional chains were added. Facts are read from this form. */
  readonly plain: Expr;
  /** Whether the function can throw, in which case some of its errors are there on purpose. */
  readonly mayThrow?: boolean;
}

/** Lowers functions one by one and collects their refusals, so that the author sees them all at once. */
export class FunctionLowerer {
  private readonly refused: Diagnostic[] = [];
  private readonly always: Facts;
  private readonly factsGiven = new Map<readonly LoweredFunction[], Facts>();

  /** @param operations The values that `request.operation` can have. */
  constructor(
    private readonly kubernetes: KubernetesVersion,
    private readonly captures: Captures,
    operations: readonly Operation[],
  ) {
    this.always = new Facts().assume(ir.oneOf(OPERATION, operations.map(ir.text)));
  }

  /** A function that is refused gives a placeholder. Call `throwRefusals` before using any result. */
  lower({ name, source, fn, context, result, errorIsFalse = false, given }: FunctionToLower): LoweredFunction {
    const { kubernetes, captures } = this;
    const facts = given ? this.factsFrom(given) : this.always;
    try {
      const options = { kubernetes, captures, source, facts };
      const body = lowerFunction(fn, result, contextValueOf(context), options);
      const { expr, throws } = withFewestPositions(body, facts);
      const plain = simplified(expr, facts);
      // Text that fails is replaced by a fallback, so only a boolean or a patch has to fail exactly where its function throws.
      const decides = result === 'boolean' || result === 'patch';
      const escaping = decides ? escapingThrows(plain, throws, errorIsFalse) : ir.FALSE;
      const exact =
        ir.booleanOf(escaping) === false
          ? plain
          : simplified(
              result === 'patch' ? failingPatch(plain, escaping) : guarded(plain, escaping, errorIsFalse),
              facts,
            );
      refuseWhatIsLacking(exact, body.pendingRefusals);
      const whole = withOptionalChains(exact, decides && throws.length > 0);
      return {
        name,
        source,
        result,
        plain,
        expr: withCanonicalVariables(withNumberLists(whole)),
        mayThrow: throws.length > 0,
      };
    } catch (thrown) {
      // Code that is nested deeply enough overflows the stack, in any of these steps.
      const error = thrown instanceof RangeError ? new PolicyError({ ...refusals.tooLarge(), span: source }) : thrown;
      if (!(error instanceof PolicyError)) throw error;
      this.refused.push(...error.diagnostics);
      return { name, source, result, plain: ir.TRUE, expr: ir.TRUE };
    }
  }

  throwRefusals(): void {
    if (this.refused.length > 0) throw new PolicyError(this.refused);
  }

  private factsFrom(given: readonly LoweredFunction[]): Facts {
    const facts = this.factsGiven.get(given) ?? given.reduce((known, { plain }) => known.assume(plain), this.always);
    this.factsGiven.set(given, facts);
    return facts;
  }
}

/** The text that a function always returns, if it does not depend on the request. */
export function constantTextOf({ expr }: LoweredFunction): string | undefined {
  return ir.textOf(expr);
}
