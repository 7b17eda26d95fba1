/** Resource rules and label selectors, as conditions on an unknown request. They mirror `k8s/matching/`. */
import type { LabelSelector, MatchResources, ResourceRule } from '#k8s/api';
import { selectorOf } from '#k8s/admission';
import { areEqual } from '../cel/collections.js';
import { isDefined, NULL_VALUE, text, type SymbolicValue } from '../cel/value.js';
import { and, every, not, or, some } from '../logic/boolean.js';
import { constant, FALSE, TRUE, type Term } from '../logic/term.js';
import { isOneOf } from '../text/terms.js';
import { member, type UnknownRequest, type RequestView } from './request.js';

/** Each version in which the request can match, with the condition under which it does. */
export function matchesOf(
  match: MatchResources | undefined,
  request: UnknownRequest,
): { view: RequestView; when: Term }[] {
  const asked = request.views[0]!;
  const equivalents = match?.matchPolicy === 'Exact' ? [] : request.views.slice(1);
  // Any rule for the version that was asked for comes before any for an equivalent one.
  const coversOf = (rules: readonly ResourceRule[]): { view: RequestView; when: Term }[] =>
    [[asked], equivalents].flatMap((views) =>
      rules.flatMap((rule) => views.map((view) => ({ view, when: ruleCovers(rule, view, request) }))),
    );
  const included = match?.resourceRules?.length ? coversOf(match.resourceRules) : [{ view: asked, when: TRUE }];
  const isExcluded = some(coversOf(match?.excludeResourceRules ?? []).map(({ when }) => when));

  const chosen = new Map<RequestView, Term>();
  let isCovered = FALSE;
  for (const { view, when } of included) {
    const isOnlyView = included.every((other) => other.view === view || other.when === FALSE);
    chosen.set(view, or(chosen.get(view) ?? FALSE, isOnlyView ? when : and(when, not(isCovered))));
    isCovered = or(isCovered, when);
  }
  if (isCovered === FALSE) return [];
  const isSelected = and(
    selectsNamespace(match?.namespaceSelector, request),
    selectsObject(match?.objectSelector, request),
  );
  return [...chosen]
    .map(([view, when]) => ({ view, when: and(when, not(isExcluded), isSelected) }))
    .filter(({ when }) => when !== FALSE);
}

function ruleCovers(rule: ResourceRule, view: RequestView, request: UnknownRequest): Term {
  const lists = (items: readonly string[], term: Term): Term => (items.includes('*') ? TRUE : isOneOf(term, items));
  const coversResource = (pattern: string): Term => {
    const [plural = '', subresource = ''] = pattern.split(/\/(.*)/);
    return and(lists([plural], view.resource), lists([subresource], view.subresource));
  };
  const names = rule.resourceNames ?? [];
  return and(
    view.isServed,
    rule.scope === 'Cluster' ? not(request.isNamespaced) : rule.scope === 'Namespaced' ? request.isNamespaced : TRUE,
    lists(rule.operations, constant(request.route.operation)),
    lists(rule.apiGroups, view.group),
    lists(rule.apiVersions, view.version),
    some(rule.resources.map(coversResource)),
    names.length === 0 ? TRUE : some(names.map((name) => areEqual(request.name, text(name)))),
  );
}

export function selects(selector: LabelSelector | undefined, object: SymbolicValue): Term {
  return every(
    selectorOf(selector).map(({ key, operator, values }) => {
      const label = member(object, 'metadata', 'labels', key);
      const byValue = operator === 'In' || operator === 'NotIn';
      const isFound = byValue
        ? some((values ?? []).map((value) => areEqual(label, text(value ?? ''))))
        : isDefined(label);
      return operator === 'In' || operator === 'Exists' ? isFound : not(isFound);
    }),
  );
}

function selectsNamespace(selector: LabelSelector | undefined, request: UnknownRequest): Term {
  if (!request.isOfNamespace) return or(not(request.isNamespaced), selects(selector, request.namespaceObject));
  const { object, oldObject } = request.views[0]!;
  const { served, operation } = request.route;
  return selects(selector, !served?.subresource && operation !== 'DELETE' ? object : oldObject);
}

function selectsObject(selector: LabelSelector | undefined, request: UnknownRequest): Term {
  if (selectorOf(selector).length === 0) return TRUE;
  if (request.route.operation === 'CONNECT') return FALSE;
  const { object, oldObject } = request.views[0]!;
  return some([object, oldObject].filter((each) => each !== NULL_VALUE).map((each) => selects(selector, each)));
}
