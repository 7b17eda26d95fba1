/** `match`, `exclude` and PolicyExceptions, as tests on a request whose kind and operation are known. */
import { cloneJson, stringifyJson, valueAt, type Document, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { identityOf } from '../translations.js';
import { conditionsOf } from './conditions.js';
import { malformed, objectAt, objectsAt, requireKnownKeys, textAt, textMapAt, textsAt } from './fields.js';
import { filtersOf, kindsIn, parseKind } from './filters.js';
import { kyvernoKindOf } from './other-kinds.js';
import { needsRoles, valueUnder, type SymbolicRequest } from './request.js';
import { some } from './symbolic/lists.js';
import { and, not, or, type Formula } from './symbolic/logic.js';
import { asText, fitsWildcard, hasWildcard, matchesWildcard, textEquals } from './symbolic/scalars.js';
import { either, holdsOf, memberOf, textTerm, valueOf, type SymbolicValue, type TextTerm } from './symbolic/values.js';
import type { VariableScope } from './variables.js';
import type { RuleVariant } from './variants.js';

const fitsAny = (text: TextTerm, patterns: readonly string[]): Formula =>
  or(...patterns.map((pattern) => matchesWildcard(text, textTerm(pattern))));

const ifText = (value: SymbolicValue, test: (text: TextTerm) => Formula): Formula =>
  holdsOf(value, (term) => term?.family === 'string' && test(term));

/** Whether the rule's `match` holds. A namespaced Policy matches only in its namespace. */
export function isMatched(policy: Document, request: SymbolicRequest): Formula {
  const { kind, namespace } = identityOf(policy);
  if (kind === 'Policy' && !namespace)
    throw malformed('it is a Policy with no `metadata.namespace`, so vapc cannot tell where it applies');
  const isInScope = kind !== 'Policy' || textEquals(request.namespace, textTerm(namespace!));
  return and(isInScope, blockHolds(objectAt(request.setting.variant.rule, 'match'), request));
}

/** Takes a `namespaceSelector` out of `match`, where the policy's own option of that name means the same. */
export function withSelectorLifted(variant: RuleVariant): { variant: RuleVariant; namespaceSelector?: JsonObject } {
  const rule = cloneJson(variant.rule);
  const resources = filtersOf(objectAt(rule, 'match')).filters.map((filter) => objectAt(filter, 'resources'));
  const selectors = resources.map((one) => objectAt(one, 'namespaceSelector'));
  const texts = new Set(selectors.map((selector) => stringifyJson(selector ?? null)));
  if (
    variant.matched.served?.scope !== 'Namespaced' ||
    !selectors[0] ||
    texts.size > 1 ||
    hasWildcard([...texts].join())
  )
    return { variant };
  for (const one of resources) delete one!['namespaceSelector'];
  return { variant: { ...variant, rule }, namespaceSelector: selectors[0] };
}

export function isExcluded(request: SymbolicRequest): Formula {
  return blockHolds(objectAt(request.setting.variant.rule, 'exclude'), request);
}

/** The PolicyExceptions that name a policy. */
export function exceptionsOf(policy: Document, documents: readonly Document[]): Document[] {
  return documents.filter(
    (one) => kyvernoKindOf(one.value) === 'PolicyException' && excusedRulesOf(one, policy).length > 0,
  );
}

function excusedRulesOf(exception: Document, policy: Document): string[] {
  const { kind, name, namespace } = identityOf(policy);
  const entries = valueAt(exception.value, ['spec', 'exceptions']);
  return (Array.isArray(entries) ? entries : [])
    .filter((entry) => valueAt(entry, ['policyName']) === (kind === 'Policy' ? `${namespace}/${name}` : name))
    .flatMap((entry) => textsAt(entry, 'ruleNames'));
}

/** Whether an exception applies. For a workload it has to name the rule with its `autogen-` prefix. */
export function isExcepted(policy: Document, exceptions: readonly Document[], scope: VariableScope): Formula {
  const ruleName = textAt(scope.request.setting.variant.rule, 'name')!;
  const applying = exceptions.filter((one) => excusedRulesOf(one, policy).some((name) => fitsWildcard(ruleName, name)));
  const verdicts = applying.map((exception) => {
    const spec = objectAt(exception.value, 'spec');
    if (objectsAt(spec, 'podSecurity').length > 0)
      throw new Untranslatable(
        `the PolicyException ${identityOf(exception).name} exempts from single Pod Security controls`,
        'move them into the `exclude` of `podSecurity`',
      );
    const match = objectAt(spec, 'match');
    const isListed = objectsAt(match, 'any').length + objectsAt(match, 'all').length > 0;
    const matches = isListed && blockHolds(match, scope.request, true);
    const { holds, fails } =
      matches === false ? { holds: false, fails: false } : conditionsOf(spec?.['conditions'], scope);
    return { holds: and(matches, holds), fails: and(matches, fails) };
  });
  // An error in one exception voids them all.
  return and(not(or(...verdicts.map(({ fails }) => fails))), or(...verdicts.map(({ holds }) => holds)));
}

function blockHolds(block: Json | undefined, request: SymbolicRequest, isOfException = false): Formula {
  const { filters, needsAll } = filtersOf(block);
  const results = filters.map((filter) => filterHolds(filter, request, isOfException));
  return needsAll ? and(...results) : or(...results);
}

function filterHolds(filter: JsonObject, request: SymbolicRequest, isOfException: boolean): Formula {
  const resources = objectAt(filter, 'resources');
  requireKnownKeys(filter, 'a filter', 'resources subjects roles clusterRoles any all');
  requireKnownKeys(
    resources,
    '`resources`',
    'kinds name names namespaces annotations selector namespaceSelector operations',
  );
  const unless = <T>(items: readonly T[], test: (items: readonly T[]) => Formula): Formula[] =>
    items.length === 0 ? [] : [test(items)];
  const metadata = (key: string): SymbolicValue => valueUnder(request.subject, ['metadata', key]);
  const name = asText(metadata('name'), '');
  const isNamespace = textEquals(request.kindPart('kind'), textTerm('Namespace'));
  const [selector, namespaceSelector] = [objectAt(resources, 'selector'), objectAt(resources, 'namespaceSelector')];
  const tests = [
    ...unless(
      textsAt(resources, 'operations'),
      (operations) => isOfException || operations.includes(request.setting.operation),
    ),
    ...unless(kindsIn(filter), (kinds) => or(...kinds.map((kind) => isOfKind(kind, request)))),
    ...unless(textsAt(resources, 'namespaces'), (patterns) =>
      ifText(either(isNamespace, valueOf(name), valueOf(request.namespace)), (text) => fitsAny(text, patterns)),
    ),
    ...unless([textAt(resources, 'name') ?? ''].filter(Boolean), (patterns) => fitsAny(name, patterns)),
    ...unless(textsAt(resources, 'names'), (patterns) => fitsAny(name, patterns)),
    ...Object.entries(textMapAt(resources, 'annotations')).map(([key, value]) =>
      hasEntry(metadata('annotations'), key, value),
    ),
    ...(selector ? [selects(selector, metadata('labels'))] : []),
    ...(namespaceSelector
      ? [
          or(
            and(isNamespace, isOfException),
            and(not(isNamespace), selects(namespaceSelector, request.namespaceLabels)),
          ),
        ]
      : []),
    ...unless(
      objectsAt(filter, 'subjects'),
      (subjects) => !request.setting.isOfStoredObject && or(...subjects.map((one) => isCaller(one, request.userInfo))),
    ),
  ];
  const result = and(...tests);
  if (result !== false && textsAt(filter, 'roles').length + textsAt(filter, 'clusterRoles').length > 0)
    throw needsRoles();
  return tests.length > 0 && result;
}

function isOfKind(text: string, request: SymbolicRequest): Formula {
  const selector = parseKind(text);
  const { served } = request.setting.variant.matched;
  const isEphemeral = served?.plural === 'pods' && served.subresource === 'ephemeralcontainers';
  const parts = (['group', 'version', 'kind'] as const).map((part) =>
    matchesWildcard(request.kindPart(part), textTerm(selector[part])),
  );
  return and(isEphemeral || fitsWildcard(served?.subresource ?? '', selector.subresource), ...parts);
}

function hasEntry(map: SymbolicValue, key: string, value: string): Formula {
  const fitsValue = (member: SymbolicValue): Formula => ifText(member, (text) => fitsAny(text, [value]));
  if (!hasWildcard(key)) return fitsValue(memberOf(map, key));
  return holdsOf(
    map,
    (term) =>
      term?.family === 'map' &&
      some(term.keys(), (name) => and(fitsAny(asText(name), [key]), fitsValue(memberOf(map, asText(name))))),
  );
}

/** A label selector. Kyverno allows wildcards in `matchLabels`. */
export function selects(selector: JsonObject, labels: SymbolicValue): Formula {
  requireKnownKeys(selector, 'a selector', 'matchLabels matchExpressions');
  const expressions = objectsAt(selector, 'matchExpressions').map((expression) => {
    const [label, operator] = [memberOf(labels, textAt(expression, 'key') ?? ''), textAt(expression, 'operator')];
    const values = textsAt(expression, 'values');
    if (values.some(hasWildcard))
      throw malformed('a selector has a wildcard in `matchExpressions`, where it matches nothing');
    const isIn = ifText(label, (text) => fitsAny(text, values));
    if (operator === 'In' || operator === 'NotIn') return operator === 'In' ? isIn : not(isIn);
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return operator === 'Exists' ? not(label.isNull) : label.isNull;
    throw malformed(`a selector has the operator \`${operator}\``);
  });
  return and(
    ...Object.entries(textMapAt(selector, 'matchLabels')).map(([key, value]) => hasEntry(labels, key, value)),
    ...expressions,
  );
}

function isCaller(subject: JsonObject, userInfo: SymbolicValue): Formula {
  const [kind, name = '', namespace = ''] = ['kind', 'name', 'namespace'].map((key) => textAt(subject, key));
  if (kind === 'Group')
    return holdsOf(
      memberOf(userInfo, 'groups'),
      (groups) => groups?.family === 'list' && some(groups, (group) => fitsAny(asText(group), [name])),
    );
  if (kind !== 'User' && kind !== 'ServiceAccount') return false;
  return fitsAny(asText(memberOf(userInfo, 'username')), [
    kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`,
  ]);
}
