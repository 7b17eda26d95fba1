/** The names and selectors that several policies share. A module with no default export is a helper. */
import type { LabelSelector, ParamObject } from 'vapc';
import type { WorkloadLimit } from './kinds.gen.js';

export const TEAM = 'example.com/team';
export const TIER = 'example.com/tier';
export const PLATFORM_GROUP = 'platform-engineers';

/** The namespaces of product teams. The cluster's own have no team, so no mistake here can stop them. */
export const teamNamespaces: LabelSelector = { matchExpressions: [{ key: TEAM, operator: 'Exists' }] };
export const production: LabelSelector = { matchLabels: { [TIER]: 'production' } };
export const development: LabelSelector = { matchLabels: { [TIER]: 'development' } };

export const standardLimits: ParamObject<WorkloadLimit> = {
  metadata: { name: 'standard' },
  spec: { maxMemory: '8Gi', maxReplicas: 20 },
};
export const smallLimits: ParamObject<WorkloadLimit> = {
  metadata: { name: 'small', labels: { [TIER]: 'development' } },
  spec: { maxMemory: '2Gi', maxReplicas: 3 },
};
