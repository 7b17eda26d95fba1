import { anonymous, isAdmin, policy, systemGroups, type Policy } from 'vapc';
import { ClusterRoleBinding, RoleBinding } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { broadGroupsFixtures, unauthenticatedFixtures } from './fixtures.js';
import type { PublicBinding, IdentitiesSettings } from './settings.js';

const UNAUTHENTICATED = [anonymous.username, systemGroups.unauthenticated];

type Binding = RoleBinding | ClusterRoleBinding;

const fullName = ({ metadata }: Binding): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/** The name alone is not enough: anyone could give it to a binding of `cluster-admin`. */
const is = (binding: Binding, { name, namespace = '' }: PublicBinding): boolean =>
  fullName(binding) === `${namespace}/${name}` &&
  binding.roleRef.name === name &&
  (namespace === '' || binding.roleRef.kind === 'Role');

/** Nobody, not even an admin, gives rights to those who have not logged in. */
export function unauthenticatedSubjects(settings: IdentitiesSettings): Policy {
  return policy({
    name: `${settings.prefix}-no-anonymous-bindings`,
    resources: [RoleBinding, ClusterRoleBinding],
    when: { notOnlyCleaningUp },
    rules: {
      noUnauthenticatedSubject: {
        check: ({ object }) =>
          !(object.subjects ?? []).some((subject) => UNAUTHENTICATED.includes(subject.name)) ||
          settings.publicBindings.some((known) => is(object, known)),
        message: `a binding may not name ${UNAUTHENTICATED.join(' or ')}`,
      },
    },
    fixtures: unauthenticatedFixtures(settings),
  });
}

/** Only admins give rights to a group that nearly everyone is in. */
export function broadGroups(settings: IdentitiesSettings): Policy {
  const groups = settings.broadGroups;
  return policy({
    name: `${settings.prefix}-broad-groups`,
    resources: [RoleBinding, ClusterRoleBinding],
    when: { notOnlyCleaningUp },
    rules: {
      onlyAdminsBindBroadGroups: {
        check: ({ object, authorizer }) =>
          !(object.subjects ?? []).some((subject) => subject.kind === 'Group' && groups.includes(subject.name)) ||
          isAdmin(authorizer),
        message: `only admins may bind a role to ${groups.join(', ')}`,
        reason: 'Forbidden',
      },
    },
    fixtures: broadGroupsFixtures(settings),
  });
}
