import type { Policy } from 'vapc';
import { settle, type PackOptions } from '../support/options.js';
import { builtInRoles } from './built-in-roles.js';
import { gatedFields, specWriters } from './gated-fields.js';
import { ownedCiliumKeys } from './owned-cilium-keys.js';
import { agentRole, ciliumConfig, secretsRoles, tlsSecrets } from './secrets-namespace-pins.js';
import { defaults, type IchorSettings } from './settings.js';

export type IchorOptions = PackOptions<IchorSettings>;

/** Guards Ichor's TalosClusters, and the Cilium that it installs. */
export function ichor(options: IchorOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  return [
    ownedCiliumKeys,
    secretsRoles,
    agentRole,
    ciliumConfig,
    tlsSecrets,
    gatedFields,
    specWriters,
    builtInRoles,
  ].map((make) => make(settings));
}

export default ichor();
