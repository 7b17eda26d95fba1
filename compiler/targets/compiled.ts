import type { BindingManifest, PolicyManifest } from '../k8s/api/manifests.js';
import type { Policy } from '../authoring/policy.js';
import type { Span } from '../base/diagnostics/diagnostic.js';
import type { Shape } from '../k8s/schema/shape.js';
import type { KubernetesVersion } from '../k8s/kubernetes-version.js';

/** A policy's manifests, with the way back from each part of their CEL to the TypeScript. */
export interface CompiledPolicy {
  readonly definition: Policy;
  readonly kubernetes: KubernetesVersion;
  /** A hash of its functions, all that they capture, and its shapes. Present where a cache is in use. */
  readonly fingerprint?: string;
  /** The `policy()` call. */
  readonly source: Span;
  /** These spell out every default that the server would add. */
  readonly manifest: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
  /** Each list runs parallel to the manifest's: `validations`, `matchConditions`, `variables`, `auditAnnotations`. */
  readonly rules: readonly CompiledRule[];
  readonly conditions: readonly CompiledExpression[];
  readonly variables: readonly CompiledExpression[];
  readonly auditAnnotations: readonly CompiledExpression[];
  readonly invariants: readonly CompiledInvariant[];
  /** The shape that lowering assumed for each of `definition.resources`, and for `params`. */
  readonly shapes: { readonly resources: readonly Shape[]; readonly params?: Shape };
}

export interface CompiledExpression {
  /** The author's name for it. */
  readonly name: string;
  readonly cel: string;
  readonly source: Span;
  /** Where sub-expressions came from. `start` and `end` are those of the nodes that parsing `cel` gives. */
  readonly origins: readonly Origin[];
}

export interface Origin {
  readonly start: number;
  readonly end: number;
  readonly source: Span;
  /** The CEL has the opposite value to the TypeScript. */
  readonly isNegated?: boolean;
  /** The CEL is only a piece of the TypeScript, such as a guard, and its value is not that of the TypeScript. */
  readonly isPart?: boolean;
}

export interface CompiledRule extends CompiledExpression {
  /** Absent where the message is fixed text. */
  readonly message?: CompiledExpression;
}

/** `cel` is boolean and uses no `variables`. Each request for which it is true must get `verdict`. */
export interface CompiledInvariant extends CompiledExpression {
  readonly verdict: 'denied' | 'admitted';
  readonly acceptUnknown?: string;
}
