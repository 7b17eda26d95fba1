/** For one request: why each policy matched or not, and what each part of its expressions gave. */
import type { Admission } from '../../../targets/admission.js';
import type { AdmissionRequest, AdmissionResponse } from '../../../k8s/admission/review.js';
import type {
  BindingTrace,
  Evaluation,
  Mismatch,
  Outcome as Result,
  PolicyTrace,
  Site,
} from '../../../targets/validating/trace.js';
import type { PolicyManifest } from '../../../k8s/api/manifests.js';
import { describeValue } from '../../../cel/runtime/describe.js';
import type { Span } from '../../../base/diagnostics/diagnostic.js';
import type { Outcome } from '../../fixtures/fixture.js';
import { textAt } from '../../fixtures/short-form.js';
import type { Loaded, PolicySet } from '../../project/policy-set.js';
import { expressionsOf } from '../expressions.js';
import { outcomeOf } from '../outcome.js';
import { SourceText } from '../source-text.js';
import { Observation, type Step } from './steps.js';

export interface Explanation {
  readonly response: AdmissionResponse;
  readonly policies: readonly PolicyExplanation[];
}

/** Why something stopped short: it did not match, or cannot run. */
interface Stopped {
  readonly mismatch?: Mismatch;
  readonly error?: string;
}

export interface PolicyExplanation extends Stopped {
  readonly policy: string;
  readonly span: Span;
  readonly outcome: Outcome;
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
  readonly role: (typeof ROLES)[Site['list']];
  readonly name: string;
  readonly span: Span;
  /** A variable's is that of its first step. */
  readonly value?: string;
  readonly cost?: number;
  /** What the user is told of a rule that failed. */
  readonly message?: string;
  readonly steps: readonly Step[];
}

const ROLES = {
  matchConditions: 'when',
  variables: 'variable',
  validations: 'rule',
  messages: 'message',
  auditAnnotations: 'annotation',
} as const;

export function explain(set: PolicySet, admission: Admission, request: AdmissionRequest): Explanation {
  // A binding runs each expression once for each of its params, in their order; a variable only where it is needed.
  const observed = new Map<unknown, { list: Site['list']; index: number; observation: Observation }[][]>();
  const { response, policies } = admission.trace(request, {
    observe: ({ policy, binding, list, index, program }) => {
      const runs = observed.get(binding) ?? [];
      const first = policy.spec.matchConditions?.length
        ? 'matchConditions'
        : policy.spec.validations?.length
          ? 'validations'
          : 'auditAnnotations';
      if (runs.length === 0 || (list === first && index === 0)) observed.set(binding, [...runs, []]);
      const observation = new Observation(program.expr, program.text);
      observed.get(binding)?.at(-1)?.push({ list, index, observation });
      return observation.hear;
    },
  });
  const sources = new SourceText();

  function ofPolicy(trace: PolicyTrace, loaded: Loaded<PolicyManifest>): PolicyExplanation {
    const { compiled, manifest } = loaded;
    const nameOf = (list: Site['list'], index: number): string => {
      if (list === 'validations' || list === 'messages') return compiled?.rules[index]?.name ?? `validations[${index}]`;
      const known = compiled && expressionsOf(compiled, list)[index]?.name;
      return (
        known ??
        (list === 'auditAnnotations' ? manifest.spec[list]?.[index]?.key : manifest.spec[list]?.[index]?.name) ??
        ''
      );
    };
    const ofRun = (binding: BindingTrace, evaluation: Evaluation, run: number): ExpressionExplanation[] => {
      const results: Partial<Record<Site['list'], readonly (Result | undefined)[]>> = {
        ...evaluation,
        matchConditions: evaluation.conditions,
      };
      const heard = observed.get(binding.binding)?.[run] ?? [];
      const counting = heard.filter(
        ({ list, index }) => list !== 'messages' || evaluation.validations[index]?.value === false,
      );
      // The server works variables out anew for the messages.
      const distinct = counting.filter(
        (one, at) => counting.findIndex(({ list, index }) => list === one.list && index === one.index) === at,
      );
      return distinct.map(({ list, index, observation }) => {
        const result = results[list]?.[index];
        const origin = compiled && expressionsOf(compiled, list)[index];
        const failed =
          list === 'validations' && result?.value === false
            ? evaluation.failures.find((failure) => failure.index === index)
            : undefined;
        return {
          role: ROLES[list],
          name: nameOf(list, index),
          span: origin?.source ?? loaded.span(['spec', list === 'messages' ? 'validations' : list, index]),
          value:
            result && (result.error === undefined ? describeValue(result.value ?? null) : `error: ${result.error}`),
          cost: result && result.cost + result.variablesCost,
          message: failed?.message,
          steps: observation.steps(origin, sources),
        };
      });
    };
    return {
      policy: manifest.metadata.name,
      span: loaded.span(),
      outcome: outcomeOf(
        trace,
        (manifest.spec.validations ?? []).map((_, index) => nameOf('validations', index)),
      ),
      mismatch: trace.mismatch,
      error: trace.error,
      bindings: trace.bindings.map((binding) => ({
        binding: binding.binding.metadata.name,
        actions: binding.binding.spec.validationActions,
        mismatch: binding.mismatch,
        error: binding.error,
        runs: binding.evaluations.map((evaluation, run) => ({
          params:
            ['namespace', 'name'].flatMap((key) => textAt(evaluation.inputs.params, key) ?? []).join('/') || undefined,
          error: evaluation.error,
          expressions: ofRun(binding, evaluation, run),
        })),
      })),
    };
  }

  return {
    response,
    policies: policies.flatMap((trace, index) => (set.policies[index] ? ofPolicy(trace, set.policies[index]) : [])),
  };
}
