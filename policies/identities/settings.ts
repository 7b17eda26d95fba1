import { systemGroups } from 'vapc';

export interface PublicBinding {
  /** The name of the binding, and of the role that it refers to. */
  readonly name: string;
  /** Given for a RoleBinding to a Role; left out for a ClusterRoleBinding. */
  readonly namespace?: string;
}

export interface IdentitiesSettings {
  /** What the policies' names start with. */
  readonly prefix: string;
  /** The bindings that may name unauthenticated users. */
  readonly publicBindings: readonly PublicBinding[];
  /** The groups to which only admins bind roles. */
  readonly broadGroups: readonly [string, ...string[]];
}

export const defaults: IdentitiesSettings = {
  prefix: 'identities',
  publicBindings: [
    { name: 'system:public-info-viewer' },
    { name: 'kubeadm:bootstrap-signer-clusterinfo', namespace: 'kube-public' },
  ],
  broadGroups: [systemGroups.authenticated, systemGroups.serviceAccounts, systemGroups.bootstrappers],
};
