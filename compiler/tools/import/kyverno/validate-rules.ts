/** A ClusterPolicy's validations without CEL. They become one module, with as few policies as their matching allows. */
import { stringifyJson, valueAt, type Diagnostic, type Document } from '#base';
import type { Operation } from '#k8s/api';
import { Untranslatable, type ImportContext, type LeftOutRule, type PolicyTranslation } from '../format.js';
import { identityOf } from '../translations.js';
import { checksOf, type RuleCheck } from './checks.js';
import type { KyvernoRule, RuleTranslator } from './cluster-policy.js';
import { objectAt } from './fields.js';
import { exceptionsOf } from './match.js';
import { podSecurityOptions } from './pod-security.js';
import { actionsOf, enforcementOf, requireOrdinarySettings } from './settings.js';
import { keyOfFormula } from './symbolic/logic.js';
import { textCode } from './symbolic/scalars.js';
import { oneLine } from '../translate/code.js';
import { variantsOf, type MatchedKind, type RuleVariant, type UnknownKinds } from './variants.js';
import { writeValidations, type PlacedCheck } from './write-validations.js';
import { differencesInCode } from '../known-differences.js';

/** A rule is judged on UPDATE first, so that CREATE can join a check that has `onlyNewViolations`. */
const OPERATION_ORDER: readonly Operation[] = ['UPDATE', 'CREATE', 'DELETE', 'CONNECT'];

/** One object, so that a run shows it once. */
const OWN_FILTERS: Diagnostic = {
  id: 'kyverno-behaviour',
  severity: 'warning',
  message: "Kyverno's installation usually spares kube-system and its own namespace, and the imported policies do not",
  help: 'look at `resourceFilters` and `webhooks` in its ConfigMap, and give the bindings a `namespaceSelector` to match',
};

export const validateRules: RuleTranslator = {
  takes: ({ value }) =>
    Object.keys(value['validate'] ?? {}).length > 0 &&
    ['cel', 'manifests'].every((key) => valueAt(value, ['validate', key]) == null),
  translate,
};

function translate(rules: readonly KyvernoRule[], context: ImportContext): PolicyTranslation {
  const { policy } = rules[0]!;
  requireOrdinarySettings(policy.value);
  const exceptions = exceptionsOf(policy, context.documents);
  const unknown = new Map<string, UnknownKinds>();
  const inferredTypes = (): string => [...unknown.values()].map(({ inferred }) => inferred.print()).join();
  let checks: PlacedCheck[];
  let leftOut: LeftOutRule[];
  // A later use of a field can settle a type that an earlier one needed.
  for (let before: string | undefined; before !== inferredTypes();) {
    before = inferredTypes();
    leftOut = [];
    checks = rules.flatMap((rule) => {
      try {
        const refusal = context.refusalOf(rule.name);
        if (refusal) throw new Untranslatable(refusal);
        return placedChecksOf(rule, exceptions, context, unknown);
      } catch (error) {
        if (!(error instanceof Untranslatable)) throw error;
        leftOut.push(error.leftOut(rule.name, rule.document.span(['name'])));
        return [];
      }
    });
  }
  if (checks!.length === 0) return { modules: [], imported: [], leftOut: leftOut! };
  const { module, imported, used } = writeValidations(policy, checks!, context);
  return {
    modules: [module],
    imported,
    leftOut: leftOut!,
    used: [...exceptions, ...used],
    warnings: [...warningsOf(checks!), OWN_FILTERS],
    differences: [...checks!.flatMap(({ check }) => check.differences ?? []), ...differencesInCode(module.text)],
  };
}

/** Joins the kinds and operations for which a rule comes out alike. */
function placedChecksOf(
  rule: KyvernoRule,
  exceptions: readonly Document[],
  { known }: ImportContext,
  unknown: Map<string, UnknownKinds>,
): PlacedCheck[] {
  const podSecurity = objectAt(objectAt(rule.value, 'validate'), 'podSecurity');
  const standard = podSecurity && podSecurityOptions(podSecurity);
  const enforcement = enforcementOf(rule.policy.value, rule.value);
  const { enforces, overrides, warns } = enforcement;
  // Kyverno makes no report on a deletion, so Audit does nothing there.
  const skipsDeletion = !enforces && !warns && overrides.length === 0 && !stringifyJson(rule.value).includes('DELETE');
  const variants = variantsOf(rule, known.catalogue, unknown);
  const placed: (Omit<PlacedCheck, 'check'> & {
    check: RuleCheck;
    readonly key: string;
    readonly places: Map<MatchedKind, Operation[]>;
  })[] = [];
  for (const operation of OPERATION_ORDER.filter((one) => one !== 'DELETE' || !skipsDeletion)) {
    for (const variant of variants.filter(({ operations }) => operations.includes(operation))) {
      for (const check of checksOf(rule, variant, operation, exceptions)) {
        // Unknown kinds have a type of their own, and a condition that tells them from all others.
        const key =
          keyOf(check) +
          (variant.matched.served
            ? ''
            : variant.matched.kinds.join() + variant.matched.group + variant.matched.version);
        const fits = (other: RuleCheck): boolean =>
          operation !== 'UPDATE' || other.onlyNewViolations === check.onlyNewViolations;
        let same = placed.find((other) => other.key === key && fits(other.check));
        if (!same) placed.push((same = { rule, check, standard, key, places: new Map() }));
        const differences = [...(same.check.differences ?? []), ...(check.differences ?? [])];
        same.check = { ...same.check, differences };
        same.places.set(variant.matched, [...(same.places.get(variant.matched) ?? []), operation]);
      }
    }
  }
  if (placed.length === 0) {
    const [{ matched, operations }] = variants as [RuleVariant];
    const check = {
      when: [],
      violates: false,
      fails: false,
      onlyNewViolations: false,
      message: {},
      bindings: [{ actions: actionsOf(enforces, enforcement) }],
    };
    return [{ rule, check, places: new Map([[matched, operations.slice(0, 1)]]) }];
  }
  const effective = placed.filter(({ check }) => check.violates !== false || check.fails !== false);
  const rank = ({ places }: PlacedCheck): number => Number(![...places.values()].flat().includes('CREATE'));
  return effective.length > 0 ? effective.sort((a, b) => rank(a) - rank(b)) : placed.slice(0, 1);
}

function keyOf({ when, violates, fails, message, bindings, configMap, namespaceSelector }: RuleCheck): string {
  const conditions = when.map(([name, formula]) => [name, keyOfFormula(formula)]);
  return JSON.stringify([
    conditions,
    keyOfFormula(violates),
    keyOfFormula(fails),
    message.text && oneLine(textCode(message.text)),
    bindings,
    configMap,
    namespaceSelector,
  ]);
}

function warningsOf(checks: readonly PlacedCheck[]): Diagnostic[] {
  const warnings = checks.flatMap(({ rule, check, places }): Diagnostic[] => {
    const { name } = identityOf(rule.policy);
    const warning = (id: Diagnostic['id'], message: string, help: string, ...path: string[]): Diagnostic => ({
      id,
      severity: 'warning',
      message,
      help,
      span: rule.document.span(path),
    });
    const unknown = [...places.keys()]
      .flatMap((kind) => (kind.served ? [] : kind.kinds))
      .filter((kind) => kind !== '*');
    const deletes = [...places.values()].flat().includes('DELETE') && !stringifyJson(rule.value).includes('DELETE');
    return [
      unknown.length > 0 &&
        warning(
          'inferred-kind',
          `the type of ${unknown.join(' and ')} is inferred from its use in ${name}`,
          'import its CustomResourceDefinition together with the policy',
          'match',
        ),
      deletes &&
        warning(
          'kyverno-behaviour',
          `the rule ${rule.name} can also refuse a DELETE, as it does in Kyverno`,
          'if that was never meant, take DELETE out of the module',
          'match',
        ),
      check.violates === false &&
        check.fails === false &&
        warning(
          'kyverno-behaviour',
          `no request can break the rule ${rule.name}, in Kyverno either`,
          'check the names of its fields',
          'validate',
        ),
      check.configMap &&
        warning(
          'kyverno-behaviour',
          `the ConfigMap ${check.configMap.name} becomes the params of the rule ${rule.name}`,
          'while it is missing, every request that the policy matches fails, even one that the preconditions would skip',
          'context',
        ),
      check.message.problem &&
        warning(
          'not-imported',
          `the variables of this message stay as text: ${check.message.problem}`,
          'write the message as a function',
          'validate',
          'message',
        ),
    ].filter((one) => typeof one === 'object');
  });
  return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
}
