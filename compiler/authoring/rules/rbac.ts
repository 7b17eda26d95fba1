import type { PolicyRule } from '../k8s.js';

export interface Grant {
  /** Any verb unless given. */
  readonly verb?: string;
  /** The core group unless given. */
  readonly group?: string;
  /** Of several, one is enough. */
  readonly resource: string | readonly string[];
  readonly subresource?: string;
}

/** Whether one of an RBAC rule's lists holds one of `names`, or the wildcard. */
export function covers(list: readonly string[] | null | undefined, names: readonly string[]): boolean {
  return (list ?? []).some((entry) => [...names, '*'].includes(entry));
}

/** Whether an RBAC rule grants this on at least one object, by name or by wildcard, as the authorizer reads it. */
export function grants(rule: PolicyRule, { verb, group = '', resource, subresource }: Grant): boolean {
  const resources = typeof resource === 'string' ? [resource] : resource;
  const names = subresource === undefined ? resources : [...resources, '*'].map((name) => `${name}/${subresource}`);
  return (
    (verb === undefined || covers(rule.verbs, [verb])) &&
    covers(rule.apiGroups, [group]) &&
    covers(rule.resources, names)
  );
}
