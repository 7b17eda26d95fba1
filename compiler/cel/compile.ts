/** From text to a program: all that the API server does with an expression when a policy is created. */
import { isAtLeast } from '#k8s/api';
import type { Expr } from './ast.js';
import { check, withVersionHint, type CheckedExpression } from './check.js';
import { generateEvaluator } from './codegen/generate.js';
import type { Activation, CelEvaluation, Evaluator, NodeObserver } from './codegen/writer.js';
import { CompileError } from './compile-error.js';
import { declarationsFor } from './declarations.js';
import type { CelEnvironment } from './environment.js';
import { BACKTICKS_SINCE } from './names.js';
import { BACKTICKS_REFUSAL, parse } from './parse.js';
import { plan } from './plan.js';
import { DEFAULT_COST_GATE, EXPRESSION_COST_LIMIT, STRICT_COST_SINCE } from './runtime/cost.js';
import { CelError, Panic } from './runtime/value.js';
import { fullTypeName, sameType, type CelType } from './types.js';

export type { Activation, CelEvaluation, NodeObserver };

export interface Program {
  readonly text: string;
  readonly expr: Expr;
  readonly type: CelType;
  readonly checked: CheckedExpression;
  /** Keeps no state, so one evaluation may start another. A failure is a `CelError` in `value`. */
  readonly evaluate: (activation: Activation, observe?: NodeObserver) => CelEvaluation;
}

/** Throws a `CompileError`. Given `resultTypes`, the expression must have exactly one of them. */
export function compile(text: string, environment: CelEnvironment, resultTypes?: readonly CelType[]): Program {
  const expr = parseFor(text, environment);
  const checked = check(expr, environment, text);
  if (resultTypes) requireResult(checked.type, resultTypes);
  const planned = plan(checked, declarationsFor(environment));

  // Most expressions of a large policy set are never run, and few are observed, so each form is made on first use.
  const evaluators: (Evaluator | undefined)[] = [];
  const isAlwaysStrict = isAtLeast(environment.kubernetes, STRICT_COST_SINCE);
  const { notesGoForms = false } = environment;
  const evaluate = (activation: Activation, observe?: NodeObserver): CelEvaluation => {
    const isObserved = observe !== undefined;
    const hasStrictCost = isAlwaysStrict || !activation[DEFAULT_COST_GATE];
    try {
      const form = Number(isObserved) + 2 * Number(hasStrictCost);
      return (evaluators[form] ??= generateEvaluator(planned, { isObserved, hasStrictCost, notesGoForms }))(
        activation,
        observe,
      );
    } catch (error) {
      if (error instanceof Panic) return { value: new CelError(error.message), cost: 0 };
      if (!(error instanceof RangeError)) throw error;
      return { value: new CelError(`too large for vapc to evaluate: ${error.message}`), cost: EXPRESSION_COST_LIMIT };
    }
  };
  return { text, expr, type: checked.type, checked, evaluate };
}

function parseFor(text: string, environment: CelEnvironment): Expr {
  try {
    return parse(text, { backticks: isAtLeast(environment.kubernetes, BACKTICKS_SINCE) });
  } catch (error) {
    const isTooNew = error instanceof CompileError && error.issues[0]?.message === BACKTICKS_REFUSAL;
    throw isTooNew ? withVersionHint(error, environment, BACKTICKS_SINCE) : error;
  }
}

function requireResult(type: CelType, allowed: readonly CelType[]): void {
  if (allowed.some((one) => sameType(one, type))) return;
  const names = allowed.map(fullTypeName);
  const wanted = names.length === 1 ? names[0] : `one of [${names.join(' ')}]`;
  throw new CompileError(`must evaluate to ${wanted} but got ${fullTypeName(type)}`);
}
