import type { Diagnostic, Span } from '../../base/diagnostics/diagnostic.js';

/** The findings that an author can accept. What the server would refuse is not among them. */
export const ACCEPTABLE = [
  'unknown-field',
  'unguarded-field',
  'null-object',
  'cost-limit',
  'lockout-kube-system',
  'lockout-nodes',
  'lockout-leases',
  'lockout-params',
  'lockout-finalizers',
  'lockout-namespace-deletion',
  'bypass-init-containers',
  'bypass-ephemeral-containers',
  'bypass-scale',
  'bypass-update',
  'crd-crashes-type-check',
  'cel-in-message',
  'has-in-branch',
  'no-binding',
  'no-policy',
  'unknown-resource',
  'never-matches',
] as const;

export interface LintFinding extends Diagnostic {
  readonly id: (typeof ACCEPTABLE)[number];
  readonly span: Span;
  readonly help: string;
  /** The index of the validation that it concerns, if it concerns one. */
  readonly rule?: number | undefined;
}
