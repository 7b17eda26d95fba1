/** From a `policy()` call to its CEL and its manifests. */
import { PolicyError, type Problem } from '#base';
import type { Validation } from '#k8s/api';
import type { Policy } from '#authoring';
import { spanOfDefinition } from '#language/load';
import { constantTextOf } from '#language';
import type { CompiledPolicy } from '../compiled.js';
import { inRole, named, PolicyLowering } from '../shared/lowering.js';
import { throwServerRefusals } from '../shared/server-refusals.js';
import type { TargetCompileOptions } from '../target.js';
import { effectiveCheck } from './effective-check.js';
import { bindingManifestsOf, failurePolicyOf, policyManifestOf } from './manifests.js';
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

function compilePart(definition: Policy, options: TargetCompileOptions): CompiledPolicy {
  const source = spanOfDefinition(definition);
  const lowering = new PolicyLowering(definition, options);
  const bindings = bindingManifestsOf(definition);
  const given = lowering.conditions;
  const asRule = { result: 'boolean', errorIsFalse: failurePolicyOf(definition) === 'Fail' } as const;

  const rules = Object.entries(definition.rules).map(([name, { check, message, reason }]) => {
    const lowered = lowering.lower(RULE, name, check, { ...asRule, given, fn: effectiveCheck(definition, name) });
    const computed =
      typeof message === 'function' ? lowering.lower(MESSAGE, name, message, { result: 'text', given }) : undefined;
    const fixedText = typeof message === 'string' ? message : computed && constantTextOf(computed);
    return { check: lowered, message: fixedText === undefined ? computed : undefined, fixedText, reason };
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
  const { variables, expressions: shared } = writer.sharing(
    [...rules.map(({ check }) => check), ...rules.flatMap(({ message }) => message ?? []), ...annotations],
    rules[0]?.check.source ?? source,
  );
  const conditions = given.map((each) => writer.alone(each));
  const checks = rules.map(({ check }) => shared.get(check)!);
  const messages = rules.map(({ message }) => message && shared.get(message));
  const values = annotations.map((each) => shared.get(each)!);
  const premises = invariants.map((each) => writer.alone(each));

  const manifest = policyManifestOf(definition, {
    matchConditions: conditions.map(named),
    variables: variables.map(named),
    validations: rules.map(({ check, fixedText, reason }, i): Validation => ({
      expression: checks[i]!.cel,
      message: fixedText ?? `failed rule: ${check.name}`,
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
