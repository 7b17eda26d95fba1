import type { KubernetesVersion, PolicyManifest, Validation } from '#k8s/api';
import { trimSpace } from '#k8s/values';
import { BINDING_COST_BUDGET, typeOf, type CelValue } from '#cel';
import { evaluateConditions } from '../shared/conditions.js';
import { costOf, describeExpressionError, evaluateList, OUT_OF_BUDGET } from '../shared/expression-list.js';
import { failsClosed } from '../shared/failure-policy.js';
import type { ExpressionResult, PolicyRun } from '../shared/trace.js';
import { ownMessagesIn } from './all-failures.js';
import { programsOf, type PolicyPrograms } from './programs.js';
import type { Evaluation, ValidationFailure } from './trace.js';
import { ANNOTATION, MESSAGE, RULE } from './roles.js';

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

  evaluate(run: PolicyRun): Evaluation {
    const { programs } = this;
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
    if (programs.matchConditions.length > 0 && !this.conditionsHold(evaluation, run)) return evaluation;

    evaluation.validations = evaluateList(RULE, programs.validations, programs, run, BINDING_COST_BUDGET);
    evaluation.cost = costOf(evaluation.validations);
    if (evaluation.cost > BINDING_COST_BUDGET) return this.abort(evaluation, OUT_OF_BUDGET);

    // Every message is evaluated and paid for, whether or not its validation failed.
    if (this.hasMessages) {
      evaluation.messages = evaluateList(
        MESSAGE,
        programs.messages,
        programs,
        run,
        BINDING_COST_BUDGET - evaluation.cost,
      );
      evaluation.cost += costOf(evaluation.messages);
    }
    this.decide(evaluation);
    if (programs.failureList && evaluation.failures.length > 1) this.addOwnMessages(evaluation, run);

    if (programs.auditAnnotations.length > 0) {
      evaluation.auditAnnotations = evaluateList(
        ANNOTATION,
        programs.auditAnnotations,
        programs,
        run,
        BINDING_COST_BUDGET,
      );
      if (costOf(evaluation.auditAnnotations) > BINDING_COST_BUDGET) return this.abort(evaluation, OUT_OF_BUDGET);
      if (evaluation.auditAnnotations.some((outcome) => !isAnnotationValue(outcome))) evaluation.outcome = 'error';
    }
    return evaluation;
  }

  private conditionsHold(evaluation: Evaluation, run: PolicyRun): boolean {
    const { results, hold, error } = evaluateConditions(this.programs, run);
    evaluation.conditions = results;
    if (error !== undefined) this.abort(evaluation, error);
    else if (!hold) evaluation.outcome = 'skipped';
    return hold;
  }

  private decide(evaluation: Evaluation): void {
    const { validations, messages } = evaluation;
    const isOverBudget = evaluation.cost > BINDING_COST_BUDGET;
    if (isOverBudget) evaluation.error = `failed messageExpression: ${OUT_OF_BUDGET}`;
    let failures: ValidationFailure[] | undefined;
    for (let index = 0; index < validations.length; index++) {
      const { value, error } = validations[index]!;
      if (value === true && !isOverBudget) continue;
      const validation = this.policy.spec.validations![index]!;
      const errorMessage =
        error === undefined ? evaluation.error : describeExpressionError(validation.expression, error);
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

  /** This is vapc's own work, so nobody observes it and it costs nothing. */
  private addOwnMessages(evaluation: Evaluation, run: PolicyRun): void {
    const { programs, policy } = this;
    const failed = evaluation.failures.map(({ index, isError }) => ({
      cel: isError ? undefined : policy.spec.validations![index]!.messageExpression,
      text: evaluation.messages[index]?.value,
    }));
    const unobserved = { ...run, observe: undefined };
    const parts = evaluateList(
      MESSAGE,
      programs.failureList!(failed.length),
      programs,
      unobserved,
      BINDING_COST_BUDGET,
    );
    const own = ownMessagesIn(
      failed,
      parts.map(({ value }) => value),
    );
    evaluation.failures = evaluation.failures.map((failure, at) =>
      own[at] ? { ...failure, ownMessage: own[at] } : failure,
    );
  }

  /** An error of the whole run replaces everything that the run had found so far. */
  private abort(evaluation: Evaluation, message: string): Evaluation {
    evaluation.outcome = 'error';
    evaluation.error = message;
    evaluation.auditAnnotations = NONE;
    evaluation.failures = failsClosed(this.policy) ? [{ index: 0, message, isError: true }] : NONE;
    return evaluation;
  }
}

/** The fixed message is used where the evaluated one is empty, too long or has several lines. */
function messageOf({ message, expression }: Validation, evaluated: CelValue | undefined): string {
  const text = typeof evaluated === 'string' ? trimSpace(evaluated) : '';
  if (text !== '' && !text.includes('\n') && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES) return text;
  return trimSpace(message ?? '') || `failed expression: ${trimSpace(expression)}`;
}

function isAnnotationValue({ value }: ExpressionResult): boolean {
  return typeof value === 'string' || value === null;
}

/** Why an audit annotation denies the request, if it does. It does so whatever the binding's actions are. */
export function annotationError(policy: PolicyManifest, index: number, outcome: ExpressionResult): string | undefined {
  if (isAnnotationValue(outcome)) return undefined;
  const { valueExpression } = policy.spec.auditAnnotations![index]!;
  if (outcome.error !== undefined)
    return failsClosed(policy) ? describeExpressionError(valueExpression, outcome.error) : undefined;
  return (
    `valueExpression '${valueExpression}' resulted in unsupported return type: ${typeOf(outcome.value!).name}. ` +
    'Return type must be either string or null.'
  );
}
