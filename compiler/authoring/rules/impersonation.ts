/** Impersonation happens before admission, so it is limited where it is granted: in RBAC. */
import { isUser, serviceAccount, serviceAccountOf, systemGroups } from '../identities.js';
import { isAdmin, type UserInfo } from '../vapc.js';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, type PolicyRule } from '../k8s.js';
import { notOnlyRemovingFinalizers } from './lifecycle.js';
import { covers, grants } from './rbac.js';
import type { Guard } from './scope.js';

export interface ImpersonationOptions {
  /** The users and service accounts that nobody may be allowed to impersonate. */
  readonly users: readonly UserInfo[];
  /** `system:masters` unless given. */
  readonly groups?: readonly string[];
}

/** The built-in ClusterRoles that can impersonate every service account within their reach. */
const IMPERSONATING_ROLES = ['cluster-admin', 'admin', 'edit'];
const AGGREGATOR = serviceAccount('kube-system/clusterrole-aggregation-controller');

const notTheAggregator = ({ request }: { readonly request: { readonly userInfo: UserInfo } }): boolean =>
  !isUser(request.userInfo, AGGREGATOR);

const impersonationRules = (role: Role | ClusterRole): PolicyRule[] =>
  (role.rules ?? []).filter((rule) =>
    grants(rule, { verb: 'impersonate', resource: ['users', 'groups', 'serviceaccounts'] }),
  );

/** Two guards, one on roles and one on bindings, that keep all but admins from handing out broad impersonation. */
export function impersonationLimits({ users, groups = [systemGroups.masters] }: ImpersonationOptions): {
  roles: Guard<Role | ClusterRole>;
  bindings: Guard<RoleBinding | ClusterRoleBinding>;
} {
  const usernames = users.map((user) => user.username);
  const accounts = users.flatMap((user) => serviceAccountOf(user) ?? []);
  const namespaces = [...new Set(accounts.map((account) => account.namespace))];

  const isProtectedAccount = (name: string, role: Role | ClusterRole): boolean =>
    role.kind === 'ClusterRole'
      ? accounts.map((account) => account.name).includes(name)
      : usernames.includes(`system:serviceaccount:${role.metadata.namespace}:${name}`);
  const namesProtectedIdentity = (rule: PolicyRule, role: Role | ClusterRole): boolean => {
    const names = rule.resourceNames;
    if (names === undefined) return false;
    return (
      (covers(rule.resources, ['users']) && names.some((name) => usernames.includes(name))) ||
      (covers(rule.resources, ['groups']) && names.some((name) => groups.includes(name))) ||
      (covers(rule.resources, ['serviceaccounts']) && names.some((name) => isProtectedAccount(name, role)))
    );
  };
  const reachesProtectedAccounts = (binding: RoleBinding | ClusterRoleBinding): boolean =>
    binding.kind === 'ClusterRoleBinding' || namespaces.includes(binding.metadata.namespace);

  return {
    roles: {
      resources: [Role, ClusterRole],
      when: { notTheAggregator, notOnlyRemovingFinalizers },
      rules: {
        namesWhomItImpersonates: {
          check: ({ object, authorizer }) =>
            impersonationRules(object).every((rule) => (rule.resourceNames ?? []).length > 0) || isAdmin(authorizer),
          message: 'a rule that grants impersonation must list whom in resourceNames',
          reason: 'Forbidden',
        },
        sparesProtectedIdentities: {
          check: ({ object, authorizer }) =>
            !impersonationRules(object).some((rule) => namesProtectedIdentity(rule, object)) || isAdmin(authorizer),
          message: `only admins may grant impersonation of ${[...usernames, ...groups].join(', ')}`,
          reason: 'Forbidden',
        },
        serviceAccountsOnlyByRole: {
          check: ({ object, authorizer }) =>
            object.kind === 'Role' ||
            !impersonationRules(object).some((rule) => covers(rule.resources, ['serviceaccounts'])) ||
            isAdmin(authorizer),
          message: 'impersonation of service accounts is granted by a Role in their namespace, never by a ClusterRole',
          reason: 'Forbidden',
        },
      },
    },
    bindings: {
      resources: [RoleBinding, ClusterRoleBinding],
      when: { notTheAggregator, notOnlyRemovingFinalizers },
      rules: {
        bindsNoImpersonatingRole: {
          check: ({ object, authorizer }) => {
            const { kind, name } = object.roleRef;
            const impersonates = kind === 'ClusterRole' && IMPERSONATING_ROLES.includes(name);
            return !(impersonates && reachesProtectedAccounts(object)) || isAdmin(authorizer);
          },
          message: ({ object }) =>
            `the ClusterRole ${object.roleRef.name} can impersonate protected service accounts: only admins may bind it here`,
          reason: 'Forbidden',
        },
      },
    },
  };
}
