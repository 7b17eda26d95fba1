/** The ten rules of the speed workload, as an author would write them. */
import { policy, type Policy } from 'vapc';
import { Pod, type Container } from 'vapc/k8s';

const REGISTRIES = ['registry.example.com/', 'mirror.example.com:5000/', 'images.example.org/platform/'];
const LABELS = ['app.kubernetes.io/name', 'team'];

const containers = (pod: Pod): Container[] => [...pod.spec.containers, ...(pod.spec.initContainers ?? [])];

const RULES: Record<string, (pod: Pod) => boolean> = {
  'no-privileged': (pod) => containers(pod).every((c) => !c.securityContext?.privileged),
  'no-host-path': (pod) => !pod.spec.volumes?.some((volume) => volume.hostPath),
  'allowed-registries': (pod) => containers(pod).every((c) => REGISTRIES.some((r) => c.image!.startsWith(r))),
  'no-latest-tag': (pod) => containers(pod).every((c) => /:[^/:]+$/.test(c.image!) && !c.image!.endsWith(':latest')),
  'limits-set': (pod) =>
    containers(pod).every(({ resources: { limits } }) => limits && 'cpu' in limits && 'memory' in limits),
  'run-as-non-root': (pod) =>
    containers(pod).every((c) => c.securityContext?.runAsNonRoot ?? pod.spec.securityContext?.runAsNonRoot),
  capabilities: (pod) =>
    containers(pod).every((c) => {
      const capabilities = c.securityContext?.capabilities;
      return capabilities?.drop?.includes('ALL') && (capabilities.add ?? []).every((a) => a === 'NET_BIND_SERVICE');
    }),
  'required-labels': ({ metadata: { labels } }) =>
    LABELS.every((key) => /^[a-z][a-z0-9-]{1,30}$/.test(labels?.[key] ?? '')),
  'no-host-namespaces': ({ spec }) => !spec.hostNetwork && !spec.hostPID && !spec.hostIPC,
  probes: ({ spec }) => spec.containers.every((c) => c.livenessProbe && c.readinessProbe),
};

export default Object.entries(RULES).map(([name, holds]): Policy =>
  policy({ name, resources: [Pod], rules: { holds: { check: ({ object }) => holds(object) } } }),
);
