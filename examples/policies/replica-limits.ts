import { policy } from 'vapc';
import { Deployment, DeploymentScale } from 'vapc/k8s';
import { WorkloadLimit } from './kinds.gen.js';
import { development, production, smallLimits, standardLimits } from './platform.js';

export default policy({
  name: 'replica-limits',
  // `kubectl scale` and the autoscaler write to the subresource, and not to the Deployment.
  resources: [Deployment, DeploymentScale],
  params: WorkloadLimit,
  paramObjects: [standardLimits, smallLimits],
  rules: {
    withinLimit: {
      check: ({ object, params }) => (object.spec.replicas ?? 0) <= params.spec.maxReplicas,
      message: ({ object, params }) =>
        `${object.spec.replicas ?? 0} replicas are more than the ${params.spec.maxReplicas} of ${params.metadata.name}`,
      onlyNewViolations: true,
    },
  },
  bindings: [
    { name: 'replica-limits-production', namespaceSelector: production, paramRef: { name: 'standard' } },
    {
      name: 'replica-limits-development',
      actions: ['Warn'],
      namespaceSelector: development,
      paramRef: { selector: development },
      labels: { 'example.com/stage': 'advice' },
      annotations: { 'example.com/docs': 'https://wiki.example.com/platform/replicas' },
    },
  ],
  exceptions: [
    {
      rule: 'withinLimit',
      subject: { namespace: 'shop', name: 'checkout' },
      reason: 'the seasonal sale',
      until: '2099-01-15',
    },
  ],
});
