import type { AnyBindingManifest, MatchResources } from '#k8s/api';
import type { Binding, BindingOverride, Environment, PolicyOverride } from '#authoring';
import { selectorOf, targetOf, type CompiledPolicy, type PolicyManifests } from '#targets';

export function overrideFor({ policies = {} }: Environment, { manifest }: CompiledPolicy): PolicyOverride {
  return member(policies, manifest.metadata.name) ?? {};
}

/**
 * A policy as an environment has it. Whatever a binding's actions are, the server denies when its params are missing
 * or the policy is misconfigured, so a stage without Deny also gets `Allow` and `Ignore`.
 */
export function inEnvironment(policy: CompiledPolicy, environment: Environment): PolicyManifests {
  const { manifest, definition } = policy;
  const target = targetOf(manifest);
  const forPolicy = overrideFor(environment, policy);
  if (forPolicy.enabled === false) return { manifest, bindings: [] };

  let isStaged = false;
  const bindings = policy.bindings.map((binding, index) => {
    const own = member(forPolicy.bindings ?? {}, binding.metadata.name) ?? {};
    const override = {
      actions: target.withActions && (own.actions ?? forPolicy.actions ?? environment.actions),
      namespaceSelector: own.namespaceSelector ?? forPolicy.namespaceSelector,
      objectSelector: own.objectSelector ?? forPolicy.objectSelector,
      paramRef: own.paramRef ?? forPolicy.paramRef,
    };
    isStaged ||= override.actions !== undefined;
    const staged = (override.actions && target.withActions?.(binding, override.actions)) ?? binding;
    return overridden(staged, definition.bindings?.[index], override, target.canDeny(staged));
  });
  if (!isStaged) return { manifest, bindings };
  const failurePolicy = bindings.some(target.canDeny) ? (definition.failurePolicy ?? 'Fail') : 'Ignore';
  return { manifest: { ...manifest, spec: { ...manifest.spec, failurePolicy } }, bindings };
}

function overridden(
  binding: AnyBindingManifest,
  written: Binding | undefined,
  override: BindingOverride,
  canDeny: boolean,
): AnyBindingManifest {
  const { spec } = binding;
  let paramRef = override.paramRef ?? spec.paramRef;
  if (paramRef && (override.actions || override.paramRef)) {
    const whenDenying = (override.paramRef ?? written?.paramRef)?.parameterNotFoundAction ?? 'Deny';
    const { name, namespace, selector } = paramRef;
    const parameterNotFoundAction = canDeny ? whenDenying : 'Allow';
    paramRef = { name, namespace, selector: selector && selectorOf(selector), parameterNotFoundAction };
  }
  return { ...binding, spec: { ...spec, paramRef, matchResources: matching(spec, override) } };
}

/** With the defaults that the server would add, so that what it stores equals what is emitted. */
function matching(
  { matchResources }: AnyBindingManifest['spec'],
  override: BindingOverride,
): MatchResources | undefined {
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
