/** A static policy is one that the API server reads from a file on its own disk. Its name says that it is one. */
import type { Diagnostic } from '#base';
import { isAtLeast, type KubernetesVersion } from './kubernetes-version.js';

export const STATIC_SUFFIX = '.static.k8s.io';

/** The first release that reads such files by default. Before it, the suffix means nothing. */
export const STATIC_POLICIES_SINCE: KubernetesVersion = '1.37';

/** Whether the policy or binding of this name is a static one. */
export function isStaticName(name: string, kubernetes: KubernetesVersion): boolean {
  return name.endsWith(STATIC_SUFFIX) && isAtLeast(kubernetes, STATIC_POLICIES_SINCE);
}

/** Undefined unless a policy is named as a static one, and the release has none. */
export function notYetStaticWarning(name: string, kubernetes: KubernetesVersion): Diagnostic | undefined {
  if (!name.endsWith(STATIC_SUFFIX) || isStaticName(name, kubernetes)) return undefined;
  return {
    id: 'not-static',
    severity: 'warning',
    message: `${name} is named as a static policy, but in Kubernetes ${kubernetes} it is an ordinary one`,
    help: `static policies need the target ${STATIC_POLICIES_SINCE}, whose API refuses this name`,
  };
}
