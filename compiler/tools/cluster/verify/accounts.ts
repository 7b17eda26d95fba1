/**
 * A real cluster refuses a Pod whose ServiceAccount does not exist. Fixtures seldom state one, and a new Namespace gets
 * its `default` account only after a moment, so verify stores the account itself.
 */
import { textOf } from '../connection/fields.js';
import type { ApiObject } from '../objects.js';

/** The account that `object` runs as, if it is a Pod. */
export function accountOf({ apiVersion, kind, metadata, spec }: ApiObject): ApiObject | undefined {
  if (apiVersion !== 'v1' || kind !== 'Pod') return undefined;
  const name = textOf(spec, 'serviceAccountName') || textOf(spec, 'serviceAccount') || 'default';
  return { apiVersion, kind: 'ServiceAccount', metadata: { name, namespace: metadata.namespace ?? 'default' } };
}

export function isAccount({ apiVersion, kind }: ApiObject): boolean {
  return apiVersion === 'v1' && kind === 'ServiceAccount';
}
