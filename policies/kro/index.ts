import type { Policy } from 'vapc';
import { settle, type PackOptions } from '../support/options.js';
import { controllerRoles, controllerRoleStatus, userFacingRoles } from './aggregation.js';
import { definitions, graphAuthors, graphIdentity } from './graphs.js';
import { impersonation } from './impersonation-limits.js';
import { defaults, type KroSettings } from './settings.js';

export type KroOptions = PackOptions<KroSettings>;

/** Keeps users from gaining rights through kro, or through impersonation. */
export function kro(options: KroOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  if (!['unrestricted', 'aggregation'].includes(settings.mode)) {
    throw new TypeError(`kro's mode is "unrestricted" or "aggregation", not ${JSON.stringify(settings.mode)}`);
  }
  return [
    ...impersonation(settings),
    ...[graphIdentity, graphAuthors, controllerRoles, controllerRoleStatus, userFacingRoles].map((make) =>
      make(settings),
    ),
    ...(settings.mode === 'unrestricted' ? [definitions(settings)] : []),
  ];
}

export default kro();
