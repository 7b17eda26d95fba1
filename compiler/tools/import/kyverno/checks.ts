/** What one rule comes to for one kind and one operation. */
import { valueAt, type Document, type JsonObject } from '#base';
import type { Operation } from '#k8s/api';
import { Untranslatable } from '../format.js';
import { camelCase } from '../names.js';
import { call, oneLine, word } from '../translate/code.js';
import { templatePathOf } from './autogen.js';
import type { KyvernoRule } from './cluster-policy.js';
import { conditionsOf } from './conditions.js';
import { objectAt, objectsAt, requireKnownKeys } from './fields.js';
import { isExcepted, isExcluded, isMatched, withSelectorLifted } from './match.js';
import { messageOf, type RuleMessage } from './message.js';
import { SymbolicRequest, type RequestSetting } from './request.js';
import { actionsOf, bindingsOf, enforcementOf, ignoresErrors, isEnforced, type ActionBinding } from './settings.js';
import { and, atom, conjunctsOf, keyOfFormula, not, or, type Formula } from './symbolic/logic.js';
import { formulaCode } from './symbolic/print.js';
import { computedText } from './symbolic/scalars.js';
import { validationOf, type ValidationResult } from './validation.js';
import { newRecords, VariableScope, type ConfigMapName, type ScopeRecords } from './variables.js';
import type { RuleVariant } from './variants.js';
import type { KnownDifference } from '../known-differences.js';

export interface RuleCheck {
  /** The match conditions, by name. */
  readonly when: readonly (readonly [string, Formula])[];
  readonly violates: Formula;
  /** Where Kyverno cannot evaluate the rule, and refuses the request for that. */
  readonly fails: Formula;
  readonly onlyNewViolations: boolean;
  readonly message: RuleMessage;
  readonly bindings: readonly ActionBinding[];
  readonly configMap?: ConfigMapName;
  readonly namespaceSelector?: JsonObject;
  readonly differences?: readonly KnownDifference[];
}

/** The steps in which Kyverno runs a rule. Each is reached only if those before it hold. */
interface Steps {
  readonly scope: VariableScope;
  readonly matched: Formula;
  readonly notExcluded: Formula;
  readonly preconditions: Formula;
  readonly preconditionsFail: Formula;
  readonly body: ValidationResult;
}

/** The name of the constant that holds a rule's Pod Security standard. */
export const standardNameOf = ({ name }: KyvernoRule): string =>
  `${camelCase(name).replace(/^(?![a-z])/, 'rule')}Standard`;

const textOfFormula = (formula: Formula): string => oneLine(formulaCode(formula)).replace(/'(?:\\.|[^'\\])*'/g, "''");

/** None if the rule does not apply there, and two if overrides give it two actions that bindings cannot tell apart. */
export function checksOf(
  rule: KyvernoRule,
  written: RuleVariant,
  operation: Operation,
  exceptions: readonly Document[],
): RuleCheck[] {
  const { variant, namespaceSelector } = withSelectorLifted(written);
  const validation = objectAt(variant.rule, 'validate')!;
  const records = newRecords();
  const stepsFor = (setting: Partial<RequestSetting>): Steps | undefined =>
    stepsOf(rule, new SymbolicRequest({ variant, operation, ...setting }), records);
  const steps = stepsFor({});
  if (!steps) return [];
  const { scope, body, preconditionsFail } = steps;
  const enforcement = enforcementOf(rule.policy.value, variant.rule);
  const forgives =
    enforcement.enforces && validation['allowExistingViolations'] !== false && variant.operations.includes('UPDATE');

  const notExcepted = not(isExcepted(rule.policy, exceptions, scope));
  const named = {
    matched: steps.matched,
    notExcluded: steps.notExcluded,
    preconditions: steps.preconditions,
    notExcepted,
  };
  // A match condition cannot read the Namespace. And `onlyNewViolations` has to see the tests of what an update can change.
  const fitsWhen = (name: string, formula: Formula): boolean => {
    const text = textOfFormula(formula);
    const readsChanging = /\bobject\b(?!\.(kind|metadata\.name(space)?)\b)/.test(text) && name !== 'notExcepted';
    const comesLate = preconditionsFail !== false && (name === 'preconditions' || name === 'notExcepted');
    return !text.includes('namespaceObject') && !comesLate && !(forgives && readsChanging);
  };
  const parts = Object.entries(named).map(([name, formula]) => {
    const conjuncts = conjunctsOf(formula);
    const isEarly = (one: Formula): boolean => fitsWhen(name, one);
    // The parts of a precondition can guard each other, so they stay together.
    const early = name === 'preconditions' && !conjuncts.every(isEarly) ? [] : conjuncts.filter(isEarly);
    return { name, early, late: and(...conjuncts.filter((one) => !early.includes(one))) };
  });
  const [matched, notExcluded, preconditions, lateNotExcepted] = parts.map(({ late }) => late) as [
    Formula,
    Formula,
    Formula,
    Formula,
  ];
  const fails = and(matched, notExcluded, or(preconditionsFail, and(preconditions, lateNotExcepted, body.fails)));
  // Otherwise it does not matter whether an error also counts as a violation.
  const keepsErrorsOut = forgives || ignoresErrors(rule.policy.value);
  const violatesIn = (given: Steps, applies: Formula): Formula => {
    const errors = keepsErrorsOut && or(given.preconditionsFail, !given.body.isExclusive && given.body.fails);
    return and(applies, not(errors), given.body.violates);
  };
  let violates = violatesIn(steps, and(matched, notExcluded, preconditions, lateNotExcepted));

  let onlyNewViolations = false;
  if (forgives && operation === 'UPDATE' && violates !== false) {
    const granted = new Set(parts.flatMap(({ early }) => early.map(keyOfFormula)));
    const violatedBefore = (objectName: string): Formula => {
      const old = stepsFor({ operation: 'CREATE', isOfStoredObject: true, objectName });
      if (!old) return false;
      const tests = [old.matched, old.notExcluded, old.preconditions].map((one) =>
        and(...conjunctsOf(one).filter((part) => !granted.has(keyOfFormula(part)))),
      );
      return violatesIn(old, and(...tests));
    };
    onlyNewViolations = keyOfFormula(violatedBefore('object')) === keyOfFormula(violates);
    if (!onlyNewViolations) violates = and(violates, not(violatedBefore('oldObject')));
  }

  const when = parts.map(({ name, early }) => [name, and(...early)] as const).filter(([, formula]) => formula !== true);
  if (when.some(([, formula]) => formula === false)) return [];
  if (validation['podSecurity'] && variant.matched.served?.kind === 'CronJob')
    records.differences.add('cronjob-apparmor');
  // Taken before the message is translated, since that decides nothing.
  const differences = [...records.differences];
  const message = validation['podSecurity']
    ? { text: computedText(call(word(`${standardNameOf(rule)}.message`), word('object'))) }
    : messageOf(validation, scope);
  const check = {
    when,
    violates,
    fails: !ignoresErrors(rule.policy.value) && fails,
    onlyNewViolations,
    message,
    configMap: records.configMap,
    namespaceSelector,
    differences,
  };
  const bindings = scope.request.isNamespaced ? bindingsOf(enforcement) : undefined;
  if (bindings) return [{ ...check, bindings }];
  const enforced = isEnforced(enforcement, scope.request);
  return [true, false].flatMap((enforces): RuleCheck[] => {
    const there = enforces ? enforced : not(enforced);
    if (there === false) return [];
    const one = { ...check, bindings: [{ actions: actionsOf(enforces, enforcement) }] };
    if (there !== true && fitsWhen('', there))
      return [{ ...one, when: [...when, [enforces ? 'enforcedHere' : 'auditedHere', there]] }];
    return [{ ...one, violates: and(there, one.violates), fails: and(there, one.fails) }];
  });
}

/** Nothing if the rule never matches. */
function stepsOf(rule: KyvernoRule, request: SymbolicRequest, records: ScopeRecords): Steps | undefined {
  const { rule: written, matched: kind } = request.setting.variant;
  const validation = objectAt(written, 'validate')!;
  requireKnownKeys(
    written,
    'a rule',
    'name match exclude context preconditions validate skipBackgroundRequests reportProperties',
  );
  requireKnownKeys(
    validation,
    '`validate`',
    'message failureAction failureActionOverrides allowExistingViolations pattern anyPattern deny foreach podSecurity',
  );
  const matched = isMatched(rule.policy, request);
  const notExcluded = matched !== false && not(isExcluded(request));
  if (notExcluded === false) return undefined;
  const scope = new VariableScope(request, records).withContext(objectsAt(written, 'context'));
  const { holds, fails } = conditionsOf(written['preconditions'], scope);
  if (or(holds, fails) === false) return undefined;
  const bodyOf = (body: JsonObject): ValidationResult => {
    if (valueAt(body, ['podSecurity']) == null)
      return validationOf(body, {
        scope,
        target: request.object,
        depth: 0,
        tellsErrorsApart: ignoresErrors(rule.policy.value),
      });
    if (!kind.served || !templatePathOf(kind.served.kind))
      throw new Untranslatable('it applies Pod Security to a kind that is no Pod or workload');
    const allows = atom(call(word(`${standardNameOf(rule)}.allows`), word(request.setting.objectName ?? 'object')));
    return { violates: request.setting.operation !== 'DELETE' && not(allows), fails: false };
  };
  return { scope, matched, notExcluded, preconditions: holds, preconditionsFail: fails, body: bodyOf(validation) };
}
