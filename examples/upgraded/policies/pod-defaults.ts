import { mutation } from 'vapc';
import { Pod } from 'vapc/k8s';
import { defaultLabels, defaultRequests, defaultTolerations, pullSecrets } from 'vapc/rules';
import { registryMirror, restrictedDefaults, sidecar } from 'vapc/rules';
import { teamNamespaces } from '../../policies/platform.js';

/** These are steps of one mutation because their order matters: the sidecar needs its mirror, requests and hardening too. */
export default mutation({
  name: 'pod-defaults',
  resources: [Pod],
  namespaceSelector: teamNamespaces,
  steps: {
    logs: sidecar({ name: 'logs', image: 'fluent/fluent-bit:4.0', restartPolicy: 'Always' }),
    mirror: registryMirror({ 'docker.io': 'registry.example.com/hub' }),
    login: pullSecrets(['registry-login']),
    requests: defaultRequests({ cpu: '50m', memory: '64Mi' }),
    spot: defaultTolerations([{ key: 'example.com/spot', operator: 'Exists', effect: 'NoSchedule' }]),
    harden: restrictedDefaults({ runAsUser: 65532 }),
    labels: defaultLabels({ 'example.com/logs': 'collected' }),
  },
  exceptions: [
    {
      step: 'spot',
      subject: { namespace: 'billing' },
      reason: 'month-end runs must not be evicted',
      until: '2099-06-30',
    },
  ],
});
