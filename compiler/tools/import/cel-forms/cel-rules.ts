/** The rules of a ClusterPolicy or Policy that have `validate.cel`. Each becomes a policy of its own. */
import { stringifyJson, subdocument, valueAt, type Diagnostic, type Document } from '#base';
import type { ParamRef } from '#k8s/api';
import {
  joinedTranslations,
  Untranslatable,
  type ImportContext,
  type PolicyTranslation,
  type WrittenModule,
} from '../format.js';
import type { KyvernoRule, RuleTranslator } from '../kyverno/cluster-policy.js';
import { objectAt, requireKnownKeys } from '../kyverno/fields.js';
import { exceptionsOf } from '../kyverno/match.js';
import { importNamesOf } from '../kyverno/module.js';
import { actionsOf, enforcementOf, ignoresErrors, requireOrdinarySettings } from '../kyverno/settings.js';
import { camelCase } from '../names.js';
import { identityOf } from '../translations.js';
import { mapAt, namedCelAt, stringAt, validationsAt, type CelLogic, type CelPolicy } from './cel-policy.js';
import { keptMetadata } from './metadata.js';
import { readingPodTemplates, templateWarnings } from './pod-templates.js';
import { placesOf, resourceRulesOf, type RulePlace } from './rule-places.js';
import { auditAnnotationsLeftOut } from './validating-policy.js';
import { writeCelPolicy } from './write.js';

export const celRules: RuleTranslator = {
  takes: ({ value }) => valueAt(value, ['validate', 'cel']) != null,
  translate(rules, context) {
    return joinedTranslations(
      rules.map((rule) => {
        try {
          return translateRule(rule, context);
        } catch (error) {
          if (!(error instanceof Untranslatable)) throw error;
          return { modules: [], imported: [], leftOut: [error.leftOut(rule.name, rule.document.span(['name']))] };
        }
      }),
    );
  },
};

function translateRule(rule: KyvernoRule, context: ImportContext): PolicyTranslation {
  const { policy, document } = rule;
  requireOrdinarySettings(policy.value);
  const known =
    'name match exclude context preconditions celPreconditions validate skipBackgroundRequests reportProperties';
  requireKnownKeys(rule.value, 'a rule', known);
  requireKnownKeys(
    objectAt(rule.value, 'validate'),
    '`validate`',
    'cel message failureAction failureActionOverrides allowExistingViolations',
  );
  const cel = subdocument(document, ['validate', 'cel']);
  const logic: CelLogic = {
    conditions: namedCelAt(document, 'celPreconditions'),
    variables: namedCelAt(cel, 'variables'),
    validations: validationsAt(cel, 'expressions').map((one) => ({
      ...one,
      message: one.message ?? stringAt(document, 'validate', 'message'),
    })),
  };
  const exceptions = exceptionsOf(policy, context.documents);
  const places = placesOf(rule, exceptions, context);
  const parts = places.map((place, i) => {
    const variants = [...place.operations.keys()];
    const controllers = variants.flatMap(
      ({ templatePath, matched }) => (templatePath?.length && matched.served?.kind) || [],
    );
    const resourceRules = resourceRulesOf(place);
    const distinction = i === 0 ? '' : (variants[0]!.matched.served?.plural ?? 'others');
    let support: WrittenModule['support'];
    const translation = writeCelPolicy(
      {
        ...readingPodTemplates(logic, controllers),
        ...paramsOf(cel, place.enforces && !ignoresErrors(policy.value)),
        metadata: keptMetadata(context.claimName(`${policyNameOf(rule)} ${distinction}`), policy),
        match: { resourceRules, namespaceSelector: place.namespaceSelector, matchPolicy: matchPolicyOf(place) },
        actions: actionsOf(place.enforces, enforcementOf(policy.value, rule.value)),
        // Kyverno counts an error in CEL as a violation, whatever `failurePolicy` says.
        failurePolicy: 'Fail',
        ruleNames:
          logic.validations.length === 1
            ? [
                camelCase(rule.name)
                  .replace(/^(?![a-z])/, 'rule')
                  .slice(0, 50),
              ]
            : [],
        writtenConditions(names) {
          support = importNamesOf(`({ ${place.when.join(', ')} })`, names);
          return place.when;
        },
        span: () => document.span(['name']),
      },
      rule.name,
      context,
    );
    const warnings = [...(translation.warnings ?? []), ...templateWarnings(logic, controllers)];
    return { ...translation, warnings, modules: translation.modules.map((module) => ({ ...module, support })) };
  });
  const whole = joinedTranslations(parts);
  return {
    ...whole,
    imported: [{ rule: rule.name, became: whole.imported.flatMap(({ became }) => became) }],
    differences: places.flatMap(({ differences }) => differences),
    used: [...exceptions, ...(whole.used ?? [])],
    warnings: [...(whole.warnings ?? []), ...auditAnnotationsLeftOut(cel, []), ...deletionWarnings(rule, places)],
  };
}

function policyNameOf({ policy, name: rule }: KyvernoRule): string {
  const { kind, name, namespace } = identityOf(policy);
  const base = kind === 'Policy' ? `${namespace}-${name}` : name;
  const isAlone = valueAt(policy.value, ['spec', 'rules', 1]) === undefined;
  return isAlone ? base : `${base.slice(0, Math.max(24, 59 - rule.length))}-${rule}`;
}

/** Under `Equivalent`, a request for one version would also be judged as each of the others that are listed. */
function matchPolicyOf({ operations }: RulePlace): 'Exact' | undefined {
  const resources = [...operations.keys()].flatMap(({ matched: { served } }) =>
    served ? `${served.plural}/${served.subresource}` : [],
  );
  return new Set(resources).size < resources.length ? 'Exact' : undefined;
}

/** The server denies for a missing param whatever the binding's actions are, so only a rule that `mayDeny` asks for that. */
function paramsOf(cel: Document, mayDeny: boolean): Pick<CelPolicy, 'paramKind' | 'paramRef'> {
  const [paramKind, ref] = [
    mapAt(cel, 'paramKind') as CelPolicy['paramKind'],
    mapAt(cel, 'paramRef') as ParamRef | undefined,
  ];
  if (!paramKind || !ref) return {};
  const denies = mayDeny && ref.parameterNotFoundAction === 'Deny';
  return { paramKind, paramRef: { ...ref, parameterNotFoundAction: denies ? 'Deny' : 'Allow' } };
}

function deletionWarnings({ name, value, document }: KyvernoRule, places: readonly RulePlace[]): Diagnostic[] {
  const operations = places.flatMap((place) => [...place.operations.values()].flat());
  if (!operations.includes('DELETE') || stringifyJson(value).includes('DELETE')) return [];
  return [
    {
      id: 'kyverno-behaviour',
      severity: 'warning',
      message: `the rule ${name} can also refuse a DELETE, as it does in Kyverno`,
      help: 'if that was never meant, take DELETE out of the module',
      span: document.span(['match']),
    },
  ];
}
