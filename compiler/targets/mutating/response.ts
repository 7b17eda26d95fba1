import type { AdmissionResponse } from '#k8s/admission';
import { failsClosed } from '../shared/failure-policy.js';
import type { MutatingEvaluation, MutatingPolicyTrace } from './trace.js';

type Status = AdmissionResponse['status'];

/** Whether one pass of the policies lets the request go on. It holds no patch. */
export function mutatingResponseOf(traces: readonly MutatingPolicyTrace[], uid: string): AdmissionResponse {
  let fatal: Status, misconfigured: Status, failed: Status;
  for (const { policy, error, bindings } of traces) {
    const name = policy.metadata.name;
    const denies = failsClosed(policy);
    if (denies && error !== undefined) {
      const message = `policy "${name}" denied request: failed to configure policy: ${error}`;
      misconfigured ??= { code: 403, reason: 'Forbidden', message };
    }
    for (const { binding, error, evaluations } of bindings) {
      const denial = (reason: 'Forbidden' | 'Invalid', why: string): Status => ({
        code: 403,
        reason,
        message: `policy '${name}' with binding '${binding.metadata.name}' denied request: ${why}`,
      });
      if (denies && error !== undefined) misconfigured ??= denial('Forbidden', `failed to configure binding: ${error}`);
      for (const evaluation of evaluations) {
        if (evaluation.outcome !== 'error') continue;
        const message = fatalFailureOf(evaluation);
        if (message !== undefined) fatal ??= { code: 500, reason: 'InternalError', message };
        else if (denies) failed ??= denial('Invalid', errorsOf(evaluation)[0]!);
      }
    }
  }
  // The server matches all policies before it runs any, so it meets a missing param before any error of a step.
  const status = fatal ?? misconfigured ?? failed;
  return status ? { uid, allowed: false, status } : { uid, allowed: true };
}

/** What ends the request at once, whatever `failurePolicy` says. */
export function fatalFailureOf({ steps }: MutatingEvaluation): string | undefined {
  const failure = steps.at(-1)?.failure;
  return failure && failure.kind !== 'error' ? failure.message : undefined;
}

/** The error of its conditions, or else those of its steps. */
export function errorsOf({ error, steps }: MutatingEvaluation): string[] {
  return error === undefined ? steps.flatMap(({ failure }) => failure?.message ?? []) : [error];
}
