import { resource, type JsonValue, type KubernetesObject, type Resource } from 'vapc';
import { freeForm, listOf, objectOf, text } from '../support/schema.js';
import type { IchorSettings } from './settings.js';

export interface TalosCluster extends KubernetesObject {
  readonly spec?: {
    readonly cni?: { readonly cilium?: { readonly values?: JsonValue } };
    readonly authentication?: JsonValue;
    readonly secretRefs?: JsonValue;
  };
}

export const talosCluster = ({ group, version, fields }: IchorSettings): Resource<TalosCluster> =>
  resource<TalosCluster>({
    group,
    version,
    kind: 'TalosCluster',
    plural: 'talosclusters',
    scope: 'Namespaced',
    schema: objectOf({
      spec: objectOf({
        cni: objectOf({ cilium: objectOf({ values: freeForm }) }),
        authentication: freeForm,
        [fields.secretRefs]: freeForm,
      }),
    }),
  });

export interface TlsContext {
  readonly secret?: { readonly namespace?: string };
}

export interface PortRule {
  readonly terminatingTLS?: TlsContext;
  readonly originatingTLS?: TlsContext;
}

export interface NetworkRule {
  readonly ingress?: readonly { readonly toPorts?: readonly PortRule[] }[];
  readonly egress?: readonly { readonly toPorts?: readonly PortRule[] }[];
}

export interface NetworkPolicy {
  readonly spec?: NetworkRule;
  readonly specs?: readonly NetworkRule[];
}

const tls = objectOf({ secret: objectOf({ namespace: text }) });
const traffic = listOf(objectOf({ toPorts: listOf(objectOf({ terminatingTLS: tls, originatingTLS: tls })) }));
const networkRule = objectOf({ ingress: traffic, egress: traffic });
const cilium = {
  group: 'cilium.io',
  version: 'v2',
  schema: objectOf({ spec: networkRule, specs: listOf(networkRule) }),
};

export const CiliumNetworkPolicy = resource<NetworkPolicy>({
  ...cilium,
  kind: 'CiliumNetworkPolicy',
  plural: 'ciliumnetworkpolicies',
  scope: 'Namespaced',
});

export const CiliumClusterwideNetworkPolicy = resource<NetworkPolicy>({
  ...cilium,
  kind: 'CiliumClusterwideNetworkPolicy',
  plural: 'ciliumclusterwidenetworkpolicies',
  scope: 'Cluster',
});
