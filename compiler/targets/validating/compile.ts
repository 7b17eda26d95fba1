/** From a `policy()` call to its CEL and its manifests. */
import { PolicyError, type Problem } from '#base';
import type { Reason, Validation } from '#k8s/api';
import { quoteString } from '#cel';
import type { Policy } from '#authoring';
import { spanOfDefinition } from '#language/load';
import { constantTextOf, type CelWriter, type LoweredFunction } from '#language';
import type { CompiledPolicy } from '../compiled.js';
import { inRole, named, PolicyLowering } from '../shared/lowering.js';
import { throwServerRefusals } from '../shared/server-refusals.js';
import type { TargetCompileOptions } from '../target.js';
import { failureVariables, listMessage, ownMessageAndList, usesAuthorizer, type ListedRule } from './all-failures.js';
import { effectiveCheck } from './effective-check.js';
import { bindingManifestsOf, failurePolicyOf, fallbackMessage, policyManifestOf } from './manifests.js';
import { ANNOTATION, MESSAGE, RULE } from './roles.js';
import { splitByActions } from './rule-actions.js';

export function compilePolicy(definition: Policy, options: TargetCompileOptions): CompiledPolicy {
  const split = splitByActions(definition);
  if (split[0] === definition) return compilePart(definition, options);
  const problems: Problem[] = [];
  const compiled = split.flatMap((part) => {
    try {
      return compilePart(part, options);
    } catch (thrown) {
      if (!(thrown instanceof PolicyError)) throw thrown;
      problems.push(...thrown.diagnostics);
      return [];
    }
  });
  if (problems.length > 0) throw new PolicyError(problems);
  const parts = compiled.map(({ manifest, bindings, expressions }) => ({ manifest, bindings, expressions }));
  return { ...compiled[0]!, definition, parts };
}

interface LoweredRule {
  readonly check: LoweredFunction;
  /** Absent unless the message depends on the request. Then `fixedText` is what the server shows if this fails. */
  readonly message?: LoweredFunction;
  readonly fixedText: string;
  readonly reason?: Reason;
}

/** The rules that a message can run again for `reportAllFailures`, each with CEL that uses no `variables`. */
function listableRules(rules: readonly LoweredRule[], writer: CelWriter): Map<LoweredRule, ListedRule> {
  const written = rules.map((rule): [LoweredRule, ListedRule] => {
    const message = rule.message ? writer.alone(rule.message).cel : quoteString(rule.fixedText);
    return [rule, { check: writer.alone(rule.check).cel, message }];
  });
  return new Map(written.filter(([, { check }]) => !usesAuthorizer(check)));
}

function compilePart(definition: Policy, options: TargetCompileOptions): CompiledPolicy {
  const source = spanOfDefinition(definition);
  const lowering = new PolicyLowering(definition, options);
  const bindings = bindingManifestsOf(definition);
  const given = lowering.conditions;
  const asRule = { result: 'boolean', errorIsFalse: failurePolicyOf(definition) === 'Fail' } as const;

  const rules = Object.entries(definition.rules).map(([name, { check, message, reason }]): LoweredRule => {
    const lowered = lowering.lower(RULE, name, check, { ...asRule, given, fn: effectiveCheck(definition, name) });
    const computed =
      typeof message === 'function' ? lowering.lower(MESSAGE, name, message, { result: 'text', given }) : undefined;
    const fixedText = typeof message === 'string' ? message : computed && constantTextOf(computed);
    return {
      check: lowered,
      message: fixedText === undefined ? computed : undefined,
      fixedText: fixedText ?? fallbackMessage(name),
      reason,
    };
  });
  const annotations = Object.entries(definition.auditAnnotations ?? {}).map(([key, fn]) =>
    lowering.lower(ANNOTATION, key, fn, { result: 'textOrEmpty', given }),
  );
  const invariants = Object.entries(definition.invariants ?? {}).map(([name, invariant]) =>
    lowering.lower(RULE, name, 'denies' in invariant ? invariant.denies : invariant.admits, asRule),
  );

  // The server gives match conditions no variables, and the solver takes an invariant apart from its policy.
  const writer = lowering.finish();
  writer.errorsBecomeWarnings =
    asRule.errorIsFalse && bindings.some(({ spec }) => spec.validationActions.includes('Warn'));
  const listed =
    definition.reportAllFailures && rules.length > 1 ? listableRules(rules, writer) : new Map<LoweredRule, never>();
  const ownMessages = rules.flatMap((rule) => (listed.has(rule) ? [] : (rule.message ?? [])));
  const { variables, expressions: shared } = writer.sharing(
    [...rules.map(({ check }) => check), ...ownMessages, ...annotations],
    rules[0]?.check.source ?? source,
  );
  const conditions = given.map((each) => writer.alone(each));
  const checks = rules.map(({ check }) => shared.get(check)!);
  if (listed.size > 0) variables.push(...failureVariables([...listed.values()], variables, source));
  const messages = rules.map((rule) => {
    const own = rule.message && shared.get(rule.message);
    if (listed.size === 0) return own;
    const { name, source } = rule.message ?? rule.check;
    return listed.has(rule)
      ? listMessage(name, source)
      : ownMessageAndList(name, own?.cel ?? quoteString(rule.fixedText), source);
  });
  const values = annotations.map((each) => shared.get(each)!);
  const premises = invariants.map((each) => writer.alone(each));

  const manifest = policyManifestOf(definition, {
    matchConditions: conditions.map(named),
    variables: variables.map(named),
    validations: rules.map(({ fixedText, reason }, i): Validation => ({
      expression: checks[i]!.cel,
      message: fixedText,
      ...(messages[i] && { messageExpression: messages[i].cel }),
      ...(reason && { reason }),
    })),
    auditAnnotations: values.map(({ name, cel }) => ({ key: name, valueExpression: cel })),
  });
  const expressions = [
    ...inRole('condition', conditions),
    ...inRole('variable', variables),
    ...inRole('rule', checks),
    ...inRole('message', messages),
    ...inRole('annotation', values),
    ...inRole('invariant', premises),
  ];
  const { kubernetes, shapes } = options;
  const compiled = { definition, kubernetes, source, manifest, bindings, expressions, shapes };
  throwServerRefusals(compiled);
  return compiled;
}
