import { stringifyJson, type Json } from '#base';
import type { MatchResources, ResourceRule } from '#k8s/api';
import type { Cluster } from '../cluster.js';
import { joinApiVersion } from '../group-version.js';
import type { AdmissionRequest } from '../review.js';
import { ruleCovers, type Route, type VersionedResource } from './route.js';
import { describeSelector, labelsOf, selectorOf, selects, type Selector } from './selector.js';

/** Why a policy or a binding does not match a request. */
export interface Mismatch {
  readonly part: 'resourceRules' | 'excludeResourceRules' | 'namespaceSelector' | 'objectSelector';
  readonly why: string;
}

/** A resource rule that covers the route. With no names, it covers every name. */
interface Cover {
  readonly target: VersionedResource;
  readonly names: readonly string[];
}

/** A policy's `matchConstraints` or a binding's `matchResources`, prepared for the requests of one route. */
export class Matcher {
  private readonly included: readonly Cover[];
  private readonly excluded: readonly Cover[];
  private readonly namespaceSelector: Selector;
  private readonly objectSelector: Selector;
  /** Set in the common case that the route alone decides, with no name or label to look at. */
  private readonly always: VersionedResource | undefined;

  constructor(
    match: MatchResources | null | undefined,
    private readonly route: Route,
    private readonly cluster: Cluster,
  ) {
    const equivalents = match?.matchPolicy === 'Exact' ? [] : route.equivalents;
    const coversOf = (rules: readonly ResourceRule[], targets: readonly VersionedResource[]): Cover[] =>
      rules.flatMap((rule) =>
        targets
          .filter((target) => ruleCovers(rule, route, target))
          .map((target) => ({ target, names: rule.resourceNames ?? [] })),
      );
    // Any rule for the version that was asked for comes before any for an equivalent one.
    const allCoversOf = (rules: readonly ResourceRule[]): Cover[] => [
      ...coversOf(rules, [route.requested]),
      ...coversOf(rules, equivalents),
    ];
    const rules = match?.resourceRules ?? [];
    this.included = rules.length === 0 ? [{ target: route.requested, names: [] }] : allCoversOf(rules);
    this.excluded = allCoversOf(match?.excludeResourceRules ?? []);
    this.namespaceSelector = selectorOf(match?.namespaceSelector);
    this.objectSelector = selectorOf(match?.objectSelector);
    const [first] = this.included;
    const conditions = [first?.names ?? [], this.excluded, this.namespaceSelector, this.objectSelector];
    this.always = conditions.every(({ length }) => length === 0) ? first?.target : undefined;
  }

  /** False only if no request of the route can match. */
  mayMatch(): boolean {
    return this.included.length > 0 && this.excluded.every(({ names }) => names.length > 0);
  }

  /** False only if no request of the route can match in the namespace of this one. */
  mayMatchNamespaceOf(request: AdmissionRequest): boolean {
    return !this.route.isNamespaced || this.selectsNamespace(request);
  }

  /** The version in which the request matches, or else the part that leaves it out. */
  match(request: AdmissionRequest): VersionedResource | Mismatch['part'] {
    if (this.always) return this.always;
    const target = findCover(this.included, request.name)?.target;
    if (target === undefined) return 'resourceRules';
    if (findCover(this.excluded, request.name)) return 'excludeResourceRules';
    if (!this.selectsNamespace(request)) return 'namespaceSelector';
    return this.selectsObject(request) ? target : 'objectSelector';
  }

  explain(part: Mismatch['part'], request: AdmissionRequest): Mismatch {
    const { requested, subresource, operation } = this.route;
    const resource = [joinApiVersion(requested.resource), requested.resource.resource, subresource].filter(Boolean);
    const action = `${operation} of ${resource.join('/')}`;
    const unselected = (whose: string, labels: Json | undefined, selector: Selector): string =>
      `${whose} has the labels ${stringifyJson(labels ?? {})}, which \`${describeSelector(selector)}\` does not select`;
    switch (part) {
      case 'resourceRules':
        return {
          part,
          why: `no rule covers ${action}${this.included.length > 0 ? ` named "${request.name ?? ''}"` : ''}`,
        };
      case 'excludeResourceRules':
        return { part, why: `${action} is excluded` };
      case 'namespaceSelector':
        return { part, why: unselected('the namespace', this.namespaceLabels(request), this.namespaceSelector) };
      case 'objectSelector':
        if (operation === 'CONNECT') return { part, why: 'no selector selects the options of a CONNECT' };
        return {
          part,
          why: unselected('the object', labelsOf(request.object ?? request.oldObject), this.objectSelector),
        };
    }
  }

  private selectsNamespace(request: AdmissionRequest): boolean {
    if (this.namespaceSelector.length === 0) return true;
    if (!request.namespace && this.route.requested.resource.resource !== 'namespaces') return true;
    return selects(this.namespaceSelector, this.namespaceLabels(request));
  }

  /** A Namespace is judged by its new labels when it is written whole, and otherwise by its stored ones. */
  private namespaceLabels(request: AdmissionRequest): Json | undefined {
    const { requested, subresource, operation, isNamespaced } = this.route;
    if (requested.resource.resource === 'namespaces' && !isNamespaced) {
      const own = subresource === '' && operation !== 'DELETE' ? request.object : request.oldObject;
      if (own) return labelsOf(own);
    }
    return labelsOf(this.cluster.namespace(request.namespace || (request.name ?? '')));
  }

  private selectsObject({ object, oldObject }: AdmissionRequest): boolean {
    const selector = this.objectSelector;
    if (selector.length === 0) return true;
    // The options of a CONNECT have no metadata, so not even `DoesNotExist` selects them.
    if (this.route.operation === 'CONNECT') return false;
    if (object && selects(selector, labelsOf(object))) return true;
    return Boolean(oldObject) && selects(selector, labelsOf(oldObject));
  }
}

function findCover(covers: readonly Cover[], name: string | undefined): Cover | undefined {
  for (const cover of covers) if (cover.names.length === 0 || cover.names.includes(name ?? '')) return cover;
  return undefined;
}
