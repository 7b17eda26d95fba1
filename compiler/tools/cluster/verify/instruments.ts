/**
 * The form in which a policy is installed. Its CEL is unchanged, and two things are added.
 *
 * The gate is one more match condition. It keeps the policy to requests whose `userInfo.extra` names it, so all policies
 * can be in force at once, an old object that breaks a rule can still be stored, and nobody else's requests are refused.
 *
 * The witness is a copy of the policy that only warns. Its warnings show what a denial hides: that the policy matched,
 * every rule that failed and not just the first, failures that are only audited, and the audit annotations.
 *
 * A mutation cannot warn. Its witness has a gate of its own and a step that always fails, so a second request shows
 * whether the mutation matched, even where it changes nothing.
 */
import type {
  AnyBindingManifest,
  AnyPolicyManifest,
  MutatingPolicyManifest,
  Mutation,
  PolicyManifest,
  Validation,
} from '#k8s/api';
import { quoteString } from '#cel';
import { allowingMissingParams, isCompiledValidation, targetOf, type CompiledPolicy } from '#targets';

/** The key of the mark in `userInfo.extra`. */
export const MARK = 'vapc-verify';

export interface InstrumentedPolicy {
  readonly compiled: CompiledPolicy;
  readonly mark: string;
  /** Whether the policy matches only objects that have the run's label. */
  readonly selectsByLabel: boolean;
  /** The policy, and then its witness. */
  readonly policies: readonly [AnyPolicyManifest, AnyPolicyManifest];
  /** As written, so these may deny where a param is missing. */
  readonly bindings: readonly AnyBindingManifest[];
}

/** `run` tells this run's objects from others'. In a shared cluster, so do the names of the policy and its bindings. */
export function instrument(compiled: CompiledPolicy, run: string, isShared: boolean): InstrumentedPolicy {
  const { manifest, bindings } = compiled;
  const own = (name: string): string => (isShared ? `${run}.${name}` : name);
  const witnessing = (name: string): string => `${run}-witness.${name}`;
  const { name } = manifest.metadata;

  const mark = `${run}/${name}`;
  const selectsByLabel = isShared && manifest.spec.paramKind !== undefined;
  const matchConstraints = selectsByLabel ? onlyLabelled(manifest, run) : manifest.spec.matchConstraints;
  const gatedBy = (key: string): AnyPolicyManifest['spec'] => {
    const expression = `request.userInfo.?extra[?'${MARK}'].orValue([]) == [${quoteString(key)}]`;
    const matchConditions = [{ name: `${MARK}/gate`, expression }, ...(manifest.spec.matchConditions ?? [])];
    return { ...manifest.spec, matchConstraints, matchConditions };
  };
  const witnessSpec = isCompiledValidation(compiled)
    ? { ...gatedBy(mark), ...reportingAll(compiled.manifest) }
    : { ...gatedBy(witnessMarkOf(mark)), ...ALWAYS_FAILING };

  const bound = (rename: typeof own): AnyBindingManifest[] =>
    bindings.map((binding) => ({
      ...binding,
      metadata: { name: rename(binding.metadata.name) },
      spec: { ...binding.spec, policyName: rename(name) },
    }));
  const { withActions } = targetOf(manifest);
  const witnessBindings = bound(witnessing).map((binding) =>
    allowingMissingParams(withActions?.(binding, ['Warn']) ?? binding),
  );
  return {
    compiled,
    mark,
    selectsByLabel,
    policies: [
      { ...manifest, metadata: { name: own(name) }, spec: gatedBy(mark) },
      { ...manifest, metadata: { name: witnessing(name) }, spec: witnessSpec },
    ],
    bindings: [...bound(own), ...witnessBindings],
  };
}

/** The mark of the requests for a mutation's witness. */
export function witnessMarkOf(mark: string): string {
  return `${mark}/witness`;
}

export function patchStep(expression: string): Mutation {
  return { patchType: 'JSONPatch', jsonPatch: { expression } };
}

const ALWAYS_FAILING: Partial<MutatingPolicyManifest['spec']> = {
  failurePolicy: 'Fail',
  mutations: [patchStep(`[JSONPatch{op: 'remove', path: '/${MARK}'}]`)],
};

function reportingAll({
  spec: { validations = [], auditAnnotations = [] },
}: PolicyManifest): Partial<PolicyManifest['spec']> {
  const reports = [{ expression: 'false', message: 'the policy matched' }, ...auditAnnotations.map(reportOf)];
  return { validations: [...validations, ...reports], auditAnnotations: undefined };
}

/**
 * If a policy's params cannot be read, as when their CRD is gone, the server denies before it tries any match condition.
 * Only a selector comes earlier, and keeps that denial from other people's requests.
 */
function onlyLabelled(
  { spec: { matchConstraints } }: AnyPolicyManifest,
  run: string,
): AnyPolicyManifest['spec']['matchConstraints'] {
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
