import type { AnyBindingManifest } from '#k8s/api';
import type { AdmissionOptions, PolicyGroup } from './admission.js';
import type { CompiledPolicy } from './compiled.js';
import { mutating } from './mutating/target.js';
import type { PolicyTarget } from './target.js';
import { validating } from './validating/target.js';

/** A policy and its bindings: as they were compiled, or as a mutant or an environment has them. */
export type PolicyManifests = Pick<CompiledPolicy, 'manifest' | 'bindings'>;

/** Sorts policies of any kind into the options of an `Admission`. Those of one kind keep their order. */
export function policyGroupsOf(
  all: readonly PolicyManifests[],
): Pick<AdmissionOptions, 'policies' | 'bindings' | 'mutating'> {
  const groupOf = <P, B>({ policyKind }: Pick<PolicyTarget, 'policyKind'>): PolicyGroup<P, B> => {
    const own = all.filter(({ manifest }) => manifest.kind === policyKind);
    return {
      policies: own.map(({ manifest }) => manifest as P),
      bindings: own.flatMap(({ bindings }) => bindings as B[]),
    };
  };
  return { ...groupOf(validating), mutating: groupOf(mutating) };
}

/** The binding with `parameterNotFoundAction: Allow`. */
export function allowingMissingParams<B extends AnyBindingManifest>(binding: B): B {
  const { paramRef } = binding.spec;
  if (paramRef === undefined) return binding;
  return { ...binding, spec: { ...binding.spec, paramRef: { ...paramRef, parameterNotFoundAction: 'Allow' } } };
}
