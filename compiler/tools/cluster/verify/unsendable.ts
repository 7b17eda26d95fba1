import { ownValue } from '#base';
import type { ClusterResponse } from '../connection/index.js';

/** A fixture cannot be put to this server. The message says why, and the fixture is reported as skipped. */
export class Unsendable extends Error {}

export function refusalOf({ status, body }: ClusterResponse): string {
  const message = typeof body === 'string' ? body.trim() : ownValue(body, 'message');
  return typeof message === 'string' && message !== '' ? message : `status ${status}`;
}
