import type { AdmissionResponse } from '#k8s/admission';
import { failsClosed } from '../shared/failure-policy.js';
import type { MutatingPolicyTrace } from './trace.js';

/** An error that denies the request. */
export interface MutationDenial {
  /** Undefined where the policy cannot run at all. */
  readonly binding?: string;
  /** The index of the step that failed, if a step did. */
  readonly index?: number;
  readonly message: string;
  /** The server matches all policies before it runs any, so a missing param (`Forbidden`) is met before an error of CEL. */
  readonly reason: (typeof PRECEDENCE)[number];
}

const PRECEDENCE = ['InternalError', 'Forbidden', 'Invalid'] as const;

/** Whether one pass of the policies lets the request go on. It holds no patch. */
export function mutatingResponseOf(traces: readonly MutatingPolicyTrace[], uid: string): AdmissionResponse {
  const denials = traces.flatMap((trace) =>
    denialsIn(trace).map((denial) => ({ ...denial, policy: trace.policy.metadata.name })),
  );
  if (denials.length === 0) return { uid, allowed: true };
  const [first] = PRECEDENCE.flatMap((reason) => denials.filter((denial) => denial.reason === reason));
  const { policy, binding, reason, message } = first!;
  if (reason === 'InternalError') return { uid, allowed: false, status: { code: 500, reason, message } };
  const who = binding === undefined ? `policy "${policy}"` : `policy '${policy}' with binding '${binding}'`;
  return { uid, allowed: false, status: { code: 403, reason, message: `${who} denied request: ${message}` } };
}

/** The errors of one policy that `failurePolicy` does not ignore. */
export function denialsIn({ policy, error, bindings }: MutatingPolicyTrace): MutationDenial[] {
  const errors: MutationDenial[] = [];
  if (error !== undefined) errors.push({ reason: 'Forbidden', message: `failed to configure policy: ${error}` });
  for (const { binding: manifest, error, evaluations } of bindings) {
    const binding = manifest.metadata.name;
    if (error !== undefined)
      errors.push({ binding, reason: 'Forbidden', message: `failed to configure binding: ${error}` });
    for (const { error, steps } of evaluations) {
      if (error !== undefined) errors.push({ binding, reason: 'Invalid', message: error });
      steps.forEach(({ failure }, index) => {
        const reason = failure?.kind === 'error' ? 'Invalid' : 'InternalError';
        if (failure) errors.push({ binding, index, reason, message: failure.message });
      });
    }
  }
  return failsClosed(policy) ? errors : errors.filter(({ reason }) => reason === 'InternalError');
}
