/** Defaults of Services and of the other networking kinds. */
import type * as k8s from '#k8s/kinds';
import { fill, type Draft, type Steps, type Write } from './draft.js';

/** Stand-ins for what the server allocates. */
export const STAND_IN_CLUSTER_IP = '10.96.0.100';
const FIRST_NODE_PORT = 31000;

function overTcp(port: { protocol?: string }): void {
  port.protocol ??= 'TCP';
}

export const networkDefaults: Steps = {
  ServiceSpec(spec: Draft<k8s.ServiceSpec>) {
    fill(spec, { type: 'ClusterIP', sessionAffinity: 'None' });
    if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig;
    else ((spec.sessionAffinityConfig ??= {}).clientIP ??= {}).timeoutSeconds ??= 10800;
    for (const port of spec.ports ?? []) port.targetPort ||= port.port;
    if (spec.type === 'ExternalName') return;
    spec.internalTrafficPolicy ??= 'Cluster';
    if (spec.type !== 'ClusterIP' || spec.externalIPs) spec.externalTrafficPolicy ??= 'Cluster';
    if (spec.type === 'LoadBalancer') spec.allocateLoadBalancerNodePorts ??= true;
  },
  NetworkPolicySpec(spec: Draft<k8s.NetworkPolicySpec>) {
    spec.policyTypes ??= spec.egress ? ['Ingress', 'Egress'] : ['Ingress'];
  },
  NetworkPolicyPort: overTcp,
  EndpointPort: overTcp,
  DiscoveryEndpointPort(port: Draft<k8s.DiscoveryEndpointPort>) {
    fill(port, { name: '', protocol: 'TCP' });
  },
  IngressClassParametersReference(parameters: Draft<k8s.IngressClassParametersReference>) {
    parameters.scope ??= 'Cluster';
  },
};

export const networkRegistries: Steps = {
  EndpointSlice({ endpoints }: Draft<k8s.EndpointSlice>, { isNew }: Write<k8s.EndpointSlice>) {
    if (isNew) for (const endpoint of endpoints ?? []) delete endpoint.deprecatedTopology;
  },
  /** As in a cluster that has only IPv4. */
  Service({ spec }: Draft<k8s.Service>, { old }: Write<k8s.Service>) {
    if (spec.type === 'ExternalName') return;
    const clusterIP = spec.clusterIP ?? spec.clusterIPs?.[0] ?? old?.spec.clusterIP ?? STAND_IN_CLUSTER_IP;
    const isManual = clusterIP === 'None' && spec.selector === undefined;
    fill(spec, { clusterIP, clusterIPs: [clusterIP], ipFamilyPolicy: isManual ? 'RequireDualStack' : 'SingleStack' });
    spec.ipFamilies ??= isManual && spec.ipFamilyPolicy !== 'SingleStack' ? ['IPv4', 'IPv6'] : ['IPv4'];
    if (spec.type === 'NodePort' || spec.allocateLoadBalancerNodePorts) {
      spec.ports?.forEach((port, index) => {
        port.nodePort ??= old?.spec.ports?.find(({ name }) => name === port.name)?.nodePort ?? FIRST_NODE_PORT + index;
      });
    }
    if (spec.type === 'LoadBalancer' && spec.externalTrafficPolicy === 'Local') {
      spec.healthCheckNodePort ??= old?.spec.healthCheckNodePort ?? FIRST_NODE_PORT - 1;
    }
  },
};
