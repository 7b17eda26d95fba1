/** What a ClusterPolicy says beside its rules' logic: its description, and what a violation leads to. */
import { valueAt, type Json, type JsonObject } from '#base';
import type { LabelSelector, ValidationAction } from '#k8s/api';
import type { Labelled } from '#authoring';
import { Untranslatable } from '../format.js';
import { authoredAnnotations } from '../param-objects.js';
import { malformed, objectAt, objectsAt, textAt, textMapAt, textsAt } from './fields.js';
import { selects } from './match.js';
import type { SymbolicRequest } from './request.js';
import { ifElse, or, type Formula } from './symbolic/logic.js';
import { hasWildcard, matchesWildcard } from './symbolic/scalars.js';
import { textTerm } from './symbolic/values.js';

/** Annotations that only steer Kyverno. */
const OF_KYVERNO =
  /^(pod-policies\.kyverno\.io\/|kyverno\.io\/(kyverno|kubernetes)-version$|policies\.kyverno\.io\/minversion$)/;

/** The labels and annotations of any Kyverno policy that still mean something without Kyverno. */
export function keptLabelsOf(policy: Json): Labelled {
  const metadata = objectAt(policy, 'metadata');
  const annotations = Object.entries(authoredAnnotations(textMapAt(metadata, 'annotations'))).filter(
    ([key]) => !OF_KYVERNO.test(key),
  );
  return { labels: textMapAt(metadata, 'labels'), annotations: Object.fromEntries(annotations) };
}

/** Throws for the settings of a policy that change how its rules run, and that have no translation. */
export function requireOrdinarySettings(policy: Json): void {
  const spec = objectAt(policy, 'spec');
  if (spec?.['admission'] === false)
    throw new Untranslatable(
      'it has `admission: false`, so it only scans what exists',
      'remove that to import it, and scan with `vapc audit`',
    );
  if (textAt(spec, 'applyRules') === 'One' && objectsAt(spec, 'rules').length > 1)
    throw new Untranslatable(
      '`applyRules: One` makes each rule depend on those before it',
      'give the rules preconditions that exclude each other',
    );
  if (objectsAt(objectAt(spec, 'webhookConfiguration'), 'matchConditions').length > 0)
    throw new Untranslatable(
      'vapc has no translation for `webhookConfiguration.matchConditions`',
      'remove them, import it, and write them as `when`',
    );
}

export function ignoresErrors(policy: Json): boolean {
  return (
    (valueAt(policy, ['spec', 'webhookConfiguration', 'failurePolicy']) ??
      valueAt(policy, ['spec', 'failurePolicy'])) === 'Ignore'
  );
}

export interface Enforcement {
  /** Whether a violation is denied where no override applies. */
  readonly enforces: boolean;
  /** The first that fits a namespace counts. */
  readonly overrides: readonly {
    readonly enforces: boolean;
    readonly namespaces: readonly string[];
    readonly selector?: JsonObject;
  }[];
  readonly warns: boolean;
}

export interface ActionBinding {
  readonly actions: readonly ValidationAction[];
  readonly namespaceSelector?: LabelSelector;
}

function isEnforce(action = 'Audit'): boolean {
  if (!/^(enforce|audit)$/i.test(action)) throw malformed(`\`${action}\` is neither Enforce nor Audit`);
  return /^enforce$/i.test(action);
}

export function enforcementOf(policy: Json, rule: JsonObject): Enforcement {
  const [spec, validation] = [objectAt(policy, 'spec'), objectAt(rule, 'validate')];
  const [ownAction, ownOverrides] = [
    textAt(validation, 'failureAction'),
    objectsAt(validation, 'failureActionOverrides'),
  ];
  const enforces = isEnforce(ownAction ?? textAt(spec, 'validationFailureAction'));
  // The policy's overrides cannot make a rule deny that itself says Audit.
  const mayEnforce = ownOverrides.length > 0 || ownAction === undefined || enforces;
  const overrides = (ownOverrides.length > 0 ? ownOverrides : objectsAt(spec, 'validationFailureActionOverrides')).map(
    (override) => {
      const [namespaces, selector] = [textsAt(override, 'namespaces'), objectAt(override, 'namespaceSelector')];
      if (namespaces.length > 0 && selector)
        throw new Untranslatable(
          'an override has both `namespaces` and a `namespaceSelector`, and Kyverno combines them in two ways',
          'give it only one',
        );
      return { enforces: mayEnforce && isEnforce(textAt(override, 'action')), namespaces, selector };
    },
  );
  return {
    enforces,
    overrides: overrides.some((one) => one.enforces !== enforces) ? overrides : [],
    warns: spec?.['emitWarning'] === true,
  };
}

export const actionsOf = (enforces: boolean, { warns }: Enforcement): ValidationAction[] =>
  enforces ? ['Deny'] : warns ? ['Warn', 'Audit'] : ['Audit'];

/** The bindings for namespaced kinds, if selectors can tell the overrides apart. */
export function bindingsOf(enforcement: Enforcement): ActionBinding[] | undefined {
  const { enforces, overrides } = enforcement;
  if (overrides.some(({ namespaces, selector }) => selector !== undefined || namespaces.some(hasWildcard)))
    return undefined;
  const named = [...new Set(overrides.flatMap(({ namespaces }) => namespaces))];
  const values = named.filter(
    (name) => overrides.find(({ namespaces }) => namespaces.includes(name))!.enforces !== enforces,
  );
  if (values.length === 0) return [{ actions: actionsOf(enforces, enforcement) }];
  return (['NotIn', 'In'] as const).map((operator) => ({
    actions: actionsOf(enforces === (operator === 'NotIn'), enforcement),
    namespaceSelector: { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator, values }] },
  }));
}

/** Where a violation is denied, for the overrides that bindings cannot express. */
export function isEnforced({ enforces, overrides }: Enforcement, request: SymbolicRequest): Formula {
  if (request.isNamespaced === false) return enforces;
  return overrides.reduceRight<Formula>((otherwise, { enforces: there, namespaces, selector }) => {
    const fits = selector
      ? selects(selector, request.namespaceLabels)
      : or(...namespaces.map((name) => matchesWildcard(request.namespace, textTerm(name))));
    return ifElse(fits, there, otherwise);
  }, enforces);
}
