/** The findings of `vapc build` that a mutation's `accept` can name, as `id` or as `id:name` of a step or policy. */
export const MUTATION_CHECKS = ['not-idempotent', 'order-dependent', 'mutation-denied'] as const;

export type MutationCheck = (typeof MUTATION_CHECKS)[number];
