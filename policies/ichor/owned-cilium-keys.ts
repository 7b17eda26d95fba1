import { policy, type Policy } from 'vapc';
import { isCleaner, notOnlyCleaningUp, ownedKeys, valueAt } from 'vapc/rules';
import { ownedKeysFixtures } from './fixtures/clusters.js';
import { talosCluster } from './kinds.js';
import type { IchorSettings } from './settings.js';

const OWNED_KEYS = [
  'ingressController.secretsNamespace.name',
  'gatewayAPI.secretsNamespace.name',
  'envoyConfig.secretsNamespace.name',
  'bgpControlPlane.secretsNamespace.name',
  'tls.secretsNamespace.name',
  'tls.readSecretsOnlyFromSecretsNamespace',
  'tls.secretsBackend',
];

/** Nobody, not even an admin, overrides the Helm values that decide where Cilium reads Secrets. */
export function ownedCiliumKeys(settings: IchorSettings): Policy {
  const TalosCluster = talosCluster(settings);
  return policy({
    name: `${settings.prefix}-owned-cilium-keys`,
    resources: [TalosCluster],
    when: { notOnlyCleaningUp },
    rules: {
      noOwnedKey: ownedKeys(TalosCluster, { under: 'spec.cni.cilium.values', keys: OWNED_KEYS, owner: 'Ichor' }),
    },
    invariants: {
      noLiveClusterMovesTheTlsSecrets: {
        denies: ({ object, oldObject, request }) =>
          oldObject?.metadata.deletionTimestamp === undefined &&
          !isCleaner(request.userInfo) &&
          valueAt(object, 'spec.cni.cilium.values.tls.secretsNamespace.name') !== undefined,
      },
      aClusterWithoutValuesIsAdmitted: { admits: ({ object }) => object.spec?.cni?.cilium?.values == null },
    },
    fixtures: ownedKeysFixtures(settings, OWNED_KEYS),
  });
}
