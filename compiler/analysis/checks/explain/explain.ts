/** For one request: why each policy matched or not, and what each part of its expressions gave. */
import type { Span } from '#base';
import type { PolicyManifest } from '#k8s/api';
import type { AdmissionRequest, AdmissionResponse, Mismatch } from '#k8s/admission';
import { describeValue } from '#cel';
import {
  expressionAt,
  expressionsIn,
  targetOf,
  type Admission,
  type BindingTrace,
  type Evaluation,
  type ExpressionPlace,
  type ExpressionRole,
  type ManifestExpression,
  type PolicyTrace,
} from '#targets';
import { writtenNameOf, type Loaded, type PolicySet } from '#analysis/project';
import type { PolicyOutcome } from '#analysis/fixtures';
import { outcomeOf } from '../outcome.js';
import { SourceText } from '../source-text.js';
import { Observation, type ExplanationStep } from './steps.js';
import { decidingSteps, type ObservedSource } from './deciding.js';
import { paramsNameOf, type Heard } from './heard.js';
import { explainMutation, type MutationExplanation } from './mutation.js';

export interface Explanation {
  readonly response: AdmissionResponse;
  /** Set if there are mutating policies. */
  readonly mutation?: MutationExplanation;
  /** The validating policies. None if mutation denies the request. */
  readonly policies: readonly PolicyExplanation[];
  /** Set for a request from an audit log. */
  readonly logged?: LoggedVerdict;
  /** What the verdict depends on, and was guessed or is not known. */
  readonly unknown?: readonly string[];
}

/** What the server answered, by its audit log. */
export interface LoggedVerdict {
  readonly auditID?: string;
  readonly time?: string;
  readonly allowed: boolean;
  readonly code: number;
  readonly message?: string;
  /** The admission policy that denied, if one did. */
  readonly policy?: string;
  /** Whether vapc gives the same answer. Absent where it did not try what refused the request. */
  readonly agrees?: boolean;
}

/** Why something stopped short: it did not match, or cannot run. */
export interface Stopped {
  readonly mismatch?: Mismatch;
  readonly error?: string;
}

export interface PolicyExplanation extends Stopped {
  readonly policy: string;
  readonly span: Span;
  readonly outcome: PolicyOutcome;
  readonly bindings: readonly BindingExplanation[];
}

export interface BindingExplanation extends Stopped {
  readonly binding: string;
  readonly actions: readonly string[];
  /** One for each param object. */
  readonly runs: readonly {
    readonly params?: string;
    readonly error?: string;
    readonly expressions: readonly ExpressionExplanation[];
  }[];
}

export interface ExpressionExplanation {
  readonly role: Exclude<ExpressionRole, 'condition'> | 'when';
  readonly name: string;
  readonly span: Span;
  /** Absent for a variable, whose value is that of its first step. */
  readonly value?: string;
  readonly cost?: number;
  /** What the user is told of a rule that failed. */
  readonly message?: string;
  readonly steps: readonly ExplanationStep[];
  /** For a rule or a `when`: only the tests that gave it its value, each with the values that it read. */
  readonly decidedBy?: readonly ExplanationStep[];
  /** For the step of a mutation: what it changed. */
  readonly diff?: readonly string[];
}

export function explain(set: PolicySet, admission: Admission, request: AdmissionRequest): Explanation {
  const observed = new Map<unknown, Heard[]>();
  const { response, policies, mutation } = admission.trace(request, {
    observe: ({ binding, params, role, index, program }) => {
      const observation = new Observation(program.expr, program.text);
      observed.set(binding, [...(observed.get(binding) ?? []), { role, index, params, observation }]);
      return observation.hear;
    },
  });
  const sources = new SourceText();

  function ofPolicy(trace: PolicyTrace, loaded: Loaded<PolicyManifest>): PolicyExplanation {
    const { compiled, manifest } = loaded;
    const target = targetOf(manifest);
    const written = expressionsIn(manifest);
    const isAt = (a: ExpressionPlace, b: ExpressionPlace): boolean => a.role === b.role && a.index === b.index;
    const nameOf = (expression: ManifestExpression): string => writtenNameOf(loaded, expression) ?? expression.name;
    const ofRun = (binding: BindingTrace, evaluation: Evaluation): ExpressionExplanation[] => {
      const hasFailed = (index: number): boolean =>
        target.resultOf(evaluation, { role: 'rule', index })?.value === false;
      const counting = (observed.get(binding.binding) ?? []).filter(
        ({ params, role, index }) => params === evaluation.inputs.params && (role !== 'message' || hasFailed(index)),
      );
      // The server evaluates variables again for the messages, but each is shown only once.
      const distinct = counting.filter((one, at) => counting.findIndex((other) => isAt(one, other)) === at);
      const variableNamed = (name: string): ObservedSource | undefined => {
        const index = manifest.spec.variables?.findIndex((variable) => variable.name === name);
        const heard = distinct.find((each) => each.role === 'variable' && each.index === index);
        return heard && { observation: heard.observation, compiled: expressionAt(compiled, heard) };
      };
      return distinct.map((heard) => {
        const { role, index, observation } = heard;
        const expression = written.find((each) => isAt(each, heard))!;
        const result = target.resultOf(evaluation, heard);
        const origin = expressionAt(compiled, heard);
        const failed =
          role === 'rule' && hasFailed(index)
            ? evaluation.failures.find((failure) => failure.index === index)
            : undefined;
        return {
          role: role === 'condition' ? 'when' : role,
          name: nameOf(expression),
          span: origin?.source ?? loaded.span(expression.path.slice(0, 3)),
          value:
            result && (result.error === undefined ? describeValue(result.value ?? null) : `error: ${result.error}`),
          cost: result && result.cost + result.variablesCost,
          message: failed?.ownMessage ?? failed?.message,
          steps: observation.steps(origin, sources),
          ...((role === 'rule' || role === 'condition') && {
            decidedBy: decidingSteps({ observation, compiled: origin }, variableNamed, sources),
          }),
        };
      });
    };
    return {
      policy: manifest.metadata.name,
      span: loaded.span(),
      outcome: outcomeOf(trace, written.filter(({ role }) => role === 'rule').map(nameOf)),
      mismatch: trace.mismatch,
      error: trace.error,
      bindings: trace.bindings.map((binding) => ({
        binding: binding.binding.metadata.name,
        actions: binding.binding.spec.validationActions,
        mismatch: binding.mismatch,
        error: binding.error,
        runs: binding.evaluations.map((evaluation) => ({
          params: paramsNameOf(evaluation),
          error: evaluation.error,
          expressions: ofRun(binding, evaluation),
        })),
      })),
    };
  }

  return {
    response,
    ...(mutation && { mutation: explainMutation(set, mutation, observed, sources) }),
    policies: policies.flatMap((trace, index) => (set.policies[index] ? ofPolicy(trace, set.policies[index]) : [])),
  };
}
