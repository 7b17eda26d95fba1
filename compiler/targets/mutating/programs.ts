import type { KubernetesVersion, MutatingPolicyManifest } from '#k8s/api';
import { sharedProgramsOf, type ProgramOrError, type SharedPrograms } from '../shared/programs.js';
import { celOfStep, roleOfStep } from './roles.js';

/** A mutating policy's compiled expressions. The lists follow the manifest's. */
export interface MutatingPrograms extends SharedPrograms {
  readonly steps: readonly ProgramOrError[];
}

export function mutatingProgramsOf(policy: MutatingPolicyManifest, kubernetes: KubernetesVersion): MutatingPrograms {
  const { compileAs, ...shared } = sharedProgramsOf(policy, kubernetes);
  return { ...shared, steps: policy.spec.mutations.map((step) => compileAs(roleOfStep(step), celOfStep(step))) };
}
