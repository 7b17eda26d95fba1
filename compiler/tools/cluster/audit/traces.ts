/** Reads a policy's trace the way an audit needs it. */
import type { ValidationAction } from '#k8s/api';
import { hideSecrets, secretTextsOf, type AdmissionRequest } from '#k8s/admission';
import {
  denialsIn,
  failsClosed,
  type MutatingPolicyTrace,
  type PolicyEvaluation,
  type PolicyTrace,
  type Trace,
} from '#targets';

export type AnyTrace = PolicyTrace | MutatingPolicyTrace;

export interface Violation {
  /** Undefined for an error that belongs to no one rule. */
  readonly index: number | undefined;
  readonly action: ValidationAction;
  readonly message: string;
}

const ACTIONS: readonly ValidationAction[] = ['Deny', 'Warn', 'Audit'];

/** A message can quote a Secret, whether that is the object or a param. */
export function withoutSecrets(message: string, trace: AnyTrace, { object, oldObject }: AdmissionRequest): string {
  const evaluations = trace.bindings.flatMap((binding): readonly PolicyEvaluation[] => binding.evaluations);
  return hideSecrets(message, secretTextsOf([object, oldObject, ...evaluations.map(({ inputs }) => inputs.params)]));
}

/** Each policy's trace, with the mutating ones first. A mutating policy has one for each pass. */
export function tracesOf({ mutation, policies }: Trace): readonly AnyTrace[] {
  return mutation ? [...mutation.passes.flat(), ...policies] : policies;
}

export function isMutating(trace: AnyTrace): trace is MutatingPolicyTrace {
  return trace.policy.kind === 'MutatingAdmissionPolicy';
}

export function isMatched({ mismatch, error, bindings }: AnyTrace): boolean {
  return mismatch === undefined && (error !== undefined || bindings.some((binding) => binding.mismatch === undefined));
}

/** One for each rule that fails, under the strongest action that any binding takes on it. */
export function violationsIn(trace: AnyTrace): Violation[] {
  if (isMutating(trace)) return denialsIn(trace).map(({ index, message }) => ({ index, action: 'Deny', message }));
  const { policy, error, bindings } = trace;
  // Most rules pass on most objects.
  const isClean = bindings.every(
    (each) => !each.error && each.evaluations.every(({ failures }) => failures.length === 0),
  );
  if (isClean && error === undefined) return [];
  const misconfigured = [error, ...bindings.map((each) => each.error)].flatMap((message): Violation[] =>
    message !== undefined && failsClosed(policy) ? [{ index: undefined, action: 'Deny', message }] : [],
  );
  const failed = ACTIONS.flatMap((action) =>
    bindings
      .filter(({ binding }) => binding.spec.validationActions.includes(action))
      .flatMap(({ evaluations }) => evaluations)
      .flatMap(({ failures, error: whole }) =>
        failures.map(({ index, message, ownMessage = message }) => ({
          index: whole ? undefined : index,
          action,
          message: ownMessage,
        })),
      ),
  );
  return [...misconfigured, ...failed].filter(
    ({ index }, at, all) => all.findIndex((other) => other.index === index) === at,
  );
}
