import type { Policy } from 'vapc';
import { settle, type PackOptions } from '../support/options.js';
import { broadGroups, unauthenticatedSubjects } from './bindings.js';
import { defaults, type IdentitiesSettings } from './settings.js';

export type IdentitiesOptions = PackOptions<IdentitiesSettings>;

/** Keeps roles from being bound to everybody. */
export function identities(options: IdentitiesOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  return [unauthenticatedSubjects, broadGroups].map((make) => make(settings));
}

export default identities();
