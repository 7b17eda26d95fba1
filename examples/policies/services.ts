import { can, policy } from 'vapc';
import { Service } from 'vapc/k8s';
import { gatedField } from 'vapc/rules';
import { teamNamespaces } from './platform.js';

export default policy({
  name: 'services',
  description: 'Services are reached through an Ingress, unless the platform team has agreed to another way.',
  severity: 'medium',
  link: 'https://wiki.example.com/platform/services',
  resources: [Service],
  namespaceSelector: teamNamespaces,
  rules: {
    noNodePort: {
      check: ({ object }) => object.spec.type !== 'NodePort',
      message: 'use an Ingress in place of a NodePort',
      onlyNewViolations: true,
      description: 'A NodePort opens a port on every node, past the firewall of the Ingress.',
      severity: 'high',
      link: 'https://wiki.example.com/platform/services#node-ports',
    },
    // Load balancers cost money. RBAC decides who may order one, through a subresource that no server serves.
    loadBalancer: {
      check: ({ object, oldObject, authorizer }) =>
        object.spec.type !== 'LoadBalancer' ||
        oldObject?.spec.type === 'LoadBalancer' ||
        can(authorizer, 'create', {
          resource: 'services',
          subresource: 'load-balancer',
          namespace: object.metadata.namespace,
        }),
      message: 'ask the platform team for the right to create services/load-balancer',
      reason: 'Forbidden',
    },
    externalIPs: gatedField(Service, 'spec.externalIPs', { subresource: 'external-ips' }),
    // New, so it only warns for now. The other rules go on denying.
    noExternalName: {
      check: ({ object }) => object.spec.type !== 'ExternalName',
      message: 'an ExternalName Service will soon be refused: use the host name itself',
      actions: ['Warn', 'Audit'],
    },
  },
});
