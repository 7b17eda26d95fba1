import type { ServiceAccountName } from 'vapc';

export interface IchorSettings {
  /** What the policies' names start with. */
  readonly prefix: string;
  readonly group: string;
  readonly version: string;
  readonly controller: ServiceAccountName;
  readonly patcher: ServiceAccountName;
  /** Where the ConfigMap `cilium-config` lies. */
  readonly ciliumNamespace: string;
  /** The one namespace in which Cilium may read Secrets. */
  readonly secretsNamespace: string;
  /** The built-in ClusterRoles. */
  readonly roles: Readonly<Record<'viewer' | 'operator' | 'admin', string>>;
  /** Fields of a TalosCluster's `spec`. */
  readonly fields: Readonly<Record<'secretRefs' | 'talosVersion' | 'kubernetesVersion', string>>;
}

export const defaults: IchorSettings = {
  prefix: 'ichor',
  group: 'ichor.dev',
  version: 'v1alpha1',
  controller: 'ichor-system/ichor-controller',
  patcher: 'ichor-system/ichor-patcher',
  ciliumNamespace: 'kube-system',
  secretsNamespace: 'cilium-secrets',
  roles: { viewer: 'ichor-viewer', operator: 'ichor-operator', admin: 'ichor-admin' },
  fields: { secretRefs: 'secretRefs', talosVersion: 'talosVersion', kubernetesVersion: 'kubernetesVersion' },
};

/** The subresources of `talosclusters` that stand for the right to change a field. */
export const GATES = {
  ciliumValues: 'cilium-values',
  authentication: 'authentication',
  secretRefs: 'secret-references',
} as const;
