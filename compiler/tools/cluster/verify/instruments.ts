/**
 * The form in which a policy is installed. Its CEL is unchanged, and two things are added.
 *
 * The gate is one more match condition. It keeps the policy to requests whose `userInfo.extra` names it, so all policies
 * can be in force at once, an old object that breaks a rule can still be stored, and nobody else's requests are refused.
 *
 * The witness is a copy of the policy that only warns. Its warnings show what a denial hides: that the policy matched,
 * every rule that failed and not just the first, failures that are only audited, and the audit annotations.
 */
import type { BindingManifest, PolicyManifest, Validation } from '#k8s/api';
import { quoteString } from '#cel';
import type { CompiledValidation } from '#targets';

/** The key of the mark in `userInfo.extra`. */
export const MARK = 'vapc-verify';

export interface InstrumentedPolicy {
  readonly mark: string;
  /** Whether the policy matches only objects that have the run's label. */
  readonly selectsByLabel: boolean;
  /** The policy, and then its witness. */
  readonly policies: readonly [PolicyManifest, PolicyManifest];
  /** As written, so these may deny where a param is missing. */
  readonly bindings: readonly BindingManifest[];
}

/** `run` tells this run's objects from others'. In a shared cluster, so do the names of the policy and its bindings. */
export function instrument(
  { manifest, bindings }: CompiledValidation,
  run: string,
  isShared: boolean,
): InstrumentedPolicy {
  const own = (name: string): string => (isShared ? `${run}.${name}` : name);
  const witnessing = (name: string): string => `${run}-witness.${name}`;
  const { name } = manifest.metadata;
  const { matchConditions = [], validations = [], auditAnnotations = [] } = manifest.spec;

  const mark = `${run}/${name}`;
  const expression = `request.userInfo.?extra[?'${MARK}'].orValue([]) == [${quoteString(mark)}]`;
  const selectsByLabel = isShared && manifest.spec.paramKind !== undefined;
  const matchConstraints = selectsByLabel ? onlyLabelled(manifest, run) : manifest.spec.matchConstraints;
  const spec = {
    ...manifest.spec,
    matchConstraints,
    matchConditions: [{ name: `${MARK}/gate`, expression }, ...matchConditions],
  };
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
    selectsByLabel,
    policies: [
      { ...manifest, metadata: { name: own(name) }, spec },
      { ...manifest, metadata: { name: witnessing(name) }, spec: witnessSpec },
    ],
    bindings: [...bound(own, {}), ...bound(witnessing, { validationActions: ['Warn'] }).map(tolerant)],
  };
}

/**
 * If a policy's params cannot be read, as when their CRD is gone, the server denies before it tries any match condition.
 * Only a selector comes earlier, and keeps that denial from other people's requests.
 */
function onlyLabelled(
  { spec: { matchConstraints } }: PolicyManifest,
  run: string,
): PolicyManifest['spec']['matchConstraints'] {
  const { objectSelector } = matchConstraints;
  return {
    ...matchConstraints,
    objectSelector: { ...objectSelector, matchLabels: { ...objectSelector?.matchLabels, [MARK]: run } },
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
