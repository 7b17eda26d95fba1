import { can, equal, isUser, policy, serviceAccount, type Policy } from 'vapc';
import { equalExcept, gatedField, isCleaner } from 'vapc/rules';
import { asDefaults } from '../support/options.js';
import { gatedFieldsFixtures, specWritersFixtures } from './fixtures/clusters.js';
import { talosCluster } from './kinds.js';
import { GATES, type IchorSettings } from './settings.js';

/** The fields that amount to admin access to a cluster each need a permission of their own. */
export function gatedFields(settings: IchorSettings): Policy {
  const TalosCluster = talosCluster(settings);
  const controller = serviceAccount(settings.controller);
  const { secretRefs } = asDefaults(settings.fields);
  return policy({
    name: `${settings.prefix}-gated-fields`,
    resources: [TalosCluster],
    when: {
      notTheController: ({ request }) => !isUser(request.userInfo, controller),
      notACleaner: ({ request }) => !isCleaner(request.userInfo),
    },
    rules: {
      ciliumValues: gatedField(TalosCluster, 'spec.cni.cilium.values', { subresource: GATES.ciliumValues }),
      authentication: gatedField(TalosCluster, 'spec.authentication', { subresource: GATES.authentication }),
      secretRefs: gatedField(TalosCluster, `spec.${secretRefs}`, { subresource: GATES.secretRefs }),
    },
    invariants: {
      valuesChangeOnlyWithTheRight: {
        denies: ({ object, oldObject, request, authorizer }) =>
          !isUser(request.userInfo, controller) &&
          !isCleaner(request.userInfo) &&
          !equal(object.spec?.cni?.cilium?.values ?? {}, oldObject?.spec?.cni?.cilium?.values ?? {}) &&
          !can(authorizer, 'update', {
            group: TalosCluster.group,
            resource: TalosCluster.plural,
            subresource: GATES.ciliumValues,
            namespace: object.metadata.namespace,
            name: object.metadata.name,
          }),
      },
      theControllerIsNeverDenied: { admits: ({ request }) => isUser(request.userInfo, controller) },
    },
    fixtures: gatedFieldsFixtures(settings),
  });
}

/** What Ichor's own accounts may change in a cluster's `spec`. */
export function specWriters(settings: IchorSettings): Policy {
  const controller = serviceAccount(settings.controller);
  const patcher = serviceAccount(settings.patcher);
  const versions = [settings.fields.talosVersion, settings.fields.kubernetesVersion];
  return policy({
    name: `${settings.prefix}-spec-writers`,
    resources: [talosCluster(settings)],
    operations: ['UPDATE'],
    rules: {
      controllerLeavesSpecAlone: {
        check: ({ object, oldObject, request }) =>
          !isUser(request.userInfo, controller) || equal(object.spec, oldObject.spec),
        message: "Ichor's controller may not change spec",
        reason: 'Forbidden',
      },
      patcherChangesOnlyVersions: {
        check: ({ object, oldObject, request }) =>
          !isUser(request.userInfo, patcher) || equalExcept(object.spec ?? {}, oldObject.spec ?? {}, versions),
        message: `Ichor's patcher may change nothing in spec but ${versions.join(' and ')}`,
        reason: 'Forbidden',
      },
    },
    fixtures: specWritersFixtures(settings),
  });
}
