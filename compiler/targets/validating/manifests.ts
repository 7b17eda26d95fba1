/** All of a policy's manifests but the CEL. Each default that the server would add is spelled out, so GitOps sees no drift. */
import type {
  BindingManifest,
  FailurePolicy,
  LabelSelector,
  ManifestMetadata,
  MatchResources,
  Operation,
  ParamRef,
  PolicyManifest,
  ResourceRule,
} from '../../k8s/api/manifests.js';
import type { Binding, Labelled, Matching, Policy } from '../../authoring/policy.js';
import { apiVersionOf, isResource, type Target } from '../../k8s/api/resource.js';

const API_VERSION = 'admissionregistration.k8s.io/v1';

type Expressions = Pick<PolicyManifest['spec'], 'matchConditions' | 'variables' | 'validations' | 'auditAnnotations'>;

export function policyManifestOf(policy: Policy, expressions: Expressions): PolicyManifest {
  return {
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicy',
    metadata: metadataOf(policy.name, {
      ...policy,
      annotations: { ...policy.annotations, ...acceptedFindings(policy) },
    }),
    spec: withoutEmpty({
      failurePolicy: failurePolicyOf(policy),
      paramKind: policy.params && { apiVersion: apiVersionOf(policy.params), kind: policy.params.kind },
      matchConstraints: matchResourcesOf(policy, policy.resources, policy.operations),
      ...expressions,
    }),
  };
}

export function bindingManifestsOf(policy: Policy): BindingManifest[] {
  return (policy.bindings ?? [{}]).map((binding, i) => {
    const { resources, exclude, namespaceSelector, objectSelector, matchPolicy } = binding;
    const narrows = [resources, exclude, namespaceSelector, objectSelector, matchPolicy].some(
      (part) => part !== undefined,
    );
    return {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: metadataOf(binding.name ?? (i === 0 ? policy.name : `${policy.name}-${i + 1}`), binding),
      spec: withoutEmpty({
        policyName: policy.name,
        validationActions: binding.actions ?? ['Deny'],
        paramRef: paramRefOf(policy, binding),
        matchResources: narrows ? matchResourcesOf(binding, resources ?? [], policy.operations) : undefined,
      }),
    };
  });
}

function denies({ actions }: Binding): boolean {
  return actions?.includes('Deny') ?? true;
}

/** Under `Fail` the server denies on a fault in params or annotations even if no binding denies. */
export function failurePolicyOf(policy: Policy): FailurePolicy {
  const onlyReports = policy.bindings !== undefined && policy.bindings.length > 0 && !policy.bindings.some(denies);
  return policy.failurePolicy ?? (onlyReports && (policy.params ?? policy.auditAnnotations) ? 'Ignore' : 'Fail');
}

function paramRefOf({ paramObjects = [] }: Policy, binding: Binding): ParamRef | undefined {
  const ref: ParamRef | undefined =
    binding.paramRef ?? (paramObjects.length === 1 ? paramObjects[0]!.metadata : undefined);
  if (!ref) return undefined;
  const { name, namespace, selector, parameterNotFoundAction = denies(binding) ? 'Deny' : 'Allow' } = ref;
  return withoutEmpty({ name, namespace, selector: selector && selectorOf(selector), parameterNotFoundAction });
}

/** So that `vapc lint` finds them in the YAML too. An annotation's key cannot hold a rule's name, so it has its position. */
function acceptedFindings({ accept = {}, rules }: Policy): Record<string, string> {
  return Object.fromEntries(
    Object.entries(accept).map(([key, reason]) => {
      const [id, rule] = key.split(/:(.*)/s);
      return [`vapc/accept.${id}${rule === undefined ? '' : `.${Object.keys(rules).indexOf(rule)}`}`, reason];
    }),
  );
}

function metadataOf(name: string, { labels, annotations }: Labelled): ManifestMetadata {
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
function withoutEmpty<T extends object>(object: T): T {
  const isKept = (value: unknown): boolean => value !== undefined && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => isKept(value))) as T;
}
