import type { ServiceAccountName } from 'vapc';

export interface KroSettings {
  /** What the policies' names start with. */
  readonly prefix: string;
  readonly group: string;
  readonly version: string;
  readonly controller: ServiceAccountName;
  /** How kro gets its rights: all of them, or those that labelled ClusterRoles add. */
  readonly mode: 'unrestricted' | 'aggregation';
  /** The label by which a ClusterRole adds to kro's rights. */
  readonly aggregationLabel: string;
  /** Beside kro's own, the accounts that only admins may let others impersonate. */
  readonly protectedControllers: readonly ServiceAccountName[];
  readonly protectedGroups: readonly string[];
}

export const defaults: KroSettings = {
  prefix: 'kro',
  group: 'kro.run',
  version: 'v1alpha1',
  controller: 'kro-system/kro',
  mode: 'unrestricted',
  aggregationLabel: 'rbac.kro.run/aggregate-to-controller',
  protectedControllers: ['ichor-system/ichor-controller', 'template-operator-system/template-operator'],
  protectedGroups: ['system:masters'],
};

export const protectedAccounts = ({ protectedControllers, controller }: KroSettings): ServiceAccountName[] => [
  ...new Set([...protectedControllers, controller]),
];
