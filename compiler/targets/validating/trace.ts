/** How a request got its response: which policies matched, and what each expression gave. */
import type { BindingManifest, PolicyManifest, Reason } from '#k8s/api';
import type { AdmissionResponse } from '#k8s/admission';
import type { BindingTraceOf, ExpressionResult, PolicyEvaluation, PolicyTraceOf } from '../shared/trace.js';
import type { MutationTrace } from '../mutating/trace.js';

export interface Trace {
  readonly response: AdmissionResponse;
  /** Every policy, in the order given. */
  readonly policies: readonly PolicyTrace[];
  /** Set if there are mutating policies. Where they deny the request, no validating policy runs, and `policies` is empty. */
  readonly mutation?: MutationTrace;
}

export type PolicyTrace = PolicyTraceOf<PolicyManifest, BindingManifest, Evaluation>;
export type BindingTrace = BindingTraceOf<BindingManifest, Evaluation>;

/** One run of a validating policy, for one binding and one param object. */
export interface Evaluation extends PolicyEvaluation {
  /** `skipped` by a match condition; `failed` if a validation is false; `error` even under `failurePolicy: Ignore`. */
  outcome: 'skipped' | 'passed' | 'failed' | 'error';
  validations: readonly ExpressionResult[];
  /** By the validation's index. One with no `messageExpression` has none. */
  messages: readonly (ExpressionResult | undefined)[];
  auditAnnotations: readonly ExpressionResult[];
  /** What the binding's actions are applied to. Under `failurePolicy: Ignore` errors are not among them. */
  failures: readonly ValidationFailure[];
  /** What validations and messages took from the binding's cost budget. */
  cost: number;
}

export interface ValidationFailure {
  /** The validation's index; 0 for an error of the whole run, as in the server's audit log. */
  readonly index: number;
  readonly message: string;
  /** Set where `message` lists other rules' failures too: the part that is this rule's. */
  readonly ownMessage?: string;
  readonly reason?: Reason;
  readonly isError: boolean;
}
