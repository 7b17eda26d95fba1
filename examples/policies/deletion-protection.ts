import { policy } from 'vapc';
import { PersistentVolumeClaim } from 'vapc/k8s';
import { isCleaner } from 'vapc/rules';
import { Database } from './kinds.gen.js';

const PROTECTED = 'example.com/protected';
const CONFIRMATION = 'example.com/confirm-delete';

export default policy({
  name: 'deletion-protection',
  resources: [PersistentVolumeClaim, Database],
  operations: ['DELETE'],
  objectSelector: { matchLabels: { [PROTECTED]: 'true' } },
  // What is marked as protected is protected in every namespace.
  skipDefaults: ['exemptNamespaces'],
  when: { notACleaner: ({ request }) => !isCleaner(request.userInfo) },
  rules: {
    confirmed: {
      check: ({ oldObject: { metadata } }) => metadata.annotations?.[CONFIRMATION] === metadata.name,
      message: ({ oldObject }) => `first annotate it with ${CONFIRMATION}=${oldObject.metadata.name}`,
      reason: 'Forbidden',
    },
  },
});
