import { policy } from 'vapc';
import { HorizontalPodAutoscaler } from 'vapc/k8s';
import { production } from './platform.js';

export default policy({
  name: 'autoscaler-floor',
  resources: [HorizontalPodAutoscaler],
  // A request for autoscaling/v1 is converted to v2, and judged too.
  matchPolicy: 'Equivalent',
  rules: {
    survivesANode: {
      check: ({ object }) => (object.spec.minReplicas ?? 1) >= 2,
      message: 'set minReplicas to 2 or more',
      onlyNewViolations: true,
    },
  },
  auditAnnotations: {
    'old-version': ({ request: { kind, requestKind } }) =>
      requestKind.version === kind.version ? null : requestKind.version,
  },
  bindings: [{ namespaceSelector: production, matchPolicy: 'Equivalent' }],
});
