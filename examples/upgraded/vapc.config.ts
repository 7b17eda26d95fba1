import { defineConfig } from 'vapc';
import fleet from '../vapc.config.js';
import { development } from '../policies/platform.js';

/** For the clusters that run 1.34 with mutation switched on. They apply this project's emitted/ in place of the fleet's. */
export default defineConfig({
  kubernetes: '1.34',
  labels: fleet.labels,
  defaults: fleet.defaults,
  environments: {
    // A mutation has no Warn stage, so it is tried on the development namespaces first.
    canary: { policies: { 'pod-defaults': { namespaceSelector: development } } },
    production: {},
  },
});
