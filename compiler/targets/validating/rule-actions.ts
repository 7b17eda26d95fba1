/**
 * To the API server, actions belong to a binding, and so to all the rules of a policy. A rule with `actions` of its own
 * therefore becomes a policy of its own, with a copy of each binding.
 */
import { createHash } from 'node:crypto';
import { STATIC_SUFFIX, type ValidationAction } from '#k8s/api';
import type { Binding, Policy } from '#authoring';
import { PART_OF_ANNOTATION } from '../shared/details.js';
import { bindingNamesOf, paramRefOf } from '../shared/manifests.js';

/** From the mildest to the strictest. */
export const VALIDATION_ACTIONS: readonly ValidationAction[] = ['Audit', 'Warn', 'Deny'];

/** A name may have 253 characters, and `vapc verify` puts a prefix before it. */
const LONGEST_NAME = 200;
const HASH_LENGTH = 8;

/** A rule's own actions never make a binding stricter: where it only audits, a rule that would warn only audits too. */
export function milderActions(
  ofRule: readonly ValidationAction[],
  ofBinding: readonly ValidationAction[],
): readonly ValidationAction[] {
  const strictness = (actions: readonly ValidationAction[]): number =>
    VALIDATION_ACTIONS.findLastIndex((action) => actions.includes(action));
  return strictness(ofRule) <= strictness(ofBinding) ? ofRule : ofBinding;
}

/** One definition for each policy to emit. The first has the invariants. */
export function splitByActions(policy: Policy): Policy[] {
  const names = Object.keys(policy.rules);
  const apart = names.filter((name) => policy.rules[name]!.actions !== undefined);
  if (apart.length === 0) return [policy];
  const others = names.filter((name) => !apart.includes(name));
  // The server refuses a policy with neither rules nor audit annotations.
  const hasRest = others.length > 0 || Object.keys(policy.auditAnnotations ?? {}).length > 0;
  const parts = [
    ...(hasRest ? [withOnlyRules(policy, others)] : []),
    ...apart.map((name) => policyOfRule(policy, name)),
  ];
  return parts.map((part, index) => (index === 0 ? part : { ...part, invariants: undefined }));
}

function withOnlyRules(policy: Policy, names: readonly string[]): Policy {
  const concernsThem = (key: string): boolean => {
    const rule = key.split(/:(.*)/s)[1];
    return rule === undefined || names.includes(rule);
  };
  return {
    ...policy,
    rules: Object.fromEntries(names.map((name) => [name, policy.rules[name]!])),
    accept: Object.fromEntries(Object.entries(policy.accept ?? {}).filter(([key]) => concernsThem(key))),
  };
}

function policyOfRule(policy: Policy, rule: string): Policy {
  const bindingNames = bindingNamesOf(policy);
  const bindings = (policy.bindings ?? [{}]).map((binding, index): Binding => {
    const actions = milderActions(policy.rules[rule]!.actions!, binding.actions ?? ['Deny']);
    const paramRef = paramRefOf(policy, binding);
    return {
      ...binding,
      name: nameForRule(bindingNames[index]!, rule),
      actions,
      // The server denies for missing params whatever the actions are.
      paramRef: paramRef && !actions.includes('Deny') ? { ...paramRef, parameterNotFoundAction: 'Allow' } : paramRef,
    };
  });
  // Under `Fail` it also denies if the kind of the params is not served.
  const mustNotFail = policy.params && !bindings.some(({ actions }) => actions!.includes('Deny'));
  return {
    ...withOnlyRules(policy, [rule]),
    name: nameForRule(policy.name, rule),
    annotations: { ...policy.annotations, [PART_OF_ANNOTATION]: policy.name },
    failurePolicy: mustNotFail ? 'Ignore' : policy.failurePolicy,
    auditAnnotations: undefined,
    bindings,
  };
}

/**
 * `services` and `noNodePort` give `services.no-node-port`. It depends on nothing else, so other rules can come and go.
 * Where a name cannot hold all of the two, a hash of them stands for what is left out.
 */
export function nameForRule(owner: string, rule: string): string {
  const suffix = owner.endsWith(STATIC_SUFFIX) ? STATIC_SUFFIX : '';
  const words = rule.replace(/([a-z0-9])([A-Z])/g, '$1-$2').match(/[A-Za-z0-9]+/g) ?? [];
  const stem = `${owner.slice(0, owner.length - suffix.length)}.${words.join('-').toLowerCase()}`;
  const keepsAllLetters = words.length > 0 && /^[ -~]+$/.test(rule);
  const fits = stem.length + suffix.length <= LONGEST_NAME && !stem.endsWith(STATIC_SUFFIX);
  if (keepsAllLetters && fits) return stem + suffix;
  const hash = createHash('sha256').update(`${owner} ${rule}`).digest('hex').slice(0, HASH_LENGTH);
  const start = stem.slice(0, LONGEST_NAME - suffix.length - HASH_LENGTH - 1).replace(/[.-]+$/, '');
  return `${start}-${hash}${suffix}`;
}
