/** The findings of `vapc build` that a mutation's `accept` can name, as `id` or as `id:name` of a step or policy. */
export const MUTATION_CHECKS = ['not-idempotent', 'order-dependent', 'mutation-denied'] as const;

export type MutationCheck = (typeof MUTATION_CHECKS)[number];

/** The entries of a mutation's `accept` that are for `vapc lint`. */
export function acceptedByLint(accept: Readonly<Record<string, string>> = {}): Record<string, string> {
  const isForLint = ([key]: [string, string]): boolean => !MUTATION_CHECKS.some((id) => id === key.split(':')[0]);
  return Object.fromEntries(Object.entries(accept).filter(isForLint));
}
