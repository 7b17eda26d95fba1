/** A target is a kind of admission policy. This is all that the rest of vapc needs to know of one. */
import type { Problem } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest, KubernetesVersion, ValidationAction } from '#k8s/api';
import type { AdmissionResponse, FieldProblem } from '#k8s/admission';
import type { Captures } from '#language/load';
import type { KindShapes } from '#language/check';
import type { AnyDefinition, CompiledPolicy } from './compiled.js';
import type { ExpressionPlace, RoleSpec } from './shared/roles.js';
import type { ExpressionResult, PolicyEvaluation, PolicyRun, PolicyTraceOf } from './shared/trace.js';

/** `P` and `B` are its manifests, and `E` is what one run of a policy comes to. */
export interface PolicyTarget<
  P extends AnyPolicyManifest = AnyPolicyManifest,
  B extends AnyBindingManifest = AnyBindingManifest,
  E extends PolicyEvaluation = PolicyEvaluation,
> {
  readonly policyKind: P['kind'];
  readonly bindingKind: B['kind'];
  /** The plurals under which the API serves the two kinds. */
  readonly resources: { readonly policy: string; readonly binding: string };
  /** The `apiVersion`s in which a release can serve them, newest first. */
  apiVersions(kubernetes: KubernetesVersion): string[];
  /** The directory of `emitted/` for its static policies. A server reads each kind from a directory of its own. */
  readonly staticDirectory: string;
  /** Whether a request can be refused through this binding. */
  canDeny(this: void, binding: B): boolean;
  /** A copy of a binding with other actions. Absent where bindings have none. */
  withActions?(this: void, binding: B, actions: readonly ValidationAction[]): B;

  /** The role of the expressions that do its work: rules, or steps. */
  readonly mainRole: RoleSpec;
  /** Where its manifest holds CEL, and the context that each expression gets. */
  readonly roles: readonly RoleSpec[];

  /** What the API server refuses at creation. These take any JSON, and give every problem. */
  validatePolicy(manifest: unknown, kubernetes: KubernetesVersion): FieldProblem[];
  validateBinding(manifest: unknown, kubernetes?: KubernetesVersion): FieldProblem[];

  /** Compiles a policy's CEL, to be run once for each request, binding and param object. */
  evaluatorOf(policy: P, kubernetes: KubernetesVersion): { evaluate(run: PolicyRun): E };
  /** What an expression gave in a run. Nothing for a variable, or where the run stopped before it. */
  resultOf(evaluation: E, place: ExpressionPlace): ExpressionResult | undefined;
  /** Whether a run changes the response. Those that do not are dropped early, unless the request is traced. */
  hasEffect(evaluation: E): boolean;
  /** The answer that the policies give together. */
  responseOf(traces: readonly PolicyTraceOf<P, B, E>[], uid: string, kubernetes: KubernetesVersion): AdmissionResponse;

  /** Loaded on demand, so that replaying manifests never loads the compiler. */
  loadAuthoring(): Promise<TargetAuthoring>;
}

/** From what an author wrote to manifests. */
export interface TargetAuthoring<D extends AnyDefinition = AnyDefinition> {
  /** The mistakes in a definition. `compile` is called only if there are none. */
  problemsOf(definition: D): Problem[];
  compile(definition: D, options: TargetCompileOptions): Promise<CompiledPolicy>;
}

export interface TargetCompileOptions {
  readonly kubernetes: KubernetesVersion;
  readonly captures: Captures;
  readonly shapes: KindShapes;
}
