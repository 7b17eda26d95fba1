import { can, policy, resource, type Int } from 'vapc';
import { Deployment } from 'vapc/k8s';
import { notOnlyRemovingFinalizers } from 'vapc/rules';

const Limit = resource<{ spec: { most: Int } }>({
  group: 'example.com',
  version: 'v1',
  kind: 'Limit',
  plural: 'limits',
  scope: 'Cluster',
});

export default policy({
  name: 'replicas',
  resources: [Deployment],
  params: Limit,
  paramObjects: [{ metadata: { name: 'standard' }, spec: { most: 5 } }],
  when: { notOnlyRemovingFinalizers },
  rules: {
    withinLimit: {
      check: ({ object, params, authorizer }) =>
        object.spec.replicas <= params.spec.most ||
        can(authorizer, 'exceed', { group: 'example.com', resource: 'limits' }),
      message: ({ params }) => `at most ${params.spec.most} replicas`,
    },
  },
  bindings: [{ namespaceSelector: { matchLabels: { tier: 'prod' } } }],
  exceptions: [{ rule: 'withinLimit', subject: { name: 'batch' }, reason: 'moving to Jobs', until: '2099-03-31' }],
});
