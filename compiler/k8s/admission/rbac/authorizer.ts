import type { AccessDecision, AccessQuery, AccessSubject } from '#k8s/values';
import { selectorOf, selects } from '../matching/selector.js';
import { describeErrors } from '../wording.js';
import { RBAC_GROUP, type PolicyRule, type RbacObject, type RbacSubject } from './objects.js';

/** The server lets this group do everything before it asks RBAC. */
const PRIVILEGED_GROUP = 'system:masters';

/** Answers as a server with `--authorization-mode RBAC` does, once the controller has aggregated its ClusterRoles. */
export class RbacAuthorizer {
  private readonly objects = new Map<string, RbacObject>();
  /** The bindings that name a user or a group, by their namespace and that subject. */
  private readonly bindings = new Map<string, RbacObject[]>();
  private readonly aggregated = new Map<RbacObject, readonly PolicyRule[]>();

  /** An object replaces an earlier one of the same name. */
  constructor(objects: readonly RbacObject[]) {
    for (const object of objects)
      this.objects.set(keyOf(object.kind, namespaceOf(object), object.metadata.name), object);
    for (const binding of this.objects.values()) {
      for (const subject of binding.subjects ?? []) {
        const key = keyOf(namespaceOf(binding), identityOf(subject, binding));
        if (this.bindings.get(key)?.push(binding) === undefined) this.bindings.set(key, [binding]);
      }
    }
  }

  authorize(query: AccessQuery): AccessDecision {
    if (query.user.groups.includes(PRIVILEGED_GROUP)) return { allowed: true, reason: '' };
    const identities = identitiesOf(query.user);
    const namespaces = 'path' in query || query.namespace === '' ? [''] : ['', query.namespace];
    const missing: string[] = [];
    for (const namespace of namespaces) {
      for (const binding of identities.flatMap((identity) => this.bindings.get(keyOf(namespace, identity)) ?? [])) {
        const { kind = '', name = '' } = binding.roleRef ?? {};
        const role = this.objects.get(keyOf(kind, kind === 'Role' ? namespace : '', name));
        if (role === undefined) missing.push(`${kind.toLowerCase()}.${RBAC_GROUP} ${JSON.stringify(name)} not found`);
        else if (this.rulesOf(role).some((rule) => rule && allows(rule, query))) {
          return { allowed: true, reason: `RBAC: allowed by ${describeGrant(binding, identities)}` };
        }
      }
    }
    return { allowed: false, reason: missing.length === 0 ? '' : `RBAC: ${describeErrors(missing)}` };
  }

  rulesOf(role: RbacObject): readonly PolicyRule[] {
    if (!role.aggregationRule) return role.rules ?? [];
    let rules = this.aggregated.get(role);
    if (rules === undefined) this.aggregated.set(role, (rules = this.aggregate(role)));
    return rules;
  }

  private aggregate(role: RbacObject): PolicyRule[] {
    const clusterRoles = [...this.objects.values()].filter(({ kind }) => kind === 'ClusterRole');
    const reached = new Set([role]);
    for (const { aggregationRule } of reached) {
      for (const selector of (aggregationRule?.clusterRoleSelectors ?? []).map(selectorOf)) {
        for (const other of clusterRoles) if (selects(selector, other.metadata.labels)) reached.add(other);
      }
    }
    // The controller overwrites an aggregating role's own rules. So they count only in a role exported from a cluster.
    const sources = [...reached].filter(
      ({ aggregationRule, metadata }) => !aggregationRule || metadata.resourceVersion,
    );
    return sources.flatMap(({ rules }) => rules ?? []);
  }
}

function keyOf(...parts: string[]): string {
  return parts.join('\0');
}

function namespaceOf({ kind, metadata }: RbacObject): string {
  return kind.startsWith('Cluster') ? '' : metadata.namespace || 'default';
}

function identitiesOf({ username, groups }: AccessSubject): string[] {
  return [keyOf('User', username), ...groups.map((group) => keyOf('Group', group))];
}

function identityOf(subject: RbacSubject | null, binding: RbacObject): string {
  if (subject?.kind !== 'ServiceAccount') return keyOf(subject?.kind ?? '', subject?.name ?? '');
  const namespace = subject.namespace || namespaceOf(binding);
  return namespace === '' ? '' : keyOf('User', `system:serviceaccount:${namespace}:${subject.name}`);
}

function allows(rule: PolicyRule, query: AccessQuery): boolean {
  const lists = (items: readonly string[] | undefined, ...wanted: string[]): boolean =>
    items?.some((item) => item === '*' || wanted.includes(item)) === true;
  if (!lists(rule.verbs, query.verb)) return false;
  if ('path' in query) {
    const covers = (url: string | null): boolean =>
      url === query.path || (url?.endsWith('*') === true && query.path.startsWith(url.replace(/(?<!\*)\*+$/, '')));
    return rule.nonResourceURLs?.some(covers) === true;
  }
  const { group, resource, subresource, name } = query;
  const spellings = subresource === '' ? [resource] : [`${resource}/${subresource}`, `*/${subresource}`];
  const isNamed = !rule.resourceNames?.length || rule.resourceNames.includes(name);
  return isNamed && lists(rule.apiGroups, group) && lists(rule.resources, ...spellings);
}

function describeGrant(binding: RbacObject, identities: readonly string[]): string {
  const namespace = namespaceOf(binding);
  const subject = binding.subjects!.find((candidate) => identities.includes(identityOf(candidate, binding)))!;
  const isAccount = subject.kind === 'ServiceAccount';
  const named = (kind = '', ...names: (string | undefined)[]): string =>
    `${kind} ${JSON.stringify(names.filter(Boolean).join('/'))}`;
  return [
    named(binding.kind, binding.metadata.name, namespace),
    `of ${named(binding.roleRef?.kind, binding.roleRef?.name)}`,
    `to ${named(subject.kind, subject.name, isAccount ? subject.namespace || namespace : undefined)}`,
  ].join(' ');
}
