import type { PolicyManifest, Validation } from '../../k8s/api/manifests.js';
import { BINDING_COST_BUDGET, MATCH_CONDITIONS_COST_BUDGET } from '../../cel/runtime/cost.js';
import { typeOf, type Value } from '../../cel/runtime/value.js';
import { trimSpace } from '../../k8s/values/go-text.js';
import type { KubernetesVersion } from '../../k8s/kubernetes-version.js';
import { evaluateList, type Run } from '../shared/expression-list.js';
import { programsOf, type PolicyPrograms } from './programs.js';
import type { Evaluation, Failure, Outcome } from './trace.js';
import { describeErrors } from '../../k8s/admission/wording.js';

const OUT_OF_BUDGET = 'validation failed due to running out of cost budget, no further validation rules will be run';
const MAX_MESSAGE_BYTES = 5 * 1024;
const NONE: readonly never[] = [];

/** Runs one policy's expressions in the server's order, within its budgets. */
export class PolicyEvaluator {
  private readonly programs: PolicyPrograms;
  private readonly hasMessages: boolean;

  constructor(
    private readonly policy: PolicyManifest,
    kubernetes: KubernetesVersion,
  ) {
    this.programs = programsOf(policy, kubernetes);
    this.hasMessages = this.programs.messages.some(Boolean);
  }

  evaluate(run: Run): Evaluation {
    const { inputs } = run.context;
    const evaluation: Evaluation = {
      inputs: run.params === null ? inputs : { ...inputs, params: run.params },
      outcome: 'passed',
      conditions: NONE,
      validations: NONE,
      messages: NONE,
      auditAnnotations: NONE,
      error: undefined,
      failures: NONE,
      cost: 0,
    };
    if (this.programs.matchConditions.length > 0 && !this.conditionsHold(evaluation, run)) return evaluation;

    evaluation.validations = evaluateList(this.programs, 'validations', run, BINDING_COST_BUDGET) as Outcome[];
    evaluation.cost = costOf(evaluation.validations);
    if (evaluation.cost > BINDING_COST_BUDGET) return this.abort(evaluation, OUT_OF_BUDGET);

    // Every message is evaluated and paid for, whether or not its validation failed.
    if (this.hasMessages) {
      evaluation.messages = evaluateList(this.programs, 'messages', run, BINDING_COST_BUDGET - evaluation.cost);
      evaluation.cost += costOf(evaluation.messages);
    }
    this.decide(evaluation);

    if (this.programs.auditAnnotations.length > 0) {
      evaluation.auditAnnotations = evaluateList(
        this.programs,
        'auditAnnotations',
        run,
        BINDING_COST_BUDGET,
      ) as Outcome[];
      if (costOf(evaluation.auditAnnotations) > BINDING_COST_BUDGET) return this.abort(evaluation, OUT_OF_BUDGET);
      if (evaluation.auditAnnotations.some((outcome) => !isAnnotationValue(outcome))) evaluation.outcome = 'error';
    }
    return evaluation;
  }

  /** All conditions are evaluated, and one that is false outweighs the errors of the others. */
  private conditionsHold(evaluation: Evaluation, run: Run): boolean {
    const outcomes = evaluateList(this.programs, 'matchConditions', run, MATCH_CONDITIONS_COST_BUDGET) as Outcome[];
    evaluation.conditions = outcomes;
    if (costOf(outcomes) > MATCH_CONDITIONS_COST_BUDGET) {
      this.abort(evaluation, OUT_OF_BUDGET);
    } else if (outcomes.some(({ value }) => value === false)) {
      evaluation.outcome = 'skipped';
    } else if (outcomes.some(({ error }) => error !== undefined)) {
      const errors = this.policy.spec.matchConditions!.flatMap(({ expression }, index) => {
        const { error } = outcomes[index]!;
        return error === undefined ? [] : [describeError(expression, error)];
      });
      this.abort(evaluation, describeErrors(errors));
    }
    return evaluation.outcome === 'passed';
  }

  private decide(evaluation: Evaluation): void {
    const { validations, messages } = evaluation;
    const isOverBudget = evaluation.cost > BINDING_COST_BUDGET;
    if (isOverBudget) evaluation.error = `failed messageExpression: ${OUT_OF_BUDGET}`;
    let failures: Failure[] | undefined;
    for (let index = 0; index < validations.length; index++) {
      const { value, error } = validations[index]!;
      if (value === true && !isOverBudget) continue;
      const validation = this.policy.spec.validations![index]!;
      const errorMessage = error === undefined ? evaluation.error : describeError(validation.expression, error);
      if (errorMessage === undefined) {
        if (evaluation.outcome === 'passed') evaluation.outcome = 'failed';
        const message = messageOf(validation, messages[index]?.value);
        (failures ??= []).push({ index, message, reason: validation.reason ?? 'Invalid', isError: false });
      } else {
        evaluation.outcome = 'error';
        if (failsClosed(this.policy)) (failures ??= []).push({ index, message: errorMessage, isError: true });
      }
    }
    evaluation.failures = failures ?? NONE;
  }

  /** An error of the whole run takes the place of all that the run had found. */
  private abort(evaluation: Evaluation, message: string): Evaluation {
    evaluation.outcome = 'error';
    evaluation.error = message;
    evaluation.auditAnnotations = NONE;
    evaluation.failures = failsClosed(this.policy) ? [{ index: 0, message, isError: true }] : NONE;
    return evaluation;
  }
}

function costOf(outcomes: readonly (Outcome | undefined)[]): number {
  let total = 0;
  for (const outcome of outcomes) if (outcome) total += outcome.cost + outcome.variablesCost;
  return total;
}

export function failsClosed({ spec }: PolicyManifest): boolean {
  return spec.failurePolicy !== 'Ignore';
}

function describeError(expression: string, error: string): string {
  return error.startsWith('compilation error: ') ? error : `expression '${expression}' resulted in error: ${error}`;
}

/** An evaluated message that is empty, too long or of several lines gives way to the fixed one. */
function messageOf({ message, expression }: Validation, evaluated: Value | undefined): string {
  const text = typeof evaluated === 'string' ? trimSpace(evaluated) : '';
  if (text !== '' && !text.includes('\n') && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES) return text;
  return trimSpace(message ?? '') || `failed expression: ${trimSpace(expression)}`;
}

function isAnnotationValue({ value }: Outcome): boolean {
  return typeof value === 'string' || value === null;
}

/** Why an audit annotation denies the request, if it does. It does so whatever the binding's actions are. */
export function annotationError(policy: PolicyManifest, index: number, outcome: Outcome): string | undefined {
  if (isAnnotationValue(outcome)) return undefined;
  const { valueExpression } = policy.spec.auditAnnotations![index]!;
  if (outcome.error !== undefined)
    return failsClosed(policy) ? describeError(valueExpression, outcome.error) : undefined;
  return (
    `valueExpression '${valueExpression}' resulted in unsupported return type: ${typeOf(outcome.value!).name}. ` +
    'Return type must be either string or null.'
  );
}
