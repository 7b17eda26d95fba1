import { isServiceAccount, policy } from 'vapc';
import { production } from './platform.js';

/** Production is meant to change through Git. What people change by hand is recorded in the audit log. */
export default policy({
  name: 'manual-changes',
  resources: [
    { apiGroups: ['apps'], resources: ['deployments', 'deployments/scale', 'statefulsets', 'statefulsets/scale'] },
  ],
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  namespaceSelector: production,
  rules: {
    throughGit: {
      check: ({ request }) => isServiceAccount(request.userInfo),
      message: ({ request }) => `${request.operation} of ${request.resource.resource} by hand`,
    },
  },
  auditAnnotations: {
    who: ({ request: { userInfo } }) => userInfo.uid ?? userInfo.username,
    what: ({ request: { requestResource, requestSubResource, name } }) =>
      `${requestResource.resource}/${name ?? '*'}${requestSubResource ? `/${requestSubResource}` : ''}`,
    'dry-run': ({ request }) => (request.dryRun ? 'true' : null),
    tool: ({ request }) => {
      const manager = request.options?.['fieldManager'];
      return typeof manager === 'string' ? manager : null;
    },
  },
  bindings: [{ actions: ['Audit'] }],
});
