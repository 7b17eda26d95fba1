/** The mutating policies' part of an explanation: what each step gave, and how it changed the object. */
import { changesBetween, describeChanges, type JsonObject, type Span } from '#base';
import { describeValue } from '#cel';
import {
  expressionAt,
  expressionsIn,
  failsClosed,
  mutating,
  type MutatingEvaluation,
  type MutatingPolicyTrace,
  type MutationTrace,
  type StepResult,
} from '#targets';
import { writtenNameOf, type PolicySet } from '#analysis/project';
import type { SourceText } from '../source-text.js';
import type { BindingExplanation, ExpressionExplanation, Stopped } from './explain.js';
import { paramsNameOf, type Heard } from './heard.js';

export interface MutationExplanation {
  /** Those of the first pass, and then those that did something in the second. */
  readonly policies: readonly MutatingPolicyExplanation[];
  /** All that mutation changed, in lines such as `+ metadata.labels.team: "web"`. */
  readonly diff: readonly string[];
}

export interface MutatingPolicyExplanation extends Stopped {
  readonly policy: string;
  readonly span: Span;
  readonly pass: 1 | 2;
  /** `ignored` is an error under `failurePolicy: Ignore`. */
  readonly outcome: 'skipped' | 'unchanged' | 'changed' | 'error' | 'ignored';
  readonly bindings: readonly BindingExplanation[];
}

/** `heard` has each binding's expressions in the order in which they began. */
export function explainMutation(
  set: PolicySet,
  { before, after, passes }: MutationTrace,
  heard: ReadonlyMap<unknown, readonly Heard[]>,
  sources: SourceText,
): MutationExplanation {
  const unexplained = new Map([...heard].map(([binding, all]) => [binding, [...all]]));

  /** A run's expressions are the next so many conditions and steps, each with the variables that follow it. */
  function takeRun(binding: unknown, { conditions, steps }: MutatingEvaluation): Heard[] {
    const queue = unexplained.get(binding) ?? [];
    let left = conditions.length + steps.length;
    const end = queue.findIndex(({ role }) => role !== 'variable' && left-- === 0);
    return queue.splice(0, end < 0 ? queue.length : end);
  }

  function ofPolicy(trace: MutatingPolicyTrace, pass: 1 | 2): MutatingPolicyExplanation {
    const loaded = set.mutating.policies.find(({ manifest }) => manifest === trace.policy)!;
    const written = expressionsIn(trace.policy);
    const ofExpression = (one: Heard, evaluation: MutatingEvaluation): ExpressionExplanation => {
      const { role, index, observation } = one;
      const expression = written.find((each) => each.role === role && each.index === index)!;
      const [origin, result] = [expressionAt(loaded.compiled, one), mutating.resultOf(evaluation, one)];
      const step = role === 'step' ? evaluation.steps[index] : undefined;
      return {
        role: role === 'condition' ? 'when' : role,
        name: writtenNameOf(loaded, one) ?? expression.name,
        span: origin?.source ?? loaded.span(expression.path.slice(0, 3)),
        value: step
          ? outcomeOfStep(step)
          : result && (result.error ? `error: ${result.error}` : describeValue(result.value ?? null)),
        cost: result && result.cost + result.variablesCost,
        steps: observation.steps(origin, sources),
        ...(step && { diff: diffOf(step.before, step.after) }),
      };
    };
    return {
      policy: trace.policy.metadata.name,
      span: loaded.span(),
      pass,
      outcome: outcomeOfPolicy(trace),
      mismatch: trace.mismatch,
      error: trace.error,
      bindings: trace.bindings.map(({ binding, mismatch, error, evaluations }) => ({
        binding: binding.metadata.name,
        actions: [],
        mismatch,
        error,
        runs: evaluations.map((evaluation) => ({
          params: paramsNameOf(evaluation),
          error: evaluation.error,
          expressions: takeRun(binding, evaluation).map((one) => ofExpression(one, evaluation)),
        })),
      })),
    };
  }

  const [first = [], second = []] = passes;
  return {
    policies: [
      ...first.map((trace) => ofPolicy(trace, 1)),
      ...second.map((trace) => ofPolicy(trace, 2)).filter(({ outcome }) => outcome !== 'skipped'),
    ],
    diff: diffOf(before, after),
  };
}

function diffOf(before: JsonObject | null, after: JsonObject | null): string[] {
  return describeChanges(changesBetween(before, after));
}

function outcomeOfStep({ error, failure, failedTest, before, after }: StepResult): string {
  if (failure) return `error: ${error ?? failure.message}`;
  if (failedTest !== undefined) return `undone, since the test of ${failedTest} failed`;
  return before === after ? 'unchanged' : 'changed';
}

function outcomeOfPolicy({ policy, error, bindings }: MutatingPolicyTrace): MutatingPolicyExplanation['outcome'] {
  const evaluations = bindings.flatMap((binding) => binding.evaluations);
  const isFatal = evaluations.some(({ steps }) => steps.some(({ failure }) => failure && failure.kind !== 'error'));
  const outcomes = evaluations.map(({ outcome }) => outcome);
  if (error !== undefined || bindings.some((binding) => binding.error !== undefined) || outcomes.includes('error')) {
    return isFatal || failsClosed(policy) ? 'error' : 'ignored';
  }
  return outcomes.includes('changed') ? 'changed' : outcomes.includes('unchanged') ? 'unchanged' : 'skipped';
}
