/** Says in words which requests a policy and its bindings apply to, and what they do with them. */
import {
  isResource,
  type AnyBindingManifest,
  type AnyPolicyManifest,
  type BindingManifest,
  type MatchResources,
  type ResourceRule,
} from '#k8s/api';
import { describeSelector, NAMESPACE_NAME_LABEL, selectorOf } from '#k8s/admission';
import type { AnyDefinition } from '#targets';
import { code, listed } from './markdown.js';

const OPERATIONS = {
  CREATE: 'creating',
  UPDATE: 'updating',
  DELETE: 'deleting',
  CONNECT: 'connecting to',
  '*': 'any request for',
};

/** The strongest first. */
export const EFFECTS = ['denies', 'warns', 'audits', 'changes', 'off'] as const;
export type Effect = (typeof EFFECTS)[number];

export function effectOf(binding: AnyBindingManifest): Effect {
  if (binding.kind === 'MutatingAdmissionPolicyBinding') return 'changes';
  const { validationActions: actions } = (binding as BindingManifest).spec;
  return actions.includes('Deny') ? 'denies' : actions.includes('Warn') ? 'warns' : 'audits';
}

/** Bindings can differ, as when one denies in production and another warns elsewhere. */
export function effectsOf(bindings: readonly AnyBindingManifest[]): Effect[] {
  return bindings.length === 0 ? ['off'] : EFFECTS.filter((effect) => bindings.map(effectOf).includes(effect));
}

/** Plain text: `Deployment`, `pods/exec`, or `any resource of the group apps`. */
export function kindsIn({ resources = [], apiGroups }: ResourceRule, definition: AnyDefinition): string[] {
  const known = definition.resources
    .filter(isResource)
    .filter(({ group, subresource }) => apiGroups.includes(group) && !subresource);
  const groups = apiGroups.includes('*') ? '' : ` of ${apiGroups.map((group) => group || 'the core group').join(', ')}`;
  return resources.map((resource) =>
    resource.startsWith('*')
      ? `${resource === '*' ? 'any resource' : resource}${groups}`
      : (known.find(({ plural }) => plural === resource)?.kind ?? resource),
  );
}

/** `creating or updating Deployment and Job, in namespaces with tier=production` */
export function describeScope({ spec }: AnyPolicyManifest, definition: AnyDefinition): string {
  return describeMatch(spec.matchConstraints, definition).join(', ');
}

/** Where the binding applies within its policy's scope, and with which params. Empty if that is all of it, with none. */
export function describeBinding(
  { spec }: AnyBindingManifest,
  policy: AnyPolicyManifest,
  definition: AnyDefinition,
): string {
  const { paramRef } = spec;
  const parts = describeMatch(spec.matchResources ?? {}, definition);
  if (paramRef && policy.spec.paramKind) {
    const selector = selectorOf(paramRef.selector);
    const chosen = paramRef.name
      ? code([paramRef.namespace, paramRef.name].filter(Boolean).join('/'))
      : `objects${selector.length > 0 ? ` labelled ${code(describeSelector(selector))}` : ''}`;
    parts.push(`with the settings in the ${code(policy.spec.paramKind.kind)} ${chosen}`);
  }
  return parts.join(', ');
}

function describeMatch(match: MatchResources, definition: AnyDefinition): string[] {
  const { resourceRules = [], excludeResourceRules = [] } = match;
  const namespaces = selectorOf(match.namespaceSelector);
  const objects = selectorOf(match.objectSelector);
  const byName = namespaces.filter(
    ({ key, operator }) => key === NAMESPACE_NAME_LABEL && (operator === 'In' || operator === 'NotIn'),
  );
  const byLabel = namespaces.filter((requirement) => !byName.includes(requirement));
  return [
    describeRules(resourceRules, definition),
    excludeResourceRules.length > 0 && `but not ${describeRules(excludeResourceRules, definition)}`,
    ...byName.map(
      ({ operator, values = [] }) => `${operator === 'In' ? 'only' : 'not'} in ${listed([...values].map(code), 'or')}`,
    ),
    byLabel.length > 0 && `in namespaces whose labels match ${code(describeSelector(byLabel))}`,
    objects.length > 0 && `for objects whose labels match ${code(describeSelector(objects))}`,
  ].flatMap((part) => part || []);
}

function describeRules(rules: readonly ResourceRule[], definition: AnyDefinition): string {
  const byOperations = new Map<string, string[]>();
  for (const rule of rules) {
    const operations = listed(
      rule.operations.map((operation) => OPERATIONS[operation]),
      'or',
    );
    const names = rule.resourceNames?.length ? ` named ${listed(rule.resourceNames.map(code), 'or')}` : '';
    const scope = rule.resources.includes('*') && rule.scope && rule.scope !== '*' ? ` of scope ${rule.scope}` : '';
    const kinds = kindsIn(rule, definition).map((kind) => `${code(kind)}${scope}${names}`);
    byOperations.set(operations, [...(byOperations.get(operations) ?? []), ...kinds]);
  }
  return [...byOperations]
    .map(([operations, kinds]) => `${operations} ${listed([...new Set(kinds)], 'or')}`)
    .join('; ');
}
