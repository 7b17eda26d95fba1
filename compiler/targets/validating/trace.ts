/** How a request came by its response: what matched, and what each expression gave. */
import type { BindingManifest, PolicyManifest, Reason } from '../../k8s/api/manifests.js';
import type { Program } from '../../cel/compile.js';
import type { Authorize } from '../../k8s/values/access.js';
import type { Value } from '../../cel/runtime/value.js';
import type { JsonObject } from '../../base/json.js';
import type { AdmissionResponse } from '../../k8s/admission/review.js';

export interface Trace {
  readonly response: AdmissionResponse;
  /** Every policy, in the order given. */
  readonly policies: readonly PolicyTrace[];
}

export interface PolicyTrace {
  readonly policy: PolicyManifest;
  readonly mismatch?: Mismatch;
  /** The policy matched but cannot run, since its `paramKind` is not served. */
  readonly error?: string;
  /** Empty unless the policy matched and can run. */
  readonly bindings: readonly BindingTrace[];
}

export interface BindingTrace {
  readonly binding: BindingManifest;
  readonly mismatch?: Mismatch;
  /** The binding matched, but its params cannot be had. */
  readonly error?: string;
  /** One for each param object, and so none where none was found. */
  readonly evaluations: readonly Evaluation[];
}

export interface Mismatch {
  readonly part: 'resourceRules' | 'excludeResourceRules' | 'namespaceSelector' | 'objectSelector';
  readonly why: string;
}

/** What the expressions read. Match conditions see no `namespaceObject`; messages and annotations, no authorizer. */
export interface Inputs {
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  readonly request: JsonObject;
  readonly params: JsonObject | null;
  readonly namespaceObject: JsonObject | null;
  readonly authorize: Authorize;
}

/** One run of a policy, for one binding and one param object. */
export interface Evaluation {
  readonly inputs: Inputs;
  /** `skipped` by a match condition; `failed` if a validation is false; `error` whatever `failurePolicy` makes of it. */
  outcome: 'skipped' | 'passed' | 'failed' | 'error';
  /** These four run parallel to the manifest's lists, and are shorter where the server would have stopped. */
  conditions: readonly Outcome[];
  validations: readonly Outcome[];
  messages: readonly (Outcome | undefined)[];
  auditAnnotations: readonly Outcome[];
  /** An error of the whole run: that of a match condition, or a budget that ran out. */
  error?: string;
  /** What the binding's actions are applied to. Under `failurePolicy: Ignore` errors are not among them. */
  failures: readonly Failure[];
  /** What validations and messages took from the binding's budget. */
  cost: number;
}

/** What one expression gave: a value, or else an error in CEL's own words. */
export interface Outcome {
  readonly value?: Value;
  readonly error?: string;
  readonly cost: number;
  /** The cost of the variables that this expression was the first to use. */
  readonly variablesCost: number;
}

export interface Failure {
  /** The validation's index; 0 for an error of the whole run, as in the server's audit log. */
  readonly index: number;
  readonly message: string;
  readonly reason?: Reason;
  readonly isError: boolean;
}

/** An expression that is about to run. */
export interface Site {
  readonly policy: PolicyManifest;
  readonly binding: BindingManifest;
  readonly list: 'matchConditions' | 'variables' | 'validations' | 'messages' | 'auditAnnotations';
  readonly index: number;
  readonly program: Program;
}

/** Gives the function that hears of each node of that expression as it is evaluated, if one is wanted. */
export type Observe = (site: Site) => Parameters<Program['evaluate']>[1];
