import type { Policy } from 'vapc';
import { settle, type Options } from '../support/options.js';
import { broadGroups, unauthenticatedSubjects } from './bindings.js';
import { defaults, type Settings } from './settings.js';

export type IdentitiesOptions = Options<Settings>;

/** Keeps roles from being bound to everybody. */
export function identities(options: IdentitiesOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  return [unauthenticatedSubjects, broadGroups].map((make) => make(settings));
}

export default identities();
