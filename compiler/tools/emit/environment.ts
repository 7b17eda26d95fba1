import type { AnyBindingManifest, MatchResources } from '#k8s/api';
import type { Binding, BindingOverride, Environment, PolicyOverride } from '#authoring';
import {
  bindingNamesOf,
  milderActions,
  ruleActionsOf,
  selectorOf,
  targetOf,
  type CompiledPolicy,
  type PolicyManifests,
} from '#targets';

export function overrideFor({ policies = {} }: Environment, { definition }: CompiledPolicy): PolicyOverride {
  return member(policies, definition.name) ?? {};
}

/**
 * A policy as an environment has it. Whatever a binding's actions are, the server denies when its params are missing
 * or the policy is misconfigured, so a stage without Deny also gets `Allow` and `Ignore`.
 *
 * The part for a rule with `actions` of its own gets the settings of the whole policy, and the milder of the two actions.
 */
export function inEnvironment(policy: CompiledPolicy, environment: Environment): PolicyManifests {
  const { manifest, definition } = policy;
  const target = targetOf(manifest);
  const forPolicy = overrideFor(environment, policy);
  if (forPolicy.enabled === false) return { manifest, bindings: [] };

  const [ruleActions, bindingNames] = [ruleActionsOf(policy), bindingNamesOf(definition)];
  let isStaged = false;
  const bindings = policy.bindings.map((binding, index) => {
    const own = member(forPolicy.bindings ?? {}, bindingNames[index]!) ?? {};
    const stageActions = target.withActions && (own.actions ?? forPolicy.actions ?? environment.actions);
    const override = {
      actions: stageActions && ruleActions ? milderActions(ruleActions, stageActions) : stageActions,
      namespaceSelector: own.namespaceSelector ?? forPolicy.namespaceSelector,
      objectSelector: own.objectSelector ?? forPolicy.objectSelector,
      paramRef: own.paramRef ?? forPolicy.paramRef,
    };
    // A stage that denies has no need to hide the errors of a rule that only warns anyway.
    const onlyWarnsAnyway = ruleActions?.includes('Deny') === false && stageActions?.includes('Deny');
    isStaged ||= stageActions !== undefined && !onlyWarnsAnyway;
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
