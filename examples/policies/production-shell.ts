import { extraOf, inGroup, policy } from 'vapc';
import { PodAttach, PodExec } from 'vapc/k8s';
import { production } from './platform.js';

export default policy({
  name: 'production-shell',
  resources: [PodExec, PodAttach],
  namespaceSelector: production,
  rules: {
    onCallOnly: {
      check: ({ request: { userInfo } }) =>
        inGroup(userInfo, 'on-call') && extraOf(userInfo, 'example.com/amr').includes('mfa'),
      message: ({ request }) =>
        `${request.subResource ?? 'a shell'} in production is for whoever is on call, with a second factor`,
      reason: 'Forbidden',
    },
  },
  auditAnnotations: {
    command: ({ object }) => (object.kind === 'PodExecOptions' ? (object.command ?? []).join(' ') : null),
  },
  exceptions: [
    {
      rule: 'onCallOnly',
      subject: { serviceAccount: 'backup/snapshotter', namePrefix: 'db-' },
      reason: 'it flushes databases before a snapshot, until they get a hook for that',
      until: '2099-12-31',
    },
  ],
});
