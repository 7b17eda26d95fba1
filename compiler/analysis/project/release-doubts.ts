import type { Diagnostic } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { PolicySet } from './policy-set.js';

/** The releases whose own list of built-in roles could not be read. docs/releases.md says how theirs were derived. */
const WITH_DERIVED_ROLES: readonly KubernetesVersion[] = ['1.37'];

/** A warning where a verdict may rest on built-in roles that vapc does not know for sure. */
export function derivedRolesWarnings({ kubernetes, policies }: PolicySet): Diagnostic[] {
  if (!WITH_DERIVED_ROLES.includes(kubernetes)) return [];
  const asking = policies.find(({ manifest }) => /\bauthorizer\b/.test(JSON.stringify(manifest.spec)));
  if (!asking) return [];
  return [
    {
      id: 'derived-roles',
      severity: 'warning',
      message: `${asking.manifest.metadata.name} asks the authorizer, and the built-in roles of Kubernetes ${kubernetes} are derived from the release before, so they may lack a rule`,
      help: "to be sure, give your cluster's roles and bindings with --cluster",
    },
  ];
}
