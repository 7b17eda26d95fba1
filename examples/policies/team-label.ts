import { policy } from 'vapc';
import { Deployment, Service, StatefulSet } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { TEAM, teamNamespaces } from './platform.js';

/** Costs are charged by this label, so it has to name the team that owns the namespace. */
export default policy({
  name: 'team-label',
  resources: [Deployment, StatefulSet, Service],
  namespaceSelector: teamNamespaces,
  when: { notOnlyCleaningUp },
  rules: {
    sameAsNamespace: {
      check: ({ object, namespaceObject }) =>
        object.metadata.labels?.[TEAM] === namespaceObject.metadata.labels?.[TEAM],
      message: ({ namespaceObject }) =>
        `set the label ${TEAM} to ${namespaceObject.metadata.labels?.[TEAM] ?? 'that of the namespace'}`,
    },
  },
  auditAnnotations: { team: ({ namespaceObject }) => namespaceObject.metadata.labels?.[TEAM] ?? null },
});
