/** The parts of a manifest that every target has. Each default that the server adds is spelled out, so GitOps sees no drift. */
import {
  apiVersionOf,
  isResource,
  STATIC_SUFFIX,
  type AnyPolicyManifest,
  type LabelSelector,
  type ManifestMetadata,
  type MatchResources,
  type Operation,
  type ParamRef,
  type ResourceRule,
  type Target,
} from '#k8s/api';
import type { Binding, Labelled, Matching, PolicyBase } from '#authoring';

export function sharedSpecOf(policy: PolicyBase): Pick<AnyPolicyManifest['spec'], 'paramKind' | 'matchConstraints'> {
  return {
    paramKind: policy.params && { apiVersion: apiVersionOf(policy.params), kind: policy.params.kind },
    matchConstraints: matchResourcesOf(policy, policy.resources, policy.operations),
  };
}

/** @param whenNotFound The `parameterNotFoundAction`, unless the binding gives one. */
export function sharedBindingOf(
  policy: PolicyBase,
  binding: Binding,
  index: number,
  whenNotFound: 'Allow' | 'Deny',
): { metadata: ManifestMetadata; paramRef?: ParamRef; matchResources?: MatchResources } {
  const { resources, exclude, namespaceSelector, objectSelector, matchPolicy } = binding;
  const narrows = [resources, exclude, namespaceSelector, objectSelector, matchPolicy].some(
    (part) => part !== undefined,
  );
  const ref = paramRefOf(policy, binding);
  return {
    metadata: metadataOf(binding.name ?? defaultBindingName(policy.name, index), binding),
    paramRef:
      ref &&
      withoutEmpty({
        name: ref.name,
        namespace: ref.namespace,
        selector: ref.selector && selectorOf(ref.selector),
        parameterNotFoundAction: ref.parameterNotFoundAction ?? whenNotFound,
      }),
    matchResources: narrows ? matchResourcesOf(binding, resources ?? [], policy.operations) : undefined,
  };
}

/** A binding with no `paramRef` refers to the policy's param object, if there is just one. */
export function paramRefOf({ paramObjects = [] }: PolicyBase, binding: Binding): ParamRef | undefined {
  return binding.paramRef ?? (paramObjects.length === 1 ? paramObjects[0]!.metadata : undefined);
}

export function bindingNamesOf({ name, bindings = [{}] }: PolicyBase): string[] {
  return bindings.map((binding, index) => binding.name ?? defaultBindingName(name, index));
}

/** `limits`, `limits-2` and so on. The binding of a static policy keeps the suffix at its end. */
function defaultBindingName(policyName: string, index: number): string {
  if (index === 0) return policyName;
  const suffix = policyName.endsWith(STATIC_SUFFIX) ? STATIC_SUFFIX : '';
  return `${policyName.slice(0, policyName.length - suffix.length)}-${index + 1}${suffix}`;
}

export function metadataOf(name: string, { labels, annotations }: Labelled): ManifestMetadata {
  return withoutEmpty({ name, labels: nonEmpty(labels), annotations: nonEmpty(annotations) });
}

function matchResourcesOf(
  matching: Matching,
  resources: readonly Target[],
  operations: readonly Operation[],
): MatchResources {
  return withoutEmpty({
    matchPolicy: matching.matchPolicy ?? 'Equivalent',
    namespaceSelector: selectorOf(matching.namespaceSelector),
    objectSelector: selectorOf(matching.objectSelector),
    resourceRules: rulesOf(resources, operations),
    excludeResourceRules: rulesOf(matching.exclude ?? [], operations),
  });
}

/** The server does not store an empty list or map. */
export function selectorOf({ matchLabels, matchExpressions }: LabelSelector = {}): LabelSelector {
  return withoutEmpty({
    matchLabels: nonEmpty(matchLabels),
    matchExpressions: matchExpressions?.map(({ key, operator, values }) => withoutEmpty({ key, operator, values })),
  });
}

/** Resources that differ in nothing but their name share one rule. */
function rulesOf(targets: readonly Target[], operations: readonly Operation[]): ResourceRule[] {
  const rules = new Map<string | number, ResourceRule>();
  for (const [i, target] of targets.entries()) {
    const rule = ruleOf(target, operations);
    const key = isResource(target) ? JSON.stringify({ ...rule, resources: [] }) : i;
    rules.set(key, { ...rule, resources: [...new Set([...(rules.get(key)?.resources ?? []), ...rule.resources])] });
  }
  return [...rules.values()];
}

function ruleOf(target: Target, operations: readonly Operation[]): ResourceRule {
  const pattern = isResource(target)
    ? {
        apiGroups: [target.group],
        apiVersions: target.versions ?? [target.version],
        resources: [target.subresource ? `${target.plural}/${target.subresource}` : target.plural],
        resourceNames: target.names,
        scope: '*' as const,
      }
    : target;
  const { apiGroups = ['*'], apiVersions = ['*'], resources, resourceNames, scope = '*' } = pattern;
  return withoutEmpty({
    apiGroups,
    apiVersions,
    operations: target.operations ?? operations,
    resources,
    resourceNames,
    scope,
  });
}

function nonEmpty<T extends object>(object: T | undefined): T | undefined {
  return object && Object.keys(object).length > 0 ? object : undefined;
}

/** The server stores neither `undefined` nor an empty list. */
export function withoutEmpty<T extends object>(object: T): T {
  const isKept = (value: unknown): boolean => value !== undefined && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => isKept(value))) as T;
}

/**
 * `accept` is written into annotations, so that `vapc lint` honours it in the YAML too. The name of a rule or a step may not be valid in
 * an annotation's key, so the key has its index in `names`.
 */
export function acceptedFindings(
  { accept = {} }: Pick<PolicyBase, 'accept'>,
  names: readonly string[],
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(accept).map(([key, reason]) => {
      const [id, rule] = key.split(/:(.*)/s);
      return [`vapc/accept.${id}${rule === undefined ? '' : `.${names.indexOf(rule)}`}`, reason];
    }),
  );
}
