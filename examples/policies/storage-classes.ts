import { policy } from 'vapc';
import { ConfigMap, PersistentVolumeClaim } from 'vapc/k8s';
import { teamNamespaces } from './platform.js';

/** A team can narrow its own choice of storage, with a ConfigMap named `storage-policy` in its namespace. */
export default policy({
  name: 'storage-classes',
  resources: [PersistentVolumeClaim],
  operations: ['CREATE'],
  params: ConfigMap,
  when: { listsClasses: ({ params }) => params.data?.['classes'] !== undefined },
  rules: {
    listed: {
      check: ({ object, params }) =>
        (params.data?.['classes'] ?? '').split(',').includes(object.spec.storageClassName ?? 'standard'),
      message: ({ params }) => `the ConfigMap ${params.metadata.name} does not list this storage class`,
    },
  },
  bindings: [
    { namespaceSelector: teamNamespaces, paramRef: { name: 'storage-policy', parameterNotFoundAction: 'Allow' } },
  ],
});
