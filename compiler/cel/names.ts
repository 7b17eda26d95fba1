import { isAtLeast, type KubernetesVersion } from '#k8s/api';

const NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

/** Words of the grammar, which can be no name at all. */
export const KEYWORDS: ReadonlySet<string> = new Set(['true', 'false', 'null', 'in']);

/** Words that can name a field, but not a variable. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  'as break const continue else for function if import let loop package namespace return var void while'.split(' '),
);

/** The variable in which older releases keep the result of a macro. */
export const ACCUMULATOR = '__result__';

/** Whether `x.name` can be written. */
export function isFieldName(name: string): boolean {
  return NAME.test(name) && !KEYWORDS.has(name);
}

/** Whether a macro's variable can have this name. */
export function isIdentifier(name: string): boolean {
  return isFieldName(name) && !RESERVED_WORDS.has(name) && name !== ACCUMULATOR;
}

/** The first release that takes a field's name in backticks, as in ``labels.`app.kubernetes.io/name` ``. */
export const BACKTICKS_SINCE: KubernetesVersion = '1.37';

export function canBeInBackticks(name: string): boolean {
  return /^[\w./ -]+$/.test(name);
}

/** From 1.37, `.object` is the request's object even inside a macro whose variable is called `object`. */
export function skipsMacroVariables(identifier: string, kubernetes: KubernetesVersion): boolean {
  return identifier.startsWith('.') && isAtLeast(kubernetes, '1.37');
}
