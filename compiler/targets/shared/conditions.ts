import { describeErrors } from '#k8s/admission';
import { MATCH_CONDITIONS_COST_BUDGET } from '#cel';
import { costOf, describeExpressionError, evaluateList, OUT_OF_BUDGET } from './expression-list.js';
import type { SharedPrograms } from './programs.js';
import { CONDITION } from './roles.js';
import type { ExpressionResult, PolicyRun } from './trace.js';

export interface ConditionsVerdict {
  readonly results: readonly ExpressionResult[];
  readonly hold: boolean;
  /** Set where the conditions could not be decided, which `failurePolicy` then settles. */
  readonly error?: string;
}

/** The server evaluates all match conditions, and one that is false outweighs the errors of the others. */
export function evaluateConditions(programs: SharedPrograms, run: PolicyRun): ConditionsVerdict {
  const budget = MATCH_CONDITIONS_COST_BUDGET;
  const results = evaluateList(CONDITION, programs.matchConditions, programs, run, budget);
  if (costOf(results) > budget) return { results, hold: false, error: OUT_OF_BUDGET };
  if (results.some(({ value }) => value === false)) return { results, hold: false, error: undefined };
  if (results.every(({ error }) => error === undefined)) return { results, hold: true, error: undefined };
  const errors = run.policy.spec.matchConditions!.flatMap(({ expression }, index) => {
    const { error } = results[index]!;
    return error === undefined ? [] : [describeExpressionError(expression, error)];
  });
  return { results, hold: false, error: describeErrors(errors) };
}
