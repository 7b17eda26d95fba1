import { defineConfig } from 'vapc';

export default defineConfig({
  kubernetes: '1.30',
  labels: { 'example.com/owner': 'platform' },
  // No policy gets in the way of the nodes' heartbeats.
  defaults: { exemptNamespaces: ['kube-node-lease'] },
  environments: {
    // New rules are tried here first: nothing is denied, and users see warnings.
    staging: {
      actions: ['Warn', 'Audit'],
      policies: { 'production-shell': { enabled: false } },
    },
    production: {},
    // The analytics cluster runs fewer and larger workloads.
    analytics: {
      policies: {
        'memory-limits': {
          paramObjects: [{ metadata: { name: 'analytics' }, spec: { maxMemory: '64Gi', maxReplicas: 5 } }],
          paramRef: { name: 'analytics' },
        },
        'replica-limits': { bindings: { 'replica-limits-development': { paramRef: { name: 'standard' } } } },
        'cron-jobs': { actions: ['Deny'], objectSelector: { matchLabels: { 'example.com/pipeline': 'true' } } },
        'ingress-hosts': { namespaceSelector: { matchLabels: { 'example.com/tier': 'production' } } },
      },
    },
  },
});
