import type { Diagnostic, Span } from '#base';

/** The findings that an author can accept. What the server would refuse is not among them. */
export const ACCEPTABLE = [
  'unknown-field',
  'not-in-release',
  'unguarded-field',
  'null-object',
  'type-error',
  'type-check',
  'constant-comparison',
  'long-cel',
  'cost-limit',
  'lockout-kube-system',
  'lockout-nodes',
  'lockout-leases',
  'lockout-params',
  'lockout-finalizers',
  'lockout-orphaning',
  'lockout-namespace-deletion',
  'lockout-debug',
  'bypass-init-containers',
  'bypass-ephemeral-containers',
  'bypass-scale',
  'bypass-update',
  'bypass-cleanup',
  'bypass-delete-collection',
  'crd-crashes-type-check',
  'cel-in-message',
  'has-in-branch',
  'no-binding',
  'no-policy',
  'unknown-resource',
  'never-matches',
  'patch-field',
  'patch-type-name',
  'patch-atomic',
  'patch-literal',
  'patch-crash',
  'patch-operation',
  'patch-missing-path',
  'patch-no-removal',
  'patch-union',
  'patch-repeated-key',
  'patch-unsupported',
  'mutation-defaults',
  'mutation-too-early',
  'mutation-repeats',
  'mutation-condition',
  'mutation-variable',
  'mutation-order',
  'mutation-immutable',
  'mutation-gate',
  'mutation-partial',
  'mutation-normal-form',
  'patch-reorders',
] as const;

export interface LintFinding extends Diagnostic {
  readonly id: (typeof ACCEPTABLE)[number];
  readonly span: Span;
  readonly help: string;
  /** The index of the validation that it concerns, if it concerns one. */
  readonly rule?: number | undefined;
  /** Findings with one id and one cause are the same fault, in whichever policy. The default is the message. */
  readonly cause?: string;
}

/** A diagnostic of one policy or binding, before it is grouped with those of others. */
export interface OwnedDiagnostic extends Diagnostic {
  /** The policy's name. */
  readonly policy: string;
  readonly cause?: string;
}
