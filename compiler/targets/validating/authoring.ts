import type { Policy } from '#authoring';
import type { TargetAuthoring } from '../target.js';
import { problemsOf } from './definition.js';

export const authoring: TargetAuthoring<Policy> = {
  problemsOf,
  // Lowering needs ts-morph, which is slow to load, and a policy that is in the cache is not lowered.
  compile: async (definition, options) => (await import('./compile.js')).compilePolicy(definition, options),
};
