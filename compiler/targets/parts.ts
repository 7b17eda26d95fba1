/** One `policy()` call is emitted as several policies, its parts, if some of its rules have `actions` of their own. */
import type { ValidationAction } from '#k8s/api';
import { isCompiledValidation, rulesOf, type CompiledExpression, type CompiledPolicy } from './compiled.js';

const known = new WeakMap<CompiledPolicy, CompiledPolicy[]>();

/** Every policy that is emitted for the same definition, this one included. The order is the same from each of them. */
export function partsOf<C extends CompiledPolicy>(policy: C): C[] {
  if (!policy.parts) return [policy];
  let parts = known.get(policy);
  if (!parts) {
    parts = policy.parts.map((part) => (nameOf(part) === nameOf(policy) ? policy : { ...policy, ...part }));
    for (const part of parts) known.set(part, parts);
  }
  return parts as C[];
}

/** The policies, each followed by those of its parts that the list lacks. */
export function withAllParts(policies: readonly CompiledPolicy[]): readonly CompiledPolicy[] {
  const split = policies.filter(({ parts }) => parts);
  if (split.length === 0) return policies;
  const listed = new Set(split.map(nameOf));
  const isNew = (part: CompiledPolicy): boolean => listed.size < listed.add(nameOf(part)).size;
  return policies.flatMap((policy) => [policy, ...(policy.parts ? partsOf(policy).filter(isNew) : [])]);
}

/** The rules of all parts. The `index` of each counts within its own part. */
export function allRulesOf(policy: CompiledPolicy): CompiledExpression[] {
  return partsOf(policy).flatMap(rulesOf);
}

/** The `actions` of the one rule that a part was made for. Undefined for any other policy. */
export function ruleActionsOf(policy: CompiledPolicy): readonly ValidationAction[] | undefined {
  const [rule] = policy.parts ? rulesOf(policy) : [];
  return rule && isCompiledValidation(policy) ? policy.definition.rules[rule.name]?.actions : undefined;
}

/** Whether a rule of the same definition is emitted in another policy than this one. */
export function isInOtherPart(policy: CompiledPolicy, rule: string | undefined): boolean {
  return partsOf(policy).some((part) => part !== policy && rulesOf(part).some(({ name }) => name === rule));
}

function nameOf({ manifest }: Pick<CompiledPolicy, 'manifest'>): string {
  return manifest.metadata.name;
}
