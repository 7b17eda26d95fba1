import { inGroup, isAdmin, policy } from 'vapc';
import { Namespace } from 'vapc/k8s';
import { PLATFORM_GROUP, TEAM, TIER } from './platform.js';

/** The other policies select namespaces by these labels, so whoever could change them could switch policies off. */
const LABELS = [TEAM, TIER];

const shop = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { [TEAM]: 'web' } } };
const relabel = { oldObject: shop, patch: { metadata: { labels: { [TEAM]: 'data' } } } };

export default policy({
  name: 'namespace-labels',
  resources: [Namespace],
  operations: ['UPDATE'],
  when: {
    labelsChange: ({ object, oldObject }) =>
      LABELS.some((key) => object.metadata.labels?.[key] !== oldObject.metadata.labels?.[key]),
  },
  rules: {
    platformOnly: {
      check: ({ request, authorizer }) => inGroup(request.userInfo, PLATFORM_GROUP) || isAdmin(authorizer),
      message: `only ${PLATFORM_GROUP} may change ${LABELS.join(' or ')}`,
      reason: 'Forbidden',
    },
  },
  exceptions: [
    {
      rule: 'platformOnly',
      subject: { user: 'inventory-sync' },
      reason: 'teams are being renamed',
      until: '2099-03-31',
    },
  ],
  // Fixtures can stand in the policy too, where they share its constants.
  fixtures: [
    { name: 'a developer', ...relabel, as: 'user dev', deny: 'platformOnly' },
    { name: 'a platform engineer', ...relabel, as: `user ops in ${PLATFORM_GROUP}`, expect: 'allow' },
    { name: 'the excepted job', ...relabel, as: 'user inventory-sync', expect: 'allow' },
    { name: 'another label', oldObject: shop, set: { 'metadata.labels.color': 'red' }, expect: 'not-matched' },
  ],
});
