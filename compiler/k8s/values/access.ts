/** The question that CEL's `authorizer` asks, and its answer. */
import { formats } from './formats.js';
import { trimSpace } from './go-text.js';
import { ValueError } from './value-error.js';

export interface AccessSubject {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** A part that is not asked about is `''`. */
export interface ResourceAccess {
  readonly group: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

export type AccessQuery = { readonly user: AccessSubject; readonly verb: string } & (
  { readonly path: string } | ResourceAccess
);

export interface AccessDecision {
  readonly allowed: boolean;
  readonly reason: string;
  readonly error?: string;
}

export type Authorize = (query: AccessQuery) => AccessDecision;

export function serviceAccountSubject(namespace: string, name: string): AccessSubject {
  if (formats.dns1123Subdomain(name).length > 0) throw new ValueError('Invalid service account name');
  if (formats.dns1123Label(namespace).length > 0) throw new ValueError('Invalid service account namespace');
  return {
    username: `system:serviceaccount:${namespace}:${name}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${namespace}`],
  };
}

export function requireAccessPart(part: 'path' | 'resource', text: string): string {
  if (trimSpace(text) === '') throw new ValueError(`${part} must not be empty`);
  return text;
}
