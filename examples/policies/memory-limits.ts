import { policy, quantity, type Quantity } from 'vapc';
import { DaemonSet, Deployment, StatefulSet, type Container } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { WorkloadLimit } from './kinds.gen.js';
import { standardLimits, teamNamespaces } from './platform.js';

function fits(container: Container, most: Quantity): boolean {
  const limit = container.resources.limits?.['memory'];
  return limit !== undefined && !quantity(limit).isGreaterThan(most);
}

export default policy({
  name: 'memory-limits',
  resources: [Deployment, StatefulSet, DaemonSet],
  namespaceSelector: teamNamespaces,
  params: WorkloadLimit,
  paramObjects: [standardLimits],
  when: { notOnlyCleaningUp },
  rules: {
    capped: {
      check: ({ object, params }) => {
        const { containers, initContainers = [] } = object.spec.template.spec;
        const most = quantity(params.spec.maxMemory);
        return [...containers, ...initContainers].every((c) => fits(c, most));
      },
      message: ({ params }) => `every container needs a memory limit of at most ${params.spec.maxMemory}`,
      // Workloads from before this rule can still be rolled out.
      onlyNewViolations: true,
    },
  },
});
