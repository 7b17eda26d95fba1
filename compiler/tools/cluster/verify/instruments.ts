/**
 * The form in which a policy is installed. Its CEL is untouched; two things are put around it.
 *
 * A gate, one more match condition, keeps it to the requests that carry its mark. So all policies can be in force at
 * once, an old object that breaks a rule can still be stored, and nobody else's requests are refused.
 *
 * A witness, a twin that only warns, makes the server tell what a response otherwise hides: that the policy matched,
 * every rule that failed and not just the first, failures that are only audited, and the audit annotations.
 */
import type { BindingManifest, PolicyManifest, Validation } from '../../../k8s/api/manifests.js';
import { quoteString } from '../../../cel/syntax/literals.js';
import type { CompiledPolicy } from '../../../targets/compiled.js';

/** The key of the mark in `userInfo.extra`. */
export const MARK = 'vapc-verify';

export interface Instrumented {
  readonly mark: string;
  /** The policy, and then its witness. */
  readonly policies: readonly [PolicyManifest, PolicyManifest];
  /** As written, so these may deny where a param is missing. */
  readonly bindings: readonly BindingManifest[];
}

/** `run` tells this run's objects from others'. With `renames`, so do the names of the policy and its bindings. */
export function instrument({ manifest, bindings }: CompiledPolicy, run: string, renames: boolean): Instrumented {
  const own = (name: string): string => (renames ? `${run}.${name}` : name);
  const witnessing = (name: string): string => `${run}-witness.${name}`;
  const { name } = manifest.metadata;
  const { matchConditions = [], validations = [], auditAnnotations = [] } = manifest.spec;

  const mark = `${run}/${name}`;
  const expression = `request.userInfo.?extra[?'${MARK}'].orValue([]) == [${quoteString(mark)}]`;
  const spec = { ...manifest.spec, matchConditions: [{ name: `${MARK}/gate`, expression }, ...matchConditions] };
  const reports = [{ expression: 'false', message: 'the policy matched' }, ...auditAnnotations.map(reportOf)];
  const witnessSpec = { ...spec, validations: [...validations, ...reports], auditAnnotations: undefined };

  const bound = (rename: typeof own, changes: Partial<BindingManifest['spec']>): BindingManifest[] =>
    bindings.map((binding) => ({
      ...binding,
      metadata: { name: rename(binding.metadata.name) },
      spec: { ...binding.spec, policyName: rename(name), ...changes },
    }));
  return {
    mark,
    policies: [
      { ...manifest, metadata: { name: own(name) }, spec },
      { ...manifest, metadata: { name: witnessing(name) }, spec: witnessSpec },
    ],
    bindings: [...bound(own, {}), ...bound(witnessing, { validationActions: ['Warn'] }).map(tolerant)],
  };
}

function reportOf({ key, valueExpression }: { key: string; valueExpression: string }): Validation {
  const label = `audit annotation ${key}`;
  const text = `[dyn(${valueExpression}\n)].map(value, value == null ? '' : value)[0]`;
  return { expression: 'false', message: label, messageExpression: `${quoteString(`${label}=`)} + string(${text})` };
}

/** The server looks for params before it tries the gate, so a missing one would deny everyone's requests. */
export function tolerant(binding: BindingManifest): BindingManifest {
  const { paramRef } = binding.spec;
  if (paramRef === undefined) return binding;
  return { ...binding, spec: { ...binding.spec, paramRef: { ...paramRef, parameterNotFoundAction: 'Allow' } } };
}
