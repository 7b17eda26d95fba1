import type { AnyPolicyManifest } from '#k8s/api';
import { expressionsIn } from '#targets';

/** A Namespace's name is known even where the Namespace is not. */
const NAMESPACE_NAME = /\bnamespaceObject\.\??metadata\.\??name\b/g;

const known = new WeakMap<AnyPolicyManifest, Map<number | undefined, Set<string>>>();

/**
 * The words in the CEL that a policy's verdict depends on, such as `oldObject` or a field's name; given `index`, those
 * of one validation or step. A word in a string counts too, so this can name too much.
 */
export function wordsOf(policy: AnyPolicyManifest, index?: number): ReadonlySet<string> {
  const byIndex = known.get(policy) ?? new Map<number | undefined, Set<string>>();
  if (!byIndex.has(index)) known.set(policy, byIndex.set(index, findWords(policy, index)));
  return byIndex.get(index)!;
}

function findWords(policy: AnyPolicyManifest, index?: number): Set<string> {
  const { variables = [] } = policy.spec;
  const decisive = expressionsIn(policy).filter(
    ({ role, index: at }) => role === 'condition' || ((role === 'rule' || role === 'step') && at === (index ?? at)),
  );
  const reached = new Set(decisive.map(({ cel }) => cel));
  const words = new Set<string>();
  for (const expression of reached) {
    for (const word of expression.replace(NAMESPACE_NAME, '').match(/\w+/g) ?? []) words.add(word);
    for (const variable of variables.filter(({ name }) => words.has(name))) reached.add(variable.expression);
  }
  return words;
}
