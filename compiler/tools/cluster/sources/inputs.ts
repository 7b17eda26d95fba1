import type { PolicyManifest } from '#k8s/api';

/** A Namespace's name is known even where the Namespace is not. */
const NAMESPACE_NAME = /\bnamespaceObject\.\??metadata\.\??name\b/g;

const known = new WeakMap<PolicyManifest, Map<number | undefined, Set<string>>>();

/**
 * The words in the CEL that a policy's verdict depends on, such as `oldObject` or a field's name; given `index`, those
 * of one validation. A word in a string counts too, so this can name too much.
 */
export function wordsOf(policy: PolicyManifest, index?: number): ReadonlySet<string> {
  const byIndex = known.get(policy) ?? new Map<number | undefined, Set<string>>();
  if (!byIndex.has(index)) known.set(policy, byIndex.set(index, findWords(policy, index)));
  return byIndex.get(index)!;
}

function findWords({ spec }: PolicyManifest, index?: number): Set<string> {
  const { matchConditions = [], variables = [], validations = [] } = spec;
  const own = validations.filter((_, at) => index === undefined || at === index);
  const reached = new Set([...matchConditions, ...own].map(({ expression }) => expression));
  const words = new Set<string>();
  for (const expression of reached) {
    for (const word of expression.replace(NAMESPACE_NAME, '').match(/\w+/g) ?? []) words.add(word);
    for (const variable of variables.filter(({ name }) => words.has(name))) reached.add(variable.expression);
  }
  return words;
}
