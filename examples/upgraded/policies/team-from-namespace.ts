import { mutation } from 'vapc';
import { Deployment, Service, StatefulSet } from 'vapc/k8s';
import { TEAM, teamNamespaces } from '../../policies/platform.js';

/** Fills in the label that team-label asks for. A wrong one stays, and is denied. */
export default mutation({
  name: 'team-from-namespace',
  resources: [Deployment, StatefulSet, Service],
  operations: ['CREATE', 'UPDATE'],
  reinvocationPolicy: 'IfNeeded',
  namespaceSelector: teamNamespaces,
  steps: {
    team: {
      description: 'An object with no team label gets the one of its namespace.',
      edit({ object, namespaceObject }) {
        const team = namespaceObject.metadata.labels?.[TEAM];
        if (team) (object.metadata.labels ??= {})[TEAM] ??= team;
      },
    },
  },
});
