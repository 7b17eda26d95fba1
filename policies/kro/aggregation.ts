/** ClusterRoles whose labels add their rules to another role: kro's own, or one that every tenant holds. */
import { isAdmin, policy, type Policy } from 'vapc';
import { ClusterRole, type PolicyRule } from 'vapc/k8s';
import { grants, notOnlyCleaningUp } from 'vapc/rules';
import { controllerRolesFixtures, statusFixtures, userFacingFixtures } from './fixtures/aggregation.js';
import type { KroSettings } from './settings.js';

const USER_FACING_LABELS = ['admin', 'edit', 'view'].map((role) => `rbac.authorization.k8s.io/aggregate-to-${role}`);

const rules = (role: ClusterRole): PolicyRule[] => role.rules ?? [];

/** A selector matches the old object as well as the new, so taking the label off is no way round. */
const labelledForKro = ({ aggregationLabel }: KroSettings) => ({ matchLabels: { [aggregationLabel]: 'true' } });

/** Only admins add to kro's rights, and resource by resource. */
export function controllerRoles(settings: KroSettings): Policy {
  const label = settings.aggregationLabel;
  return policy({
    name: `${settings.prefix}-controller-roles`,
    resources: [ClusterRole],
    objectSelector: labelledForKro(settings),
    when: { notOnlyCleaningUp },
    rules: {
      onlyAdmins: {
        check: ({ authorizer }) => isAdmin(authorizer),
        message: `only admins may write a ClusterRole that has, or had, the label ${label}`,
        reason: 'Forbidden',
      },
      noWildcardGroupOrResource: {
        check: ({ object }) =>
          !rules(object).some(
            ({ apiGroups = [], resources = [] }) =>
              apiGroups.includes('*') || resources.some((name) => name.startsWith('*')),
          ),
        message: `a ClusterRole labelled ${label} may have no * among its API groups or resources`,
      },
    },
    fixtures: controllerRolesFixtures(settings),
  });
}

/** kro reports on what it manages through `status`, so a role that leaves it out is most likely a slip. */
export function controllerRoleStatus(settings: KroSettings): Policy {
  const { prefix, group } = settings;
  const lackingStatus = (role: ClusterRole): string[] =>
    rules(role)
      .filter((rule) => rule.apiGroups?.includes(group))
      .flatMap((rule) => rule.resources ?? [])
      .filter((resource) => !resource.includes('/'))
      .filter((resource) => !rules(role).some((rule) => grants(rule, { group, resource, subresource: 'status' })));
  return policy({
    name: `${prefix}-controller-role-status`,
    resources: [ClusterRole],
    objectSelector: labelledForKro(settings),
    when: { notOnlyCleaningUp },
    rules: {
      grantsStatusToo: {
        check: ({ object }) => lackingStatus(object).length === 0,
        message: `this ClusterRole grants kro a resource of ${group} without its /status`,
      },
    },
    bindings: [{ actions: ['Warn'] }],
    accept: { 'cost-limit:grantsStatusToo': 'the binding only warns, so a role too large to check is still admitted' },
    fixtures: statusFixtures(settings),
  });
}

/** The right to use Graphs is granted on purpose, not as part of `admin`, `edit` or `view`. */
export function userFacingRoles(settings: KroSettings): Policy {
  const { prefix, group } = settings;
  return policy({
    name: `${prefix}-user-facing-roles`,
    resources: [ClusterRole],
    when: {
      aggregatedToUsers: ({ object }) =>
        USER_FACING_LABELS.some((label) => object.metadata.labels?.[label] !== undefined),
      notOnlyCleaningUp,
    },
    rules: {
      noGraphs: {
        check: ({ object }) => !rules(object).some((rule) => grants(rule, { group, resource: 'graphs' })),
        message: `a ClusterRole aggregated to admin, edit or view may not grant graphs of ${group}, by name or by wildcard`,
      },
    },
    fixtures: userFacingFixtures(settings, USER_FACING_LABELS),
  });
}
