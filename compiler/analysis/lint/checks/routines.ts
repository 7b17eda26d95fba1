import type { UserInfo } from '../../../k8s/api/context.js';
import { node, serviceAccount, user } from '../../../authoring/identities.js';
import type { LintFinding } from '../finding.js';

/** Requests that a working cluster makes all the time. */
export interface Routine {
  readonly id: LintFinding['id'];
  readonly who: UserInfo;
  readonly namespace?: string;
  /** Each is `group/resource`, perhaps with a subresource. */
  readonly resources: readonly string[];
  readonly harm: string;
  readonly help: string;
}

const NODE = node('node-1');
const LEASES = ['coordination.k8s.io/leases'];

export const ROUTINES: readonly Routine[] = [
  {
    id: 'lockout-kube-system',
    who: serviceAccount('kube-system', 'replicaset-controller'),
    namespace: 'kube-system',
    resources: [
      ...['/pods', 'apps/deployments', 'apps/daemonsets', 'apps/replicasets', 'apps/statefulsets', 'batch/jobs'],
      ...['/configmaps', '/secrets', '/serviceaccounts', '/services', '/endpoints', 'discovery.k8s.io/endpointslices'],
    ],
    harm: 'in kube-system, where DNS and networking run',
    help: 'leave it out with a `namespaceSelector`: `kubernetes.io/metadata.name` NotIn [kube-system]',
  },
  {
    id: 'lockout-nodes',
    who: NODE,
    resources: ['/nodes', '/nodes/status'],
    harm: 'by a kubelet, so that its node cannot join or report',
    help: 'exempt the group `system:nodes` in a match condition, or exclude nodes',
  },
  {
    id: 'lockout-leases',
    who: NODE,
    namespace: 'kube-node-lease',
    resources: LEASES,
    harm: 'in kube-node-lease, so that healthy nodes count as lost',
    help: 'exclude `leases` of `coordination.k8s.io`',
  },
  {
    id: 'lockout-leases',
    who: user('system:kube-controller-manager'),
    namespace: 'kube-system',
    resources: LEASES,
    harm: 'in kube-system, so that the controllers and the scheduler lose their leader',
    help: 'exclude `leases` of `coordination.k8s.io`',
  },
];
