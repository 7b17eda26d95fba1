/** Kyverno's ClusterPolicy and Policy. Each kind of rule has a translator of its own. */
import { isJsonObject, ownValue, subdocument, valueAt, type Document, type JsonObject } from '#base';
import { celRules } from '../cel-forms/cel-rules.js';
import {
  joinedTranslations,
  Untranslatable,
  type ImportContext,
  type PolicyTranslation,
  type SourceFormat,
} from '../format.js';
import { mutateRules } from '../kyverno-mutate/mutate-rules.js';
import { validateRules } from './validate-rules.js';
import { kyvernoKindOf } from './other-kinds.js';
import { namesKindWithoutGroup } from './variants.js';

/** One entry of `spec.rules`. */
export interface KyvernoRule {
  readonly name: string;
  readonly value: JsonObject;
  /** The same, for the places of its parts. */
  readonly document: Document;
  readonly policy: Document;
}

export interface RuleTranslator {
  takes(rule: KyvernoRule): boolean;
  /** Gets all of one policy's rules that it takes. Each has to be among the result's `imported` or `leftOut`. */
  translate(rules: readonly KyvernoRule[], context: ImportContext): PolicyTranslation;
}

const TRANSLATORS: readonly RuleTranslator[] = [validateRules, celRules, mutateRules];

const STAYS_IN_KYVERNO: readonly (readonly [path: readonly string[], reason: string])[] = [
  [['generate'], 'it creates other objects, and a native policy cannot'],
  [['verifyImages'], 'it asks a registry, and a native policy cannot'],
  [['validate', 'manifests'], 'it verifies signatures, and a native policy cannot'],
];

export const clusterPolicyFormat: SourceFormat = {
  isPolicy: (value) => ['ClusterPolicy', 'Policy'].includes(kyvernoKindOf(value) ?? ''),
  translate(policy, context) {
    const rules = rulesOf(policy);
    const translatorOf = (rule: KyvernoRule): RuleTranslator | undefined => TRANSLATORS.find((one) => one.takes(rule));
    const parts = TRANSLATORS.flatMap((translator) => {
      const taken = rules.filter((rule) => translatorOf(rule) === translator);
      return taken.length === 0 ? [] : translator.translate(taken, context);
    });
    const staying = rules
      .filter((rule) => !translatorOf(rule))
      .map(({ name, value, document }) => {
        const [, reason] = STAYS_IN_KYVERNO.find(([path]) => valueAt(value, path) != null) ?? [];
        const refusal = new Untranslatable(
          reason ?? 'vapc has no translation for this kind of rule',
          'keep it in Kyverno',
        );
        return refusal.leftOut(name, document.span(['name']));
      });
    const imported = new Set(parts.flatMap((part) => part.imported.map(({ rule }) => rule)));
    const isLoose = rules.some(
      (rule) => imported.has(rule.name) && namesKindWithoutGroup(rule, context.known.catalogue),
    );
    const differences = isLoose ? (['kind-name'] as const) : [];
    return joinedTranslations([...parts, { modules: [], imported: [], leftOut: staying, differences }]);
  },
};

function rulesOf(policy: Document): KyvernoRule[] {
  const malformed = (reason: string, ...path: (string | number)[]): Untranslatable =>
    new Untranslatable(reason, 'correct it, and import it again', policy.span(path));
  if (typeof valueAt(policy.value, ['metadata', 'name']) !== 'string') throw malformed('it has no name', 'metadata');
  const rules = valueAt(policy.value, ['spec', 'rules']);
  if (!Array.isArray(rules) || rules.length === 0) throw malformed('it has no list of rules', 'spec', 'rules');
  const names = new Set<string>();
  return rules.map((value, i) => {
    const name = ownValue(value, 'name');
    if (!isJsonObject(value) || typeof name !== 'string') throw malformed('a rule has no name', 'spec', 'rules', i);
    if (names.size === names.add(name).size) throw malformed(`two rules are named ${name}`, 'spec', 'rules', i, 'name');
    return { name, value, document: subdocument(policy, ['spec', 'rules', i]), policy };
  });
}
