import { anonymous, systemGroups, type JsonMap } from 'vapc';
import { ADMIN, allow, binding, cleanupFixtures, SUBJECTS, HOME } from '../support/fixtures.js';
import type { IdentitiesSettings } from './settings.js';

const view = { name: 'view' };
const group = (name: string): JsonMap => ({ kind: 'Group', name });

export function unauthenticatedFixtures({ publicBindings }: IdentitiesSettings): JsonMap[] {
  const everyone = group(systemGroups.unauthenticated);
  const object = binding({ namespace: HOME }, view, { kind: 'User', name: anonymous.username });
  const outcome = { deny: 'noUnauthenticatedSubject' };
  const exceptions = publicBindings.flatMap(({ name, namespace }) => {
    const roleRef = { name, kind: namespace === undefined ? 'ClusterRole' : 'Role' };
    const bound = (metadata: JsonMap, to: JsonMap) => ({
      object: binding({ name, namespace, ...metadata }, { ...roleRef, ...to }, everyone),
    });
    const label = namespace === undefined ? name : `${namespace}/${name}`;
    return [
      { name: `${label} itself`, ...bound({}, {}), ...allow },
      { name: `${label} with another role`, ...bound({}, view), ...outcome },
      { name: `${label} under another name`, ...bound({ name: 'example' }, {}), ...outcome },
      { name: `${label} in another namespace`, ...bound({ namespace: HOME }, {}), ...outcome },
    ];
  });
  return [
    { name: 'a named user', object: binding({}, view), ...allow },
    { name: 'an admin binds the anonymous user', as: ADMIN, object, ...outcome },
    ...exceptions,
    ...cleanupFixtures({ object, outcome, ...SUBJECTS }),
  ];
}

export function broadGroupsFixtures({ broadGroups }: IdentitiesSettings): JsonMap[] {
  const object = binding({ namespace: HOME }, view, group(broadGroups[0]));
  const outcome = { deny: 'onlyAdminsBindBroadGroups', reason: 'Forbidden' };
  return [
    { name: 'a narrow group', object: binding({}, view, group('example.com:developers')), ...allow },
    { name: 'an admin binds a broad group', as: ADMIN, object, ...allow },
    ...broadGroups.map((name) => ({
      name: `someone binds ${name}`,
      object: binding({}, view, group(name)),
      ...outcome,
    })),
    ...cleanupFixtures({ object, outcome, ...SUBJECTS }),
  ];
}
