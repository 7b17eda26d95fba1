import type { BindingManifest, MatchResources, PolicyManifest } from '#k8s/api';
import type { Binding, BindingOverride, Environment, PolicyOverride } from '#authoring';
import { selectorOf, type CompiledPolicy } from '#targets';

export interface Manifests {
  readonly manifest: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
}

export function overrideFor({ policies = {} }: Environment, { manifest }: CompiledPolicy): PolicyOverride {
  return member(policies, manifest.metadata.name) ?? {};
}

export function denies(binding: BindingManifest): boolean {
  return binding.spec.validationActions.includes('Deny');
}

/**
 * A policy as an environment has it. Whatever a binding's actions are, the server denies when its params are missing
 * or the policy is misconfigured, so a stage without Deny also gets `Allow` and `Ignore`.
 */
export function inEnvironment(policy: CompiledPolicy, environment: Environment): Manifests {
  const { manifest, definition } = policy;
  const forPolicy = overrideFor(environment, policy);
  if (forPolicy.enabled === false) return { manifest, bindings: [] };

  let isStaged = false;
  const bindings = policy.bindings.map((binding, index) => {
    const own = member(forPolicy.bindings ?? {}, binding.metadata.name) ?? {};
    const override = {
      actions: own.actions ?? forPolicy.actions ?? environment.actions,
      namespaceSelector: own.namespaceSelector ?? forPolicy.namespaceSelector,
      objectSelector: own.objectSelector ?? forPolicy.objectSelector,
      paramRef: own.paramRef ?? forPolicy.paramRef,
    };
    isStaged ||= override.actions !== undefined;
    return overridden(binding, definition.bindings?.[index], override);
  });
  if (!isStaged) return { manifest, bindings };
  const failurePolicy = bindings.some(denies) ? (definition.failurePolicy ?? 'Fail') : 'Ignore';
  return { manifest: { ...manifest, spec: { ...manifest.spec, failurePolicy } }, bindings };
}

function overridden(
  binding: BindingManifest,
  written: Binding | undefined,
  override: BindingOverride,
): BindingManifest {
  const { spec } = binding;
  const validationActions = override.actions ?? spec.validationActions;
  let paramRef = override.paramRef ?? spec.paramRef;
  if (paramRef && (override.actions || override.paramRef)) {
    const whenDenying = (override.paramRef ?? written?.paramRef)?.parameterNotFoundAction ?? 'Deny';
    const { name, namespace, selector } = paramRef;
    const parameterNotFoundAction = validationActions.includes('Deny') ? whenDenying : 'Allow';
    paramRef = { name, namespace, selector: selector && selectorOf(selector), parameterNotFoundAction };
  }
  return { ...binding, spec: { ...spec, validationActions, paramRef, matchResources: matching(spec, override) } };
}

/** With the defaults that the server would add, so that what it stores equals what is emitted. */
function matching({ matchResources }: BindingManifest['spec'], override: BindingOverride): MatchResources | undefined {
  const { namespaceSelector, objectSelector } = override;
  if (!namespaceSelector && !objectSelector) return matchResources;
  return {
    matchPolicy: 'Equivalent',
    ...matchResources,
    namespaceSelector: selectorOf(namespaceSelector ?? matchResources?.namespaceSelector),
    objectSelector: selectorOf(objectSelector ?? matchResources?.objectSelector),
  };
}

/** A policy may be called `constructor`. */
function member<T>(record: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}
