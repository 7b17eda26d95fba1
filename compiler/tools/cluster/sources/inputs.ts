import type { PolicyManifest } from '../../../k8s/api/manifests.js';

type Input = 'object' | 'oldObject' | 'userInfo' | 'authorizer';

/**
 * What a policy's verdict can depend on; given `index`, that of one validation. This goes by the words of the CEL, so
 * it can name too much, and never too little.
 */
export function inputsOf({ spec }: PolicyManifest, index?: number): Set<Input> {
  const { matchConditions = [], variables = [], validations = [] } = spec;
  const own = validations.filter((_, at) => index === undefined || at === index);
  const reached = new Set([...matchConditions, ...own].map(({ expression }) => expression));
  const words = new Set<string>();
  for (const expression of reached) {
    for (const word of expression.match(/\w+/g) ?? []) words.add(word);
    for (const variable of variables.filter(({ name }) => words.has(name))) reached.add(variable.expression);
  }
  return new Set((['object', 'oldObject', 'userInfo', 'authorizer'] as const).filter((input) => words.has(input)));
}
