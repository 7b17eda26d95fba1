import type { Span } from '#base';
import type {
  AnyBindingManifest,
  AnyPolicyManifest,
  BindingManifest,
  KubernetesVersion,
  MutatingBindingManifest,
  MutatingPolicyManifest,
  PolicyManifest,
} from '#k8s/api';
import type { MutatingPolicy, Policy } from '#authoring';
import type { KindShapes } from '#language/check';
import type { WrittenExpression } from '#language';
import type { ExpressionRole } from './shared/roles.js';

/** What `policy()` or `mutation()` returns. */
export type AnyDefinition = Policy | MutatingPolicy;

/** A policy's manifests, with the way back from each part of their CEL to the TypeScript. */
export interface CompiledPolicy<
  D extends AnyDefinition = AnyDefinition,
  P extends AnyPolicyManifest = AnyPolicyManifest,
  B extends AnyBindingManifest = AnyBindingManifest,
> {
  readonly definition: D;
  readonly kubernetes: KubernetesVersion;
  /** A hash of its functions, all that they capture, and its shapes. Present where a cache is in use. */
  readonly fingerprint?: string;
  /** The `policy()` or `mutation()` call. */
  readonly source: Span;
  /** The manifests spell out every default that the server would add. */
  readonly manifest: P;
  readonly bindings: readonly B[];
  /** All its CEL, in the order that the server runs it, and then the invariants. */
  readonly expressions: readonly CompiledExpression[];
  /** The shape that lowering assumed for each of `definition.resources`, and for `params`. */
  readonly shapes: KindShapes;
  /**
   * Set if rules with `actions` of their own make the definition into several policies. This one is among them, and is the
   * first unless it comes from `partsOf`. Its `definition` is the whole one, with the name that the author gave it.
   */
  readonly parts?: readonly Pick<CompiledPolicy<D, P, B>, 'manifest' | 'bindings' | 'expressions'>[];
  /** Set if some exceptions are for certain environments: what is emitted there. Use it through `withExceptionsOf`. */
  readonly variants?: readonly (Pick<CompiledPolicy<D, P, B>, 'manifest' | 'bindings' | 'expressions' | 'parts'> & {
    readonly environments: readonly string[];
  })[];
}

export type CompiledValidation = CompiledPolicy<Policy, PolicyManifest, BindingManifest>;
export type CompiledMutation = CompiledPolicy<MutatingPolicy, MutatingPolicyManifest, MutatingBindingManifest>;

export function isCompiledValidation(policy: CompiledPolicy): policy is CompiledValidation {
  return policy.manifest.kind === 'ValidatingAdmissionPolicy';
}

export function isCompiledMutation(policy: CompiledPolicy): policy is CompiledMutation {
  return policy.manifest.kind === 'MutatingAdmissionPolicy';
}

/** An invariant is compiled for the solver, and is in no manifest. */
export type CompiledRole = ExpressionRole | 'invariant';

export interface CompiledExpression extends WrittenExpression {
  readonly role: CompiledRole;
  /** Its position in the manifest's list. A message has the name and index of its rule; a fixed text has no entry. */
  readonly index: number;
}

/** `cel` is boolean and uses no `variables`. Each request for which it is true must get `verdict`. */
export interface CompiledInvariant extends CompiledExpression {
  readonly verdict: 'denied' | 'admitted';
  readonly acceptUnknown?: string;
}

export function expressionsOf({ expressions }: CompiledPolicy, role: CompiledRole): CompiledExpression[] {
  return expressions.filter((expression) => expression.role === role);
}

export function expressionAt(
  policy: CompiledPolicy | undefined,
  { role, index }: Pick<CompiledExpression, 'role' | 'index'>,
): CompiledExpression | undefined {
  return policy?.expressions.find((expression) => expression.role === role && expression.index === index);
}

export function rulesOf(policy: CompiledPolicy): CompiledExpression[] {
  return expressionsOf(policy, 'rule');
}

export function stepsOf(policy: CompiledPolicy): CompiledExpression[] {
  return expressionsOf(policy, 'step');
}

export function invariantsOf(policy: CompiledPolicy): CompiledInvariant[] {
  if (!isCompiledValidation(policy)) return [];
  return expressionsOf(policy, 'invariant').map((expression) => {
    const written = policy.definition.invariants![expression.name]!;
    return {
      ...expression,
      verdict: 'denies' in written ? 'denied' : 'admitted',
      acceptUnknown: written.acceptUnknown,
    };
  });
}
