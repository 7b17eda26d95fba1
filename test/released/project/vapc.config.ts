import { defineConfig } from 'vapc';

export default defineConfig({
  kubernetes: '1.30',
  labels: { 'example.com/owner': 'platform' },
  environments: {
    staging: { actions: ['Warn'] },
    production: { policies: { replicas: { paramObjects: [{ metadata: { name: 'standard' }, spec: { most: 50 } }] } } },
  },
});
