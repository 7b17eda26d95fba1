import type { UserInfo } from '#k8s/api';
import { node, serviceAccount, user } from '#authoring';
import type { LintFinding } from '../finding.js';

/** Requests that a working cluster makes all the time. */
export interface Routine {
  readonly id: LintFinding['id'];
  readonly who: UserInfo;
  readonly namespace?: string;
  /** Each is `group/resource`, perhaps with a subresource. */
  readonly resources: readonly string[];
  readonly harm: string;
  /** A condition that lets these requests through, and keeps the policy in force for everyone else. */
  readonly exemption: { readonly cel: string; readonly typescript: string };
}

const NODE = node('node-1');
const LEASES = ['coordination.k8s.io/leases'];

function exempting(
  field: string,
  value: string,
  groups: readonly string[],
  users: readonly string[] = [],
): Routine['exemption'] {
  const quoted = (names: readonly string[]): string => `[${names.map((name) => `'${name}'`).join(', ')}]`;
  const anyOf = (tests: readonly string[]): string => (tests.length === 1 ? tests[0]! : `(${tests.join(' || ')})`);
  const cel = anyOf([
    ...groups.map((group) => `'${group}' in request.userInfo.groups`),
    ...(users.length > 0 ? [`request.userInfo.username in ${quoted(users)}`] : []),
  ]);
  const typescript = anyOf([
    ...groups.map((group) => `request.userInfo.groups.includes('${group}')`),
    ...(users.length > 0 ? [`${quoted(users)}.includes(request.userInfo.username)`] : []),
  ]);
  // A request for a cluster-scoped object has no `namespace`.
  const read = field === 'namespace' ? "request.?namespace.orValue('')" : `request.${field}`;
  return {
    cel: `!(${read} == '${value}' && ${cel})`,
    typescript: `({ request }) => !(request.${field} === '${value}' && ${typescript})`,
  };
}

const SYSTEM_ACCOUNTS = 'system:serviceaccounts:kube-system';
const LEASE_HOLDERS = exempting(
  'resource.resource',
  'leases',
  ['system:nodes', SYSTEM_ACCOUNTS],
  ['system:apiserver', 'system:kube-controller-manager', 'system:kube-scheduler'],
);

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
    exemption: exempting(
      'namespace',
      'kube-system',
      [SYSTEM_ACCOUNTS, 'system:nodes'],
      ['system:apiserver', 'system:kube-controller-manager'],
    ),
  },
  {
    id: 'lockout-nodes',
    who: NODE,
    resources: ['/nodes', '/nodes/status'],
    harm: 'by a kubelet, so that its node cannot join or report',
    exemption: exempting('resource.resource', 'nodes', ['system:nodes']),
  },
  {
    id: 'lockout-leases',
    who: NODE,
    namespace: 'kube-node-lease',
    resources: LEASES,
    harm: 'in kube-node-lease, so that healthy nodes count as lost',
    exemption: LEASE_HOLDERS,
  },
  {
    id: 'lockout-leases',
    who: user('system:kube-controller-manager'),
    namespace: 'kube-system',
    resources: LEASES,
    harm: 'in kube-system, so that the controllers and the scheduler lose their leader',
    exemption: LEASE_HOLDERS,
  },
];
