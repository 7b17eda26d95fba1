import type { ServiceAccountName } from 'vapc';

/** The parameters that a handler requires, and whether each may be empty. */
export type HandlerParameters = Readonly<Record<string, 'nonEmpty' | 'present'>>;

export interface KeelSettings {
  /** What the policies' names start with. */
  readonly prefix: string;
  readonly group: string;
  readonly version: string;
  /** The registered handlers, by `spec.type`. */
  readonly handlers: Readonly<Record<string, HandlerParameters>>;
  /** Where Keel runs. */
  readonly namespace: string;
  readonly tlsSecret: string;
  readonly webhookConfiguration: string;
  readonly certManager: ServiceAccountName;
  readonly caInjector: ServiceAccountName;
  /** Fields of a NodeConfig's `spec`. */
  readonly fields: Readonly<Record<'parameters' | 'services' | 'watchConfigMaps', string>>;
}

export const defaults: KeelSettings = {
  prefix: 'keel',
  group: 'keel.tlspu.io',
  version: 'v1',
  handlers: { file: { path: 'nonEmpty', contents: 'present' }, package: { name: 'nonEmpty' } },
  namespace: 'tak-os',
  tlsSecret: 'keel-webhook-tls',
  webhookConfiguration: 'keel-nodeconfig',
  certManager: 'cert-manager/cert-manager',
  caInjector: 'cert-manager/cert-manager-cainjector',
  fields: { parameters: 'parameters', services: 'services', watchConfigMaps: 'watchConfigMaps' },
};
