/** Impersonation happens before admission, so it is limited where it is granted: in RBAC. */
import { isUser, nodeNameOf, serviceAccount, serviceAccountOf, systemGroups } from '../identities.js';
import { isAdmin, type UserInfo } from '../vapc.js';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, type PolicyRule } from '../k8s.js';
import { equal } from '../wrappers/equal.js';
import {
  builtinImpersonatingRoles,
  grantsConstrainedImpersonation,
  grantsImpersonation,
} from './impersonation-grants.js';
import { notOnlyCleaningUp } from './lifecycle.js';
import { covers } from './rbac.js';
import type { Guard } from './scope.js';

export interface ImpersonationOptions {
  /** The users, service accounts and nodes that nobody may be allowed to impersonate. */
  readonly users: readonly UserInfo[];
  /** `system:masters` unless given. */
  readonly groups?: readonly string[];
}

const NAMESPACE_GROUP_PREFIX = `${systemGroups.serviceAccounts}:`;
const AGGREGATOR = serviceAccount('kube-system/clusterrole-aggregation-controller');

const notTheAggregator = ({ request }: { readonly request: { readonly userInfo: UserInfo } }): boolean =>
  !isUser(request.userInfo, AGGREGATOR);

const impersonationRules = (role: Role | ClusterRole): PolicyRule[] => (role.rules ?? []).filter(grantsImpersonation);

/** RBAC has no wildcard for names. But to take on four groups or more, constrained impersonation asks for the name `*`. */
function namesWhom(rule: PolicyRule): boolean {
  const names = rule.resourceNames ?? [];
  const isEveryGroup =
    names.includes('*') && covers(rule.resources, ['groups']) && grantsConstrainedImpersonation(rule);
  return names.length > 0 && !isEveryGroup;
}

/** The exempt aggregation controller fills such a role with the rules of any role that it selects, `cluster-admin` too. */
const setsAggregation = (role: Role | ClusterRole, oldRole: Role | ClusterRole | null): boolean =>
  role.kind === 'ClusterRole' &&
  role.aggregationRule !== undefined &&
  !(oldRole?.kind === 'ClusterRole' && equal(role.aggregationRule, oldRole.aggregationRule));

/** Two guards, one on roles and one on bindings, that keep all but admins from handing out broad impersonation. */
export function impersonationLimits({ users, groups = [systemGroups.masters] }: ImpersonationOptions): {
  roles: Guard<Role | ClusterRole>;
  bindings: Guard<RoleBinding | ClusterRoleBinding>;
} {
  const usernames = users.map((user) => user.username);
  const accounts = users.flatMap((user) => serviceAccountOf(user) ?? []);
  const nodes = users.flatMap((user) => nodeNameOf(user) ?? []);
  // Whoever impersonates a node or a service account gets its groups too, with no check of those.
  const everyNode = groups.includes(systemGroups.nodes);
  const everyAccount = groups.includes(systemGroups.serviceAccounts);
  const wholeNamespaces = groups
    .filter((group) => group.startsWith(NAMESPACE_GROUP_PREFIX))
    .map((group) => group.slice(NAMESPACE_GROUP_PREFIX.length));
  const namespaces = [...new Set([...accounts.map((account) => account.namespace), ...wholeNamespaces])];
  const impersonatingRoles = builtinImpersonatingRoles();

  const isProtectedNode = (name: string): boolean => everyNode || nodes.includes(name);
  const isProtectedAccount = (name: string, role: Role | ClusterRole): boolean =>
    everyAccount ||
    (role.kind === 'ClusterRole'
      ? wholeNamespaces.length > 0 || accounts.map((account) => account.name).includes(name)
      : wholeNamespaces.includes(role.metadata.namespace) ||
        usernames.includes(`system:serviceaccount:${role.metadata.namespace}:${name}`));
  const namesProtectedIdentity = (rule: PolicyRule, role: Role | ClusterRole): boolean => {
    const names = rule.resourceNames;
    if (names === undefined) return false;
    return (
      (covers(rule.resources, ['users']) && names.some((name) => usernames.includes(name))) ||
      (covers(rule.resources, ['groups']) && names.some((name) => groups.includes(name))) ||
      (covers(rule.resources, ['serviceaccounts']) && names.some((name) => isProtectedAccount(name, role))) ||
      ((everyNode || nodes.length > 0) && covers(rule.resources, ['nodes']) && names.some(isProtectedNode))
    );
  };
  const reachesProtectedAccounts = (binding: RoleBinding | ClusterRoleBinding): boolean =>
    everyAccount || binding.kind === 'ClusterRoleBinding' || namespaces.includes(binding.metadata.namespace);

  return {
    roles: {
      resources: [Role, ClusterRole],
      when: { notTheAggregator, notOnlyCleaningUp },
      rules: {
        namesWhomItImpersonates: {
          check: ({ object, oldObject, authorizer }) =>
            (impersonationRules(object).every(namesWhom) && !setsAggregation(object, oldObject)) || isAdmin(authorizer),
          message: ({ object }) =>
            impersonationRules(object).every(namesWhom)
              ? 'only admins may set an aggregationRule, since it can collect rules that grant impersonation'
              : 'a rule that grants impersonation must list whom in resourceNames',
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
      when: { notTheAggregator, notOnlyCleaningUp },
      rules: {
        bindsNoImpersonatingRole: {
          check: ({ object, authorizer }) => {
            const { kind, name } = object.roleRef;
            const impersonates = kind === 'ClusterRole' && impersonatingRoles.includes(name);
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
