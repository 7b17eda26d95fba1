/** A rule is translated once for each kind that it matches. Those that come out alike are joined afterwards. */
import type { JsonObject } from '#base';
import type { Operation } from '#k8s/api';
import type { Catalogue, ServedResource } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { controllersOf, ruleForController, templatePathOf } from './autogen.js';
import type { KyvernoRule } from './cluster-policy.js';
import { malformed, objectAt } from './fields.js';
import { filtersOf, kindsIn, parseKind, type KindSelector } from './filters.js';
import { InferredPart } from './symbolic/inferred.js';
import { fitsWildcard, hasWildcard } from './symbolic/scalars.js';

export type MatchedKind = KnownKind | UnknownKinds;

export interface KnownKind {
  readonly served: ServedResource;
  /** The kind that Kyverno matches. For a subresource it is the parent's. */
  readonly kind: string;
}

/** Kinds that are named with a wildcard, or whose CRD is not in the input. */
export interface UnknownKinds extends Omit<KindSelector, 'kind'> {
  readonly served?: undefined;
  readonly kinds: readonly string[];
  readonly inferred: InferredPart;
}

export interface RuleVariant {
  /** The rule as Kyverno runs it on this kind. For a workload it is rewritten, and has another name. */
  readonly rule: JsonObject;
  readonly matched: MatchedKind;
  readonly operations: readonly Operation[];
  /** Set if a Pod rule is extended to workloads: where this kind has its Pod template. */
  readonly templatePath?: readonly string[];
}

/** `unknown` keeps one type for each set of unknown kinds, which all rules of a module add to. */
export function variantsOf(
  { value, policy }: KyvernoRule,
  catalogue: Catalogue,
  unknown = new Map<string, UnknownKinds>(),
): RuleVariant[] {
  const { filters, needsAll } = filtersOf(objectAt(value, 'match'));
  const naming = needsAll ? filters.filter((filter) => kindsIn(filter).length > 0).slice(0, 1) : filters;
  if (naming.length === 0 || naming.some((filter) => kindsIn(filter).length === 0))
    throw malformed('its `match` names no kind');
  const controllers = controllersOf(policy.value, value);
  const own = matchedKindsOf(naming.flatMap(kindsIn), catalogue, unknown).map((matched): RuleVariant => {
    const isExtended = controllers.length > 0 && matched.served?.kind === 'Pod';
    return { rule: value, matched, operations: operationsOf(matched), templatePath: isExtended ? [] : undefined };
  });
  const extended = controllers.flatMap((kind) =>
    knownKindsOf(parseKind(kind), catalogue)
      .filter(({ served }) => !served.schema)
      .map((matched) => ({
        rule: ruleForController(value, kind),
        matched,
        operations: operationsOf(matched),
        templatePath: templatePathOf(kind),
      })),
  );
  return [...own, ...extended];
}

/** Whether the rule names a kind that is known here without its group, so that Kyverno matches it in any group. */
export function namesKindWithoutGroup({ value }: KyvernoRule, catalogue: Catalogue): boolean {
  return filtersOf(objectAt(value, 'match'))
    .filters.flatMap(kindsIn)
    .map(parseKind)
    .some((selector) => hasWildcard(selector.group) && knownKindsOf(selector, catalogue).length > 0);
}

function operationsOf(matched: MatchedKind): readonly Operation[] {
  return (
    matched.served?.operations ?? [
      'CREATE',
      'UPDATE',
      'DELETE',
      ...((matched as UnknownKinds).subresource ? (['CONNECT'] as const) : []),
    ]
  );
}

function matchedKindsOf(
  texts: readonly string[],
  catalogue: Catalogue,
  unknown: Map<string, UnknownKinds>,
): MatchedKind[] {
  const known = new Map<ServedResource, KnownKind>();
  const others = new Map<string, KindSelector[]>();
  for (const selector of texts.map(parseKind)) {
    const { group, version, kind, subresource } = selector;
    if (kind === '' || kind.includes('{{')) throw malformed('its `match` has a kind that Kyverno cannot read');
    const found = hasWildcard(kind) ? [] : knownKindsOf(selector, catalogue);
    for (const one of found) known.set(one.served, one);
    if (found.length > 0) continue;
    if (subresource !== '')
      throw new Untranslatable(
        `it matches the subresource ${subresource} of ${kind}, which vapc does not know`,
        'name the kind, and import its CRD with the policy',
      );
    others.set(`${group}/${version}`, [...(others.get(`${group}/${version}`) ?? []), selector]);
  }
  const unknownKinds = [...others].map(([where, selectors]) => {
    const kinds = [...new Set(selectors.map(({ kind }) => kind))];
    const key = `${where}/${kinds.join()}`;
    if (!unknown.has(key)) unknown.set(key, { ...selectors[0]!, kinds, inferred: new InferredPart() });
    return unknown.get(key)!;
  });
  return [...known.values(), ...unknownKinds];
}

function knownKindsOf({ group, version, kind, subresource }: KindSelector, catalogue: Catalogue): KnownKind[] {
  return (
    catalogue.resources
      .filter(
        (one) =>
          !one.subresource && one.kind === kind && fitsWildcard(one.group, group) && fitsWildcard(one.version, version),
      )
      .flatMap((parent) => [parent, ...catalogue.subresourcesOf(parent)])
      // Kyverno shows a rule for Pods the ephemeral containers that are added to one.
      .filter(
        (one) =>
          fitsWildcard(one.subresource ?? '', subresource) ||
          (one.plural === 'pods' && one.subresource === 'ephemeralcontainers'),
      )
      .map((served) => ({ served, kind }))
  );
}
