/** How an object was mutated: which policies ran, and the object after each step. */
import type { JsonObject } from '#base';
import type { MutatingBindingManifest, MutatingPolicyManifest } from '#k8s/api';
import type { AdmissionRequest, AdmissionResponse } from '#k8s/admission';
import type { BindingTraceOf, ExpressionResult, PolicyEvaluation, PolicyTraceOf } from '../shared/trace.js';

export interface MutationTrace {
  /** What mutation alone answers: a denial, or else the patch if anything changed. */
  readonly response: AdmissionResponse;
  /** The object as the first step saw it: with its defaults, and on CREATE with no `uid` yet. Null on DELETE. */
  readonly before: JsonObject | null;
  /** The object after the last step. It is `before` itself if nothing changed, or if the request is denied. */
  readonly after: JsonObject | null;
  /** What the validating policies get. It is the given request itself if nothing changed. */
  readonly request: AdmissionRequest;
  /** Every policy, in the order that they ran. There is a second pass if a step ran in the first. */
  readonly passes: readonly (readonly MutatingPolicyTrace[])[];
}

export type MutatingPolicyTrace = PolicyTraceOf<MutatingPolicyManifest, MutatingBindingManifest, MutatingEvaluation>;
export type MutatingBindingTrace = BindingTraceOf<MutatingBindingManifest, MutatingEvaluation>;

/** One run of a mutating policy, for one binding and one param object. `inputs.object` is the object before it. */
export interface MutatingEvaluation extends PolicyEvaluation {
  /**
   * `skipped` by a match condition; `not-reinvoked` in a second pass that checks only the conditions;
   * `error` even under `failurePolicy: Ignore`.
   */
  outcome: 'skipped' | 'not-reinvoked' | 'unchanged' | 'changed' | 'error';
  steps: readonly StepResult[];
  /** The object after the last step. */
  object: JsonObject | null;
}

/** `value` and `error` are those of the step's CEL. */
export interface StepResult extends ExpressionResult {
  readonly before: JsonObject;
  /** With the defaults that follow each step. It is `before` itself if the step changed nothing, or failed. */
  readonly after: JsonObject;
  /** Set if the CEL failed, or its patch did not apply. */
  readonly failure?: StepFailure;
  /** The path of the JSON Patch `test` that failed, which undoes the step and is no error. */
  readonly failedTest?: string;
  /** What vapc had to assume to apply the patch, because it has no schema for the kind. */
  readonly assumption?: string;
}

export interface StepFailure {
  /** In the server's words. */
  readonly message: string;
  /**
   * `failurePolicy` decides on an `error`. It has no say in the other two: the server answers `internal` with status 500,
   * and on a `crash` it drops the connection.
   */
  readonly kind: 'error' | 'internal' | 'crash';
}
