import { only, policy, type Policy } from 'vapc';
import { ClusterRole, type PolicyRule } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { builtInRolesFixtures } from './fixtures/roles.js';
import { GATES, type IchorSettings } from './settings.js';

const GATED_SUBRESOURCES = Object.values(GATES).map((gate) => `talosclusters/${gate}`);

const hasWildcard = ({ verbs, apiGroups = [], resources = [], nonResourceURLs = [] }: PolicyRule): boolean =>
  [...verbs, ...apiGroups, ...resources, ...nonResourceURLs].some((entry) => entry.includes('*'));

/** Ichor's ClusterRoles stay narrow enough for the gates on fields to mean something. */
export function builtInRoles(settings: IchorSettings): Policy {
  const { prefix, group, roles } = settings;
  const opensGate = ({ apiGroups = [], resources = [] }: PolicyRule): boolean =>
    apiGroups.includes(group) && resources.some((name) => GATED_SUBRESOURCES.includes(name));
  return policy({
    name: `${prefix}-built-in-roles`,
    resources: [only(ClusterRole, { names: [roles.viewer, roles.operator, roles.admin] })],
    when: { notOnlyCleaningUp },
    rules: {
      noWildcard: {
        check: ({ object }) => !(object.rules ?? []).some(hasWildcard),
        message: "Ichor's built-in ClusterRoles may hold no wildcard",
      },
      noEscalate: {
        check: ({ object }) => !(object.rules ?? []).some((rule) => rule.verbs.includes('escalate')),
        message: "Ichor's built-in ClusterRoles may not hold the verb escalate",
      },
      gatesOnlyForAdmin: {
        check: ({ object }) => object.metadata.name === roles.admin || !(object.rules ?? []).some(opensGate),
        message: `of Ichor's built-in ClusterRoles only ${roles.admin} may hold ${GATED_SUBRESOURCES.join(', ')}`,
      },
    },
    fixtures: builtInRolesFixtures(settings, GATED_SUBRESOURCES),
  });
}
