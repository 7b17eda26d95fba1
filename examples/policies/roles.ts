import { isAdmin, policy } from 'vapc';
import { Role } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { teamNamespaces } from './platform.js';

export default policy({
  name: 'no-wildcard-roles',
  resources: [Role],
  namespaceSelector: teamNamespaces,
  when: { notOnlyCleaningUp, notAnAdmin: ({ authorizer }) => !isAdmin(authorizer) },
  rules: {
    spelledOut: {
      check: ({ object }) => {
        for (const { verbs, resources = [] } of object.rules ?? []) {
          if (verbs.includes('*') || resources.includes('*')) return false;
        }
        return true;
      },
      message: 'list verbs and resources by name, without *',
    },
  },
  exceptions: [
    { rule: 'spelledOut', subject: { group: 'data-migration' }, reason: 'their tool writes *', until: '2099-03-31' },
  ],
});
