/** The record of how a request was judged, as far as it is the same for every target. */
import type { JsonObject } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest } from '#k8s/api';
import type { Mismatch } from '#k8s/admission';
import type { CelValue, Program } from '#cel';
import type { ExpressionInputs, RequestContext } from './request-context.js';
import type { ExpressionPlace } from './roles.js';

export interface PolicyTraceOf<P, B, E> {
  readonly policy: P;
  readonly mismatch?: Mismatch;
  /** The policy matched but cannot run, since its `paramKind` is not served. */
  readonly error?: string;
  /** Empty unless the policy matched and can run. */
  readonly bindings: readonly BindingTraceOf<B, E>[];
}

export interface BindingTraceOf<B, E> {
  readonly binding: B;
  readonly mismatch?: Mismatch;
  /** The binding matched, but its params cannot be found. */
  readonly error?: string;
  /** One for each param object, so none if no param object was found. */
  readonly evaluations: readonly E[];
}

/** One run of a policy: for one request, one binding and one param object. */
export interface PolicyRun {
  readonly context: RequestContext;
  readonly policy: AnyPolicyManifest;
  readonly binding: AnyBindingManifest;
  readonly params: JsonObject | null;
  readonly observe: Observe | undefined;
}

/** What a run came to. Each target adds the results of its own expressions. */
export interface PolicyEvaluation {
  readonly inputs: ExpressionInputs;
  /** By index. Like every list of results, it is shorter than the manifest's where the server would have stopped. */
  conditions: readonly ExpressionResult[];
  /** An error of the whole run: that of a match condition, or a cost budget that ran out. */
  error?: string;
}

/** What one expression gave: a value, or else an error in CEL's own words. */
export interface ExpressionResult {
  readonly value?: CelValue;
  readonly error?: string;
  readonly cost: number;
  /** The cost of the variables that this expression was the first to use. */
  readonly variablesCost: number;
}

/** An expression that is about to run. */
export interface ObservedExpression extends ExpressionPlace, Pick<PolicyRun, 'policy' | 'binding' | 'params'> {
  readonly program: Program;
}

/** May return a listener, which is called with each node of the expression and its value. Coverage and `explain` do. */
export type Observe = (expression: ObservedExpression) => Parameters<Program['evaluate']>[1];
