/** Where a ClusterPolicy's `cel` rule applies: its `match`, `exclude`, preconditions and exceptions, without the CEL. */
import { cloneJson, stringifyJson, type Document, type JsonObject } from '#base';
import type { LabelSelector, Operation, ResourceRule } from '#k8s/api';
import { Untranslatable, type ImportContext } from '../format.js';
import type { KyvernoRule } from '../kyverno/cluster-policy.js';
import { conditionsOf } from '../kyverno/conditions.js';
import { objectAt, objectsAt } from '../kyverno/fields.js';
import { filtersOf } from '../kyverno/filters.js';
import { isExcepted, isExcluded, isMatched } from '../kyverno/match.js';
import { functionLines } from '../kyverno/module.js';
import { SymbolicRequest } from '../kyverno/request.js';
import { enforcementOf, ignoresErrors, isEnforced } from '../kyverno/settings.js';
import { and, not, type Formula } from '../kyverno/symbolic/logic.js';
import { formulaCode } from '../kyverno/symbolic/print.js';
import { hasWildcard } from '../kyverno/symbolic/scalars.js';
import { VariableScope, newRecords, type ScopeRecords } from '../kyverno/variables.js';
import { variantsOf, type RuleVariant } from '../kyverno/variants.js';
import { namesIn } from '../names.js';
import { differencesInCode, type KnownDifference } from '../known-differences.js';

/** The kinds and operations on which a rule has the same conditions and the same action. They become one policy. */
export interface RulePlace {
  /** The members of `when`, as TypeScript. */
  readonly when: readonly string[];
  readonly enforces: boolean;
  readonly operations: Map<RuleVariant, Operation[]>;
  readonly namespaceSelector?: LabelSelector;
  readonly differences: KnownDifference[];
}

export function placesOf(given: KyvernoRule, exceptions: readonly Document[], { known }: ImportContext): RulePlace[] {
  const isNamespaced = variantsOf(given, known.catalogue).every(
    ({ matched }) => matched.served?.scope === 'Namespaced',
  );
  const { rule, namespaceSelector } = isNamespaced ? withoutNamespaceSelector(given) : { rule: given };
  const enforcement = enforcementOf(rule.policy.value, rule.value);
  // Kyverno makes no report on a deletion, so Audit does nothing there.
  const actsOnDeletion = (enforces: boolean): boolean =>
    enforces || enforcement.warns || stringifyJson(rule.value).includes('DELETE');
  const places = new Map<string, RulePlace>();
  for (const variant of variantsOf(rule, known.catalogue)) {
    for (const operation of variant.operations) {
      const request = new SymbolicRequest({ variant, operation });
      const records = newRecords();
      const tests = testsOf(rule, request, exceptions, records);
      const enforced = isEnforced(enforcement, request);
      for (const enforces of [true, false].filter((one) => operation !== 'DELETE' || actsOnDeletion(one))) {
        const all = Object.entries({
          ...tests,
          ...(enforces ? { enforcedHere: enforced } : { auditedHere: not(enforced) }),
        });
        if (all.some(([, formula]) => formula === false)) continue;
        const when = all.flatMap(([name, formula]) => (formula === true ? [] : conditionCode(name, formula)));
        const key = JSON.stringify([when, enforces]);
        const place = places.get(key) ?? {
          when,
          enforces,
          namespaceSelector,
          operations: new Map<RuleVariant, Operation[]>(),
          differences: differencesInCode(when.join()),
        };
        place.differences.push(...records.differences);
        place.operations.set(variant, [...(place.operations.get(variant) ?? []), operation]);
        places.set(key, place);
      }
    }
  }
  if (places.size > 0) return [...places.values()];
  throw new Untranslatable('it matches no request', 'correct its `match`, `exclude` or preconditions, or delete it');
}

function testsOf(
  { policy }: KyvernoRule,
  request: SymbolicRequest,
  exceptions: readonly Document[],
  records: ScopeRecords,
): Record<string, Formula> {
  const { rule } = request.setting.variant;
  const matched = isMatched(policy, request);
  if (matched === false) return { matched };
  const scope = new VariableScope(request, records).withContext(objectsAt(rule, 'context'));
  const { holds, fails } = conditionsOf(rule['preconditions'], scope);
  const notExcepted = not(isExcepted(policy, exceptions, scope));
  const help = 'write them as `celPreconditions`, and import it again';
  if (records.configMap) throw new Untranslatable('its preconditions read a ConfigMap, beside a rule in CEL', help);
  if (fails !== false && !ignoresErrors(policy.value))
    throw new Untranslatable('its preconditions fail where a field is absent, beside a rule in CEL', help);
  return { matched, notExcluded: not(isExcluded(request)), preconditions: and(not(fails), holds), notExcepted };
}

function conditionCode(name: string, formula: Formula): string {
  const code = functionLines(name, formulaCode(formula)).join('\n').replace(/,$/, '');
  if (!namesIn(`({ ${code} })`).has('namespaceObject')) return code;
  throw new Untranslatable(
    'its `namespaceSelector` cannot be written as one selector for the whole rule',
    'test `namespaceObject` in its expressions, and import it again',
  );
}

/** A match condition cannot read the Namespace. So a selector that all of `match` requires, or that alone excludes, is taken out. */
function withoutNamespaceSelector(given: KyvernoRule): { rule: KyvernoRule; namespaceSelector?: LabelSelector } {
  const value = cloneJson(given.value);
  const selectorIn = (filter: JsonObject): LabelSelector | undefined =>
    objectAt(objectAt(filter, 'resources'), 'namespaceSelector');
  const requirementsIn = (filter: JsonObject): Requirement[] => {
    const { matchLabels = {}, matchExpressions = [] } = selectorIn(filter) ?? {};
    const labels = Object.entries(matchLabels).map(([key, text]): Requirement => ({
      key,
      operator: 'In',
      values: [text],
    }));
    const all = [...labels, ...matchExpressions];
    return hasWildcard(JSON.stringify(all)) ? [] : all;
  };
  const required: Requirement[] = [];
  const take = (filter: JsonObject, requirements: readonly Requirement[]): void => {
    required.push(...requirements);
    delete objectAt(filter, 'resources')!['namespaceSelector'];
  };

  const match = filtersOf(objectAt(value, 'match'));
  const isShared = match.needsAll || new Set(match.filters.map((one) => JSON.stringify(selectorIn(one)))).size === 1;
  for (const filter of isShared ? match.filters : []) {
    const requirements = requirementsIn(filter);
    // Under `all`, a filter that is left empty would match nothing.
    if (requirements.length > 0 && Object.keys(objectAt(filter, 'resources')!).length > 1) take(filter, requirements);
  }
  const exclude = filtersOf(objectAt(value, 'exclude'));
  for (const filter of exclude.needsAll && exclude.filters.length > 1 ? [] : exclude.filters) {
    const [only, another] = requirementsIn(filter);
    const isAlone = Object.keys(filter).length === 1 && Object.keys(objectAt(filter, 'resources') ?? {}).length === 1;
    if (only && !another && isAlone) take(filter, [{ ...only, operator: OPPOSITES[only.operator] }]);
  }
  const matchExpressions = [...new Map(required.map((one) => [JSON.stringify(one), one])).values()];
  return { rule: { ...given, value }, namespaceSelector: required.length > 0 ? { matchExpressions } : undefined };
}

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const OPPOSITES = { In: 'NotIn', NotIn: 'In', Exists: 'DoesNotExist', DoesNotExist: 'Exists' } as const;

/** A kind whose resource is not known is picked by a condition, from all the resources that it may be. */
export function resourceRulesOf({ operations }: RulePlace): ResourceRule[] {
  const all = [...new Set([...operations.values()].flat())];
  const named = (text: string): string[] => [hasWildcard(text) ? '*' : text];
  return [...operations].map(([{ matched, operations: possible }, own]) => {
    // An operation that the resource does not have does no harm, and makes for a shorter list.
    const listed = all.filter((one) => own.includes(one) || !possible.includes(one));
    if (!matched.served)
      return {
        apiGroups: named(matched.group),
        apiVersions: named(matched.version),
        resources: ['*'],
        operations: listed,
      };
    const { group, version, plural, subresource } = matched.served;
    return {
      apiGroups: [group],
      apiVersions: [version],
      resources: [subresource ? `${plural}/${subresource}` : plural],
      operations: listed,
    };
  });
}
