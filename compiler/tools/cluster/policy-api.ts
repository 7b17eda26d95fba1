/** Where a server serves each kind of policy. Before 1.36, mutating policies are served only if they are switched on. */
import { NEWEST_KUBERNETES, OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import { splitApiVersion } from '#k8s/admission';
import { MUTATION_SINCE, mutationFlagsOf, type PolicyTarget } from '#targets';
import { listOf, textOf } from './connection/fields.js';
import { resourcePath, type Connection } from './connection/index.js';

/** The newest `apiVersion` in which the server serves the target's kinds, if it serves them at all. */
export async function servedApiVersionOf(connection: Connection, target: PolicyTarget): Promise<string | undefined> {
  const [everywhere] = target.apiVersions(OLDEST_KUBERNETES);
  if (everywhere !== undefined) return everywhere;
  for (const apiVersion of target.apiVersions(NEWEST_KUBERNETES)) {
    const resources = listOf(await connection.get(`/apis/${apiVersion}`), 'resources');
    if (resources.some((resource) => textOf(resource, 'name') === target.resources.policy)) return apiVersion;
  }
  return undefined;
}

/** The path of the target's policies or bindings, or of one of them. */
export function policyPathOf(target: PolicyTarget, apiVersion: string, kind: string, name?: string): string {
  const plural = kind === target.policyKind ? target.resources.policy : target.resources.binding;
  return resourcePath({ ...splitApiVersion(apiVersion), plural }, { name });
}

/** What it takes for a server of this release to run mutations. */
export function mutationHelpFor(kubernetes: KubernetesVersion): string {
  const flags = mutationFlagsOf(kubernetes);
  return flags.length > 0
    ? `start its kube-apiserver with ${flags.join(' ')}`
    : `they exist from Kubernetes ${MUTATION_SINCE} on, and must not be switched off`;
}
