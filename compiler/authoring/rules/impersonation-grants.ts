/** Which RBAC rules, and which built-in roles, let their holder act as someone else. */
import { KUBERNETES_VERSIONS } from '#k8s/api';
import { builtinRbac, RbacAuthorizer } from '#k8s/admission';
import type { PolicyRule } from '../k8s.js';
import { covers, grants } from './rbac.js';

/** Whether a rule grants impersonation: by the verb `impersonate`, or constrained. */
export function grantsImpersonation(rule: PolicyRule): boolean {
  return (
    grants(rule, { verb: 'impersonate', resource: ['users', 'groups', 'serviceaccounts'] }) ||
    grantsConstrainedImpersonation(rule)
  );
}

/**
 * Constrained impersonation is on by default from Kubernetes 1.36, with verbs such as `impersonate:user-info`. It counts
 * on every release, because a role that is written today is still there after an upgrade.
 * `impersonate:associated-node` does not count: it reaches only the node that the caller runs on.
 */
export function grantsConstrainedImpersonation(rule: PolicyRule): boolean {
  return (
    covers(rule.apiGroups, ['authentication.k8s.io']) &&
    covers(rule.resources, ['users', 'groups', 'serviceaccounts', 'nodes']) &&
    rule.verbs.some(
      (verb) => verb === '*' || (verb.startsWith('impersonate:') && verb !== 'impersonate:associated-node'),
    )
  );
}

/** The ClusterRoles of any known release that grant impersonation, by their own rules or by aggregation. */
export function builtinImpersonatingRoles(): string[] {
  const names = KUBERNETES_VERSIONS.flatMap((release) => {
    const objects = builtinRbac(release);
    const authorizer = new RbacAuthorizer(objects);
    return objects
      .filter(({ kind }) => kind === 'ClusterRole')
      .filter((role) => (authorizer.rulesOf(role) as readonly PolicyRule[]).some(grantsImpersonation))
      .map(({ metadata }) => metadata.name);
  });
  return [...new Set(names)].sort();
}
