/** These guard what Cilium's chart renders, so that no account of Cilium reads Secrets outside one namespace. */
import { only, policy, type Policy } from 'vapc';
import { ClusterRole, ConfigMap, Role, RoleBinding } from 'vapc/k8s';
import { grants, inNamespace, isCleaner, notOnlyCleaningUp, pinnedValue } from 'vapc/rules';
import { agentRoleFixtures, configFixtures, secretsRolesFixtures, tlsFixtures } from './fixtures/cilium.js';
import {
  CiliumClusterwideNetworkPolicy,
  CiliumNetworkPolicy,
  type NetworkPolicy,
  type PortRule,
  type TlsContext,
} from './kinds.js';
import type { IchorSettings } from './settings.js';

const FEATURES = ['ingress', 'gateway', 'envoy-config', 'bgp-control-plane', 'tlsinterception'];
const SECRETS_ROLES = FEATURES.flatMap((feature) => [
  `cilium-${feature}-secrets`,
  `cilium-operator-${feature}-secrets`,
]);
const ONLY_FROM_SECRETS_NAMESPACE = 'policy-secrets-only-from-secrets-namespace';

export function secretsRoles(settings: IchorSettings): Policy {
  const { prefix, secretsNamespace } = settings;
  return policy({
    name: `${prefix}-cilium-secrets-roles`,
    resources: [only(Role, { names: SECRETS_ROLES }), only(RoleBinding, { names: SECRETS_ROLES })],
    // The chart's own default puts these into kube-system.
    skipDefaults: ['exemptNamespaces', 'namespaceSelector'],
    when: { notOnlyCleaningUp },
    rules: {
      onlyInSecretsNamespace: {
        check: ({ object }) => object.metadata.namespace === secretsNamespace,
        message: ({ object }) => `${object.metadata.name} may exist only in the namespace ${secretsNamespace}`,
      },
    },
    invariants: {
      noneIsCreatedElsewhere: {
        denies: ({ object, oldObject }) => oldObject === null && object.metadata.namespace !== secretsNamespace,
      },
    },
    fixtures: secretsRolesFixtures(settings, SECRETS_ROLES),
  });
}

export function agentRole({ prefix }: IchorSettings): Policy {
  return policy({
    name: `${prefix}-cilium-agent-role`,
    resources: [only(ClusterRole, { names: ['cilium'] })],
    when: { notOnlyCleaningUp },
    rules: {
      reachesNoSecrets: {
        check: ({ object }) => !(object.rules ?? []).some((rule) => grants(rule, { resource: 'secrets' })),
        message: "the Cilium agent's ClusterRole may not reach secrets, by name or by wildcard",
      },
      aggregatesNothing: {
        check: ({ object }) => object.aggregationRule === undefined,
        message: "the Cilium agent's ClusterRole may not have an aggregationRule",
      },
    },
    invariants: {
      theAgentNeverListsSecrets: {
        denies: ({ object, oldObject, request }) =>
          oldObject?.metadata.deletionTimestamp === undefined &&
          !isCleaner(request.userInfo) &&
          (object.rules ?? []).some((rule) => grants(rule, { verb: 'list', resource: 'secrets' })),
      },
    },
    fixtures: agentRoleFixtures(),
  });
}

export function ciliumConfig(settings: IchorSettings): Policy {
  return policy({
    name: `${settings.prefix}-cilium-config`,
    resources: [only(ConfigMap, { names: ['cilium-config'] })],
    namespaceSelector: inNamespace(settings.ciliumNamespace),
    skipDefaults: ['exemptNamespaces', 'namespaceSelector'],
    when: { notOnlyCleaningUp },
    rules: {
      policySecretsConfined: pinnedValue(ConfigMap, `data['${ONLY_FROM_SECRETS_NAMESPACE}']`, 'true'),
    },
    invariants: {
      otherKeysAreFree: { admits: ({ object }) => object.data?.[ONLY_FROM_SECRETS_NAMESPACE] === 'true' },
    },
    fixtures: configFixtures(settings, ONLY_FROM_SECRETS_NAMESPACE),
  });
}

const portRules = ({ spec, specs = [] }: NetworkPolicy): PortRule[] =>
  [...(spec ? [spec] : []), ...specs]
    .flatMap((rule) => [...(rule.ingress ?? []), ...(rule.egress ?? [])])
    .flatMap((traffic) => traffic.toPorts ?? []);

export function tlsSecrets(settings: IchorSettings): Policy {
  const { prefix, secretsNamespace } = settings;
  const pinned = (tls?: TlsContext): boolean => tls === undefined || tls.secret?.namespace === secretsNamespace;
  return policy({
    name: `${prefix}-cilium-tls-secrets`,
    resources: [CiliumNetworkPolicy, CiliumClusterwideNetworkPolicy],
    when: { notOnlyCleaningUp },
    rules: {
      secretsFromSecretsNamespace: {
        check: ({ object }) => portRules(object).every((to) => pinned(to.terminatingTLS) && pinned(to.originatingTLS)),
        message: `the secret of terminatingTLS and originatingTLS must say namespace: ${secretsNamespace}`,
      },
    },
    invariants: {
      aPolicyWithoutTlsIsAdmitted: {
        admits: ({ object }) => portRules(object).every((to) => !to.terminatingTLS && !to.originatingTLS),
      },
    },
    fixtures: tlsFixtures(settings),
  });
}
