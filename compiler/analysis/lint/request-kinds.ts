/** The kinds of request that a policy can meet. The analysis takes them one at a time. */
import type { MatchResources, Operation, ResourceRule } from '#k8s/api';
import type { ServedResource, Shape } from '#k8s/schema';
import { isExempt, resourceOf, ruleCovers } from '#k8s/admission';
import type { Loaded } from '#analysis/project';
import type { LintedPolicy } from './linted-policy.js';
import type { LintableBinding } from './manifests.js';
import { isMutating } from './manifests.js';

export interface RequestKind {
  /** The resource. Its kind is `*` if no schema is known, and so is a group or version that the policy gives as `*`. */
  readonly served: ServedResource;
  readonly operation: Operation;
  readonly shape: Shape;
  /** The only names that are matched, if there is such a list. */
  readonly names?: readonly string[];
  /** The bindings that match it. */
  readonly bindings: readonly Loaded<LintableBinding>[];
  /** The index of the policy's resource rule that covers it. */
  readonly rule: number;
}

const WRITES: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE'];

export function requestKindsOf(linted: LintedPolicy): RequestKind[] {
  const matches = [
    linted.manifest.spec.matchConstraints,
    ...linted.bindings.map(({ manifest }) => manifest.spec.matchResources),
  ];
  const resources = new Map<string, ServedResource>();
  for (const served of matches
    .flatMap((match) => match?.resourceRules ?? [])
    .flatMap((rule) => resourcesOf(rule, linted))) {
    resources.set([served.group, served.version, served.plural, served.subresource, served.scope].join(), served);
  }
  return [...resources.values()].flatMap((served) =>
    served.operations.flatMap((operation) => requestKindOf(linted, served, operation) ?? []),
  );
}

/** Undefined if the policy's rules, or those of each of its bindings, leave such requests out. */
export function requestKindOf(
  linted: LintedPolicy,
  served: ServedResource,
  operation: Operation,
): RequestKind | undefined {
  const { matchConstraints } = linted.manifest.spec;
  const equivalents = linted.catalogue.equivalentsOf(served);
  const rules = coveringRules(matchConstraints, served, operation, []);
  const bindings = linted.bindings.filter(
    ({ manifest }) => coveringRules(manifest.spec.matchResources, served, operation, equivalents) !== undefined,
  );
  if (
    !rules?.[0] ||
    (operation === 'DELETE' && isMutating(linted.manifest)) ||
    isExempt(resourceOf(served), linted.isStatic) ||
    (bindings.length === 0 && linted.bindings.length > 0)
  )
    return undefined;
  const isNamed = rules.every(({ resourceNames }) => resourceNames?.length);
  return {
    served,
    operation,
    shape: linted.shapeOf(served),
    names: isNamed ? rules.flatMap(({ resourceNames }) => resourceNames ?? []) : undefined,
    bindings,
    rule: matchConstraints.resourceRules!.indexOf(rules[0]),
  };
}

/** The rules that match. Undefined if the request is not matched; empty if there are no rules, so that everything is. */
function coveringRules(
  match: MatchResources | undefined,
  served: ServedResource,
  operation: Operation,
  equivalents: readonly ServedResource[],
): ResourceRule[] | undefined {
  const targets = match?.matchPolicy === 'Exact' ? [served] : [served, ...equivalents];
  const coversAny = (rule: ResourceRule): boolean => targets.some((target) => covers(rule, target, operation));
  if (match?.excludeResourceRules?.some((rule) => !rule.resourceNames?.length && coversAny(rule))) return undefined;
  const rules = match?.resourceRules?.filter(coversAny) ?? [];
  return rules.length > 0 || !match?.resourceRules?.length ? rules : undefined;
}

export function covers(rule: ResourceRule, served: ServedResource, operation: Operation): boolean {
  const requested = { resource: resourceOf(served), kind: served };
  const [subresource, isNamespaced] = [served.subresource ?? '', served.scope === 'Namespaced'];
  return ruleCovers(rule, { requested, equivalents: [], subresource, operation, isNamespaced }, requested);
}

/** The resources that a rule names. A made-up resource stands for `*` in every group, and for an unknown CRD. */
function resourcesOf(rule: ResourceRule, linted: LintedPolicy): ServedResource[] {
  return rule.resources.flatMap((pattern) => {
    const [plural = '', subresource] = pattern.split('/');
    return rule.apiGroups.flatMap((group): ServedResource[] => {
      const known = linted.resources.filter(
        (served) => (plural === '*' || served.plural === plural) && (group === '*' || served.group === group),
      );
      const isEverything = plural === '*' && group === '*' && ['status', '*', undefined].includes(subresource);
      if (known.length > 0 && !isEverything) return known;

      const scopes =
        plural === '*'
          ? (['Namespaced', 'Cluster'] as const)
          : ([rule.scope === 'Cluster' ? rule.scope : 'Namespaced'] as const);
      const version = rule.apiVersions[0] ?? '*';
      const standIns = scopes.flatMap((scope): ServedResource[] => {
        const whole = { group, version, plural, scope, kind: '*' };
        const part = {
          ...whole,
          subresource: subresource === '*' ? 'status' : subresource,
          operations: ['UPDATE'] as const,
        };
        return [{ ...whole, operations: WRITES }, ...(subresource === undefined ? [] : [part])];
      });
      return [...standIns, ...known.filter((served) => served.subresource === 'exec')];
    });
  });
}

/** `pods/exec`, as a rule names it. */
export function resourceName({ plural, subresource }: ServedResource): string {
  return subresource === undefined ? plural : `${plural}/${subresource}`;
}

/** "UPDATE of deployments" */
export function describeRequest({ operation, served }: RequestKind): string {
  const anything = served.scope === 'Cluster' ? 'a cluster-scoped object' : 'any object';
  return `${operation} of ${served.plural === '*' ? anything : resourceName(served)}`;
}
