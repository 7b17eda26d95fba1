/**
 * Splits all requests into routes, each of which is a question of its own. A known resource has a route for each
 * operation, in which its kind and shape are fixed. One more, in which the resource is unknown, stands for all others.
 */
import { isDeepStrictEqual } from 'node:util';
import { isStaticName, type Operation, type ResourceRule } from '#k8s/api';
import { builtinData, existsIn, type ServedResource } from '#k8s/schema';
import { isExempt, kindOf, resourceOf, routeOf, ruleCovers, type Route as KnownRoute } from '#k8s/admission';
import { and, every, implies, not, some } from '../logic/boolean.js';
import type { Term } from '../logic/term.js';
import { is, isOneOf } from '../text/terms.js';
import type { Setting } from './setting.js';

export interface Endpoint {
  readonly group: Term;
  readonly version: Term;
  readonly resource: Term;
  readonly subresource: Term;
}

export interface RequestRoute {
  readonly operation: Operation;
  readonly served?: ServedResource;
  /** The other versions that serve the same objects. */
  readonly equivalents: readonly ServedResource[];
  /** For the unknown resource: that it can exist, and has no route of its own. */
  readonly isOther?: (endpoint: Endpoint) => Term;
  /** For the unknown resource: the versions that it may also be served in. */
  readonly possibleVersions?: readonly string[];
}

/**
 * Where wildcards match more resources than this,
 * only some get a route of their own: those that a policy names, those with several versions, and a few more.
 */
const MOST_UNNAMED = 16;
const REPRESENTATIVES = ['configmaps', 'pods', 'namespaces', 'clusterroles'];

const pluralOf = (pattern: string): string => pattern.split('/')[0]!;

const builtinGroupsOf = (): string[] => [...new Set(builtinData().resources.map(({ group }) => group))];

export const isBuiltinGroup = (group: Term): Term => isOneOf(group, builtinGroupsOf());

/** With `isExact`, only requests in a version that a rule names are of interest. */
export function routesOf(setting: Setting, isExact = false): RequestRoute[] {
  const { cluster, subjects, kubernetes } = setting;
  const rules = subjects.flatMap(({ manifest }) => manifest.spec.matchConstraints.resourceRules ?? []);
  const covers = (rule: ResourceRule, route: KnownRoute): boolean =>
    [route.requested, ...route.equivalents].some((target) => ruleCovers(rule, route, target));
  const isStatic = subjects.some(({ manifest }) => isStaticName(manifest.metadata.name, kubernetes));
  const known = cluster.catalogue.resources
    .filter((served) => !isExempt(resourceOf(served), isStatic))
    .filter((served) => existsIn(served, kubernetes))
    .flatMap((served) =>
      served.operations.map((operation) => ({ served, route: knownRoute(served, operation, setting) })),
    )
    .filter(({ route }) => rules.some((rule) => covers(rule, route)));

  const words = new Set(
    JSON.stringify(subjects.map(({ manifest, bindings }) => [manifest.spec, bindings])).match(/\w+/g),
  );
  const isMany = new Set(known.map(({ served }) => served)).size > MOST_UNNAMED;
  const firsts = rules.map((rule) => known.find(({ route }) => covers(rule, route))?.served);
  const hasRoute = (served: ServedResource): boolean =>
    !isMany ||
    [served.plural, served.kind].some((word) => words.has(word) || REPRESENTATIVES.includes(word)) ||
    served.operations.includes('CONNECT') ||
    cluster.catalogue.equivalentsOf(served).length > 0 ||
    firsts.includes(served) ||
    !setting.isDefined(served);

  // The versions that a rule names come first, since what is asked of them is seen with no conversion.
  const isDirect = (route: KnownRoute): number =>
    Number(rules.some((rule) => ruleCovers(rule, route, route.requested)));
  // Then what is stored comes before a subresource or a Binding, which a server takes only if their subject exists.
  const isAction = ({ subresource, operations }: ServedResource): number =>
    Number(subresource !== undefined || !operations.includes('UPDATE'));
  const routes = known
    .filter(({ served }) => hasRoute(served))
    .sort((a, b) => isDirect(b.route) - isDirect(a.route) || isAction(a.served) - isAction(b.served))
    .map(({ served, route: { operation, equivalents } }): RequestRoute => {
      const others = equivalents.map(({ resource }) => cluster.catalogue.byResource(resource, served.subresource)!);
      return { served, operation, equivalents: others };
    });
  const rest = [...new Set(known.map(({ served }) => served).filter((served) => !hasRoute(served)))];
  return [...routes, ...otherRoutes(rules, rest, isExact ? [] : versionsThatMatter(setting), setting)];
}

/**
 * A kind with no CRD may be served in any versions, and `matchPolicy: Equivalent` converts a request to one that a rule
 * names. That shows nothing new if all policies have the same rules, and none reads which version was asked for.
 */
function versionsThatMatter({ subjects }: Setting): string[] {
  const matches = subjects.map(({ manifest, bindings }) =>
    [manifest.spec.matchConstraints, ...bindings.map(({ spec }) => spec.matchResources)].map((match) => ({
      rules: [match?.resourceRules ?? [], match?.excludeResourceRules ?? []],
      isExact: match?.matchPolicy === 'Exact',
    })),
  );
  const readsVersion = /request(Kind|Resource)|request\W+resource\b/;
  const isAlike = matches.every(
    (each) => isDeepStrictEqual(each, matches[0]) && each.slice(1).every(({ rules }) => rules.flat().length === 0),
  );
  const texts = subjects.map(({ manifest }) =>
    JSON.stringify(manifest.spec).replaceAll('authorizer.requestResource', ''),
  );
  if (isAlike && !texts.some((text) => readsVersion.test(text))) return [];
  const named = matches.flat().flatMap(({ rules }) => rules.flat().flatMap(({ apiVersions }) => apiVersions));
  return [...new Set(named)].filter((version) => version !== '*');
}

function knownRoute(served: ServedResource, operation: Operation, { cluster }: Setting): KnownRoute {
  const namespace = served.scope === 'Namespaced' ? 'default' : undefined;
  const request = { kind: kindOf(served), resource: resourceOf(served), subResource: served.subresource };
  return routeOf({ ...request, operation, namespace }, cluster);
}

/** `rest` are the known resources that match and have no route of their own. */
function otherRoutes(
  rules: readonly ResourceRule[],
  rest: readonly ServedResource[],
  possibleVersions: readonly string[],
  setting: Setting,
): RequestRoute[] {
  const builtinGroups = builtinGroupsOf();
  const custom = setting.cluster.catalogue.resources.filter(({ group }) => !builtinGroups.includes(group));
  // Kubernetes' own groups serve nothing else, unless a rule names what vapc has never heard of, such as an alpha API.
  const unheardOf = rules
    .flatMap(({ resources }) => resources.map(pluralOf))
    .filter(
      (plural) => plural !== '*' && !setting.cluster.catalogue.resources.some((known) => known.plural === plural),
    );

  const isOther = ({ group, version, resource, subresource }: Endpoint): Term => {
    const isOf = (served: ServedResource): Term => and(is(group, served.group), is(resource, served.plural));
    const isExactly = (served: ServedResource): Term =>
      and(isOf(served), is(version, served.version), is(subresource, served.subresource ?? ''));
    const isUnknown = every([
      implies(isOneOf(group, builtinGroups), isOneOf(resource, unheardOf)),
      not(is(resource, 'namespaces')),
      ...custom.map((served) => not(setting.isDefined(served) ? isOf(served) : isExactly(served))),
    ]);
    return some([isUnknown, ...rest.map(isExactly)]);
  };

  const namesOnlyKnown = ({ apiGroups, apiVersions, resources }: ResourceRule): boolean =>
    apiGroups.every((group) =>
      resources.every((pattern) => {
        if (builtinGroups.includes(group)) return !unheardOf.includes(pluralOf(pattern));
        const family = custom.filter((served) => served.group === group && served.plural === pluralOf(pattern));
        const isServed = (version: string): boolean =>
          family.some((s) => s.version === version && [s.plural, s.subresource].filter(Boolean).join('/') === pattern);
        return (
          family.some((served) => setting.isDefined(served)) ||
          (possibleVersions.length === 0 && apiVersions.every(isServed))
        );
      }),
    );
  const open = rest.length > 0 ? rules : rules.filter((rule) => !namesOnlyKnown(rule));
  return (['CREATE', 'UPDATE', 'DELETE'] as const)
    .filter((operation) => open.some(({ operations }) => operations.includes(operation) || operations.includes('*')))
    .map((operation) => ({ operation, equivalents: [], isOther, possibleVersions }));
}
