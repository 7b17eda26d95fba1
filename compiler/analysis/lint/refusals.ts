/** What the API server would refuse to create. These findings cannot be accepted. */
import { valueAt, type Diagnostic, type Json } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import { locateProblem } from '#k8s/admission';
import { inServedVersion, TARGETS } from '#targets';
import type { Loaded, PolicySet } from '#analysis/project';
import type { OwnedDiagnostic } from './finding.js';
import { isMutating } from './manifests.js';

type ManifestRole = 'policy' | 'binding';

const BETA = 'admissionregistration.k8s.io/v1beta1';
const BETA_REMOVED_IN: KubernetesVersion = '1.34';

/** `isAnalysable` is true if nothing but its CEL or its version is wrong, so that the rest can still be linted. */
export function refusalsOf(
  role: ManifestRole,
  loaded: Loaded<unknown>,
  { kubernetes, isReleaseNamed = false }: PolicySet,
): { refusals: OwnedDiagnostic[]; isAnalysable: boolean } {
  const kind = textAt(loaded, 'kind');
  const target = TARGETS.find(({ policyKind, bindingKind }) => kind === policyKind || kind === bindingKind)!;
  const manifest = isReleaseNamed ? loaded.manifest : inServedVersion(loaded.manifest, kubernetes);
  const problems =
    role === 'policy' ? target.validatePolicy(manifest, kubernetes) : target.validateBinding(manifest, kubernetes);
  const subject = `${role} ${textAt(loaded, 'metadata', 'name')}`.trim();
  const policy = policyNameOf(role, loaded);
  const refusals = problems.map((problem): OwnedDiagnostic => ({
    help: `correct this, or the API server will refuse the ${role}`,
    ...locateProblem(problem, { id: `bad-${role}`, subject, span: loaded.span.bind(loaded) }),
    severity: 'error',
    policy,
  }));
  if (textAt(loaded, 'apiVersion') === BETA && !isMutating({ kind }))
    refusals.push({ ...betaVersion(loaded, kubernetes), policy });
  return { refusals, isAnalysable: problems.every(({ cel }) => cel !== undefined) };
}

/** The name of a policy, or of the policy that a binding names. The manifest need not be valid. */
export function policyNameOf(role: ManifestRole, loaded: Loaded<unknown>): string {
  return role === 'policy' ? textAt(loaded, 'metadata', 'name') : textAt(loaded, 'spec', 'policyName');
}

function betaVersion(loaded: Loaded<unknown>, kubernetes: KubernetesVersion): Diagnostic {
  const isRemoved = isAtLeast(kubernetes, BETA_REMOVED_IN);
  return {
    id: 'unserved-version',
    severity: isRemoved ? 'error' : 'warning',
    message: isRemoved
      ? `Kubernetes ${kubernetes} does not serve validating policies or their bindings as v1beta1`
      : `Kubernetes ${kubernetes} serves v1beta1 only if that is switched on, and ${BETA_REMOVED_IN} not at all`,
    span: loaded.span(['apiVersion']),
    help: 'write `admissionregistration.k8s.io/v1`, which has the same fields',
  };
}

function textAt({ manifest }: Loaded<unknown>, ...path: string[]): string {
  const value = valueAt(manifest as Json, path);
  return typeof value === 'string' ? value : '';
}
