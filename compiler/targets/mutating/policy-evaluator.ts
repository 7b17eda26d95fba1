import { sameJson, type JsonObject } from '#base';
import type { KubernetesVersion, MutatingPolicyManifest, Mutation } from '#k8s/api';
import { builtinTypeName, withStepDefaults } from '#k8s/schema';
import { joinApiVersion } from '#k8s/admission';
import { BINDING_COST_BUDGET } from '#cel';
import { evaluateConditions } from '../shared/conditions.js';
import { costOf, describeExpressionError, evaluateAlone, OUT_OF_BUDGET } from '../shared/expression-list.js';
import type { PolicyRun } from '../shared/trace.js';
import { PatchError } from './patch/patch-error.js';
import { applyConfigurationValue, applyJsonPatchValue } from './patch/patchers.js';
import { mutatingProgramsOf, type MutatingPrograms } from './programs.js';
import { celOfStep, roleOfStep } from './roles.js';
import type { MutatingEvaluation, StepResult } from './trace.js';
import type { RequestContext } from '../shared/request-context.js';
import { releaseThatRuns } from './releases.js';

/** Runs one mutating policy: its conditions, and then each step on what the step before it left. */
export class MutatingEvaluator {
  private readonly programs: MutatingPrograms;

  constructor(
    private readonly policy: MutatingPolicyManifest,
    private readonly kubernetes: KubernetesVersion,
  ) {
    this.programs = mutatingProgramsOf(policy, kubernetes);
  }

  /** In its second pass the server checks the conditions of every policy, even of one whose steps it does not run. */
  evaluate(run: PolicyRun, runsSteps = true): MutatingEvaluation {
    const { inputs } = run.context;
    const evaluation: MutatingEvaluation = {
      inputs: run.params === null ? inputs : { ...inputs, params: run.params },
      outcome: runsSteps ? 'unchanged' : 'not-reinvoked',
      conditions: [],
      steps: [],
      object: inputs.object,
    };
    if (this.programs.matchConditions.length > 0) {
      const { results, hold, error } = evaluateConditions(this.programs, run);
      evaluation.conditions = results;
      if (!hold) return { ...evaluation, error, outcome: error === undefined ? 'skipped' : 'error' };
    }
    if (!runsSteps || inputs.object === null) return evaluation;

    const steps: StepResult[] = [];
    let object = inputs.object;
    for (const [index, mutation] of this.policy.spec.mutations.entries()) {
      const step = this.runStep(mutation, index, { ...run, context: run.context.withObject(object) }, object);
      steps.push(step);
      object = step.after;
      // After an ordinary error the server goes on, and only then looks at `failurePolicy`.
      if (step.failure && step.failure.kind !== 'error') break;
    }
    if (sameJson(object, inputs.object)) object = inputs.object;
    const hasFailed = steps.some(({ failure }) => failure);
    return {
      ...evaluation,
      steps,
      object,
      outcome: hasFailed ? 'error' : object === inputs.object ? 'unchanged' : 'changed',
    };
  }

  /** Each step has a cost budget of its own, and computes the variables anew. */
  private runStep(mutation: Mutation, index: number, run: PolicyRun, before: JsonObject): StepResult {
    const result = evaluateAlone(roleOfStep(mutation), index, this.programs.steps[index]!, this.programs, run);
    const { cluster, version } = run.context;
    const target = { kind: version.kind, catalogue: cluster.catalogue, kubernetes: this.kubernetes };
    try {
      if (costOf([result]) > BINDING_COST_BUDGET) throw new PatchError(OUT_OF_BUDGET);
      if (result.error !== undefined) throw new PatchError(describeExpressionError(celOfStep(mutation), result.error));
      const apply = mutation.patchType === 'JSONPatch' ? applyJsonPatchValue : applyConfigurationValue;
      const { object, ...notes } = apply(result.value!, before, {
        ...target,
        kubernetes: releaseThatRuns(this.policy, this.kubernetes),
      });
      requireRequestedVersion(run.context);
      const defaulted = object === before ? before : withStepDefaults(object, target);
      return { ...result, ...notes, before, after: sameJson(defaulted, before) ? before : defaulted };
    } catch (error) {
      if (!(error instanceof PatchError)) throw error;
      return { ...result, before, after: before, failure: { message: error.message, kind: error.kind } };
    }
  }
}

/**
 * The server converts a patched built-in object straight back to the version of the request, and has no code for that.
 * So every step fails where a policy matches only through `matchPolicy: Equivalent`.
 */
function requireRequestedVersion({ version: { kind }, route }: RequestContext): void {
  const requested = route.requested.kind;
  if (kind.version === requested.version && kind.group === requested.group) return;
  if (builtinTypeName(joinApiVersion(kind), kind.kind) === undefined) return;
  throw new PatchError(
    `converting (${kind.version}.${kind.kind}) to (${requested.version}.${kind.kind}): unknown conversion`,
  );
}
