import type { MutatingPolicy } from '#authoring';
import type { TargetAuthoring } from '../target.js';
import { mutationProblems } from './definition.js';

export const authoring: TargetAuthoring<MutatingPolicy> = {
  problemsOf: mutationProblems,
  // Lowering needs ts-morph, which is slow to load, and a policy that is in the cache is not lowered.
  compile: async (definition, options) => (await import('./compile.js')).compileMutation(definition, options),
};
