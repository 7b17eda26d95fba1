/** Lint reads both kinds of policy with one set of tools, so here each kind's own fields are optional. */
import type {
  AnyBindingManifest,
  AnyPolicyManifest,
  BindingManifest,
  MutatingPolicyManifest,
  PolicyManifest,
} from '#k8s/api';

export type LintableManifest = AnyPolicyManifest<
  string,
  Partial<PolicyManifest['spec'] & MutatingPolicyManifest['spec']>
>;
export type LintableBinding = AnyBindingManifest<string, Partial<BindingManifest['spec']>>;

export function isMutating(manifest: Pick<LintableManifest, 'kind'>): boolean {
  return manifest.kind.startsWith('Mutating');
}
