/**
 * Users, for rules and fixtures. A constructor such as `serviceAccount('ci/builder')` gives the user as the API server
 * sees it, with the groups that the server adds. A predicate such as `isUser` takes `request.userInfo`, and compiles to CEL.
 */
import type { UserInfo } from '#k8s/api';

const SERVICE_ACCOUNT_PREFIX = 'system:serviceaccount:';
const NODE_PREFIX = 'system:node:';
const BOOTSTRAP_PREFIX = 'system:bootstrap:';

/** The groups that Kubernetes itself hands out or honours. */
export const systemGroups = {
  authenticated: 'system:authenticated',
  unauthenticated: 'system:unauthenticated',
  serviceAccounts: 'system:serviceaccounts',
  nodes: 'system:nodes',
  bootstrappers: 'system:bootstrappers',
  masters: 'system:masters',
} as const;

/** A service account as `namespace/name`. */
export type ServiceAccountName = `${string}/${string}`;

/** Any authenticated user, such as one that OIDC or a front proxy names. The keys of `extra` become lower case. */
export function user(username: string, details: Partial<Omit<UserInfo, 'username'>> = {}): UserInfo {
  const { uid, groups = [], extra } = details;
  return {
    username,
    ...(uid !== undefined && { uid }),
    groups: groups.includes(systemGroups.authenticated) ? groups : [...groups, systemGroups.authenticated],
    ...(extra && { extra: Object.fromEntries(Object.entries(extra).map(([key, all]) => [key.toLowerCase(), all])) }),
  };
}

export function serviceAccount(account: ServiceAccountName): UserInfo;
export function serviceAccount(namespace: string, name: string): UserInfo;
export function serviceAccount(first: string, second?: string): UserInfo {
  const [namespace, name] = second === undefined ? splitAccount(first) : [first, second];
  return {
    username: `${SERVICE_ACCOUNT_PREFIX}${namespace}:${name}`,
    groups: [systemGroups.serviceAccounts, `${systemGroups.serviceAccounts}:${namespace}`, systemGroups.authenticated],
  };
}

function splitAccount(account: string): string[] {
  if (!/^[^/:\s]+\/[^/:\s]+$/.test(account)) {
    throw new TypeError(`a service account is written "namespace/name", not ${JSON.stringify(account)}`);
  }
  return account.split('/');
}

/** A node's kubelet. */
export function node(name: string): UserInfo {
  return user(`${NODE_PREFIX}${name}`, { groups: [systemGroups.nodes] });
}

/** `id` is the part of the token before its dot. */
export function bootstrapToken(id: string): UserInfo {
  return user(`${BOOTSTRAP_PREFIX}${id}`, { groups: [systemGroups.bootstrappers] });
}

/** The holder of a client certificate: its subject's CN is the name, and each O a group. */
export function certificateUser(commonName: string, ...organizations: string[]): UserInfo {
  return user(commonName, { groups: organizations });
}

export const anonymous: UserInfo = { username: 'system:anonymous', groups: [systemGroups.unauthenticated] };

/** Whether `who` is one of `candidates`, by name. A string is a username. */
export function isUser(who: UserInfo, ...candidates: readonly (UserInfo | string)[]): boolean {
  const names = candidates.map((candidate) => (typeof candidate === 'string' ? candidate : candidate.username));
  return names.includes(who.username);
}

/** Whether `who` is in at least one of `groups`. */
export function inGroup(who: UserInfo, ...groups: readonly string[]): boolean {
  return groups.some((group) => who.groups.includes(group));
}

/** Whether `who` is a service account: of `namespace`, if that is given. */
export function isServiceAccount(who: UserInfo, namespace?: string): boolean {
  return who.username.startsWith(
    namespace === undefined ? SERVICE_ACCOUNT_PREFIX : `${SERVICE_ACCOUNT_PREFIX}${namespace}:`,
  );
}

/** The namespace and name of the service account that `who` is. */
export function serviceAccountOf(who: UserInfo): { readonly namespace: string; readonly name: string } | undefined {
  const parts = who.username.split(':');
  return isServiceAccount(who) && parts.length === 4 ? { namespace: parts[2]!, name: parts[3]! } : undefined;
}

/** Whether `who` is a kubelet. Like the Node authorizer, this wants both the name and the group. */
export function isNode(who: UserInfo): boolean {
  return who.username.startsWith(NODE_PREFIX) && inGroup(who, systemGroups.nodes);
}

/** The name of the node whose kubelet `who` is. */
export function nodeNameOf(who: UserInfo): string | undefined {
  return isNode(who) ? who.username.slice(NODE_PREFIX.length) : undefined;
}

export function isBootstrapToken(who: UserInfo): boolean {
  return who.username.startsWith(BOOTSTRAP_PREFIX) && inGroup(who, systemGroups.bootstrappers);
}

export function isAnonymous(who: UserInfo): boolean {
  return isUser(who, anonymous);
}

/** What the authenticator recorded under `key`, in any case of letters; `[]` if nothing. */
export function extraOf(who: UserInfo, key: string): readonly string[] {
  return who.extra?.[key.toLowerCase()] ?? [];
}
