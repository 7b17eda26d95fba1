import type { Policy } from 'vapc';
import { settle, type PackOptions } from '../support/options.js';
import { nodeConfig } from './node-config.js';
import { defaults, type KeelSettings } from './settings.js';
import { webhookConfiguration, webhookSecret } from './webhook.js';

export type KeelOptions = PackOptions<KeelSettings>;

/** Validates Keel's NodeConfigs, and guards its webhook for as long as that is still installed. */
export function keel(options: KeelOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  return [nodeConfig, webhookSecret, webhookConfiguration].map((make) => make(settings));
}

export default keel();
