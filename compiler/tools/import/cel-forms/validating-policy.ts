/** Kyverno's ValidatingPolicy: a ValidatingAdmissionPolicy and its binding in one, with autogen and exceptions. */
import { valueAt, type Diagnostic, type Document } from '#base';
import type { LabelSelector, MatchResources } from '#k8s/api';
import { Untranslatable, type SourceFormat } from '../format.js';
import { kyvernoKindOf } from '../kyverno/other-kinds.js';
import { identityOf } from '../translations.js';
import { celExceptionsOf, withCelExceptions } from './cel-exceptions.js';
import {
  itemsAt,
  mapAt,
  mapCel,
  namedCelAt,
  stringAt,
  stringsAt,
  validationsAt,
  type CelPolicy,
} from './cel-policy.js';
import { inNativeCel } from './kyverno-libraries.js';
import { keptMetadata } from './metadata.js';
import { readingPodTemplates, templateWarnings } from './pod-templates.js';
import { withoutUnusedVariables } from './rewrite.js';
import { writeCelPolicy } from './write.js';

const CONTROLLERS = [
  { group: 'apps', plural: 'deployments', kind: 'Deployment' },
  { group: 'apps', plural: 'daemonsets', kind: 'DaemonSet' },
  { group: 'apps', plural: 'replicasets', kind: 'ReplicaSet' },
  { group: 'apps', plural: 'statefulsets', kind: 'StatefulSet' },
  { group: 'batch', plural: 'jobs', kind: 'Job' },
  { group: 'batch', plural: 'cronjobs', kind: 'CronJob' },
];

export const validatingPolicyFormat: SourceFormat = {
  isPolicy: (value) => /^(Namespaced)?ValidatingPolicy$/.test(kyvernoKindOf(value) ?? ''),
  translate(policy, context) {
    refuseOtherModes(policy);
    const { name } = identityOf(policy);
    const ignoresErrors = stringAt(policy, 'spec', 'failurePolicy') === 'Ignore';
    const written = withoutUnusedVariables({
      conditions: namedCelAt(policy, 'spec', 'matchConditions').map((condition) => ({
        ...condition,
        onError: ignoresErrors ? false : undefined,
      })),
      variables: namedCelAt(policy, 'spec', 'variables'),
      validations: validationsAt(policy, 'spec', 'validations'),
    });
    const { match, controllers } = matchWithControllers(policy);
    const exceptions = celExceptionsOf(policy, context.documents);
    // An exception reads the controller itself, and not its Pod template.
    const logic = mapCel(readingPodTemplates(written, controllers), inNativeCel);
    const actions = stringsAt(policy, 'spec', 'validationActions') as CelPolicy['actions'];
    const translation = writeCelPolicy(
      {
        ...withCelExceptions(logic, exceptions, ignoresErrors),
        metadata: keptMetadata(context.claimName(name), policy),
        match,
        actions: actions.length > 0 ? actions : ['Deny'],
        // In Kyverno an error in a validation is a violation, whatever `failurePolicy` says.
        failurePolicy: 'Fail',
        span: () => policy.span(['spec']),
      },
      name,
      context,
    );
    const warnings = [
      ...(translation.warnings ?? []),
      ...templateWarnings(written, controllers),
      ...auditAnnotationsLeftOut(policy, ['spec']),
    ];
    return { ...translation, used: exceptions, warnings };
  },
};

function refuseOtherModes(policy: Document): void {
  const at = ['spec', 'evaluation'];
  const refusal = (reason: string): Untranslatable => new Untranslatable(reason, 'keep it in Kyverno', policy.span(at));
  const mode = stringAt(policy, ...at, 'mode') ?? 'Kubernetes';
  if (mode !== 'Kubernetes') throw refusal(`its mode is ${mode}, and a native policy sees only Kubernetes' requests`);
  if (valueAt(policy.value, [...at, 'admission', 'enabled']) === false)
    throw refusal('it only scans stored objects, and a native policy only answers requests');
}

/** What a ValidatingPolicy or MutatingPolicy matches, with the kinds of the controllers that autogen adds. */
export function matchWithControllers(policy: Document): { match: MatchResources; controllers: string[] } {
  const at = ['spec', 'matchConstraints'];
  const given = (mapAt(policy, ...at) ?? {}) as MatchResources;
  const rules = itemsAt(policy, ...at, 'resourceRules');
  const selects = (selector?: LabelSelector): boolean =>
    Object.keys(selector?.matchLabels ?? {}).length + (selector?.matchExpressions?.length ?? 0) > 0;
  const isOnPods =
    rules.length === 1 &&
    JSON.stringify(
      ['apiGroups', 'apiVersions', 'resources', 'resourceNames'].map((key) => stringsAt(rules[0]!, key)),
    ) === '[[""],["v1"],["pods"],[]]' &&
    !selects(given.namespaceSelector) &&
    !selects(given.objectSelector) &&
    !given.excludeResourceRules?.length;

  const listAt = ['spec', 'autogen', 'podControllers', 'controllers'];
  const listed = valueAt(policy.value, listAt) == null ? undefined : stringsAt(policy, ...listAt);
  const controllers = isOnPods ? CONTROLLERS.filter(({ plural }) => listed?.includes(plural) ?? true) : [];
  const resourceRules = [
    ...(given.resourceRules ?? []),
    ...controllers.map(({ group, plural }) => ({
      apiGroups: [group],
      apiVersions: ['v1'],
      resources: [plural],
      operations: given.resourceRules![0]!.operations,
    })),
  ];
  return {
    match: inOwnNamespace({ ...given, resourceRules }, policy),
    controllers: controllers.map(({ kind }) => kind),
  };
}

function inOwnNamespace(match: MatchResources, policy: Document): MatchResources {
  const { kind, namespace } = identityOf(policy);
  if (!kind.startsWith('Namespaced')) return match;
  if (namespace === undefined) {
    const help = 'give it `metadata.namespace`, and import it again';
    throw new Untranslatable('it holds for its own namespace, and names none', help, policy.span(['metadata']));
  }
  const own = { key: 'kubernetes.io/metadata.name', operator: 'In', values: [namespace] } as const;
  const { namespaceSelector, resourceRules } = match;
  return {
    ...match,
    resourceRules: resourceRules?.map((rule) => ({ ...rule, scope: 'Namespaced' })),
    namespaceSelector: {
      ...namespaceSelector,
      matchExpressions: [...(namespaceSelector?.matchExpressions ?? []), own],
    },
  };
}

/** Kyverno does not put them in the audit log, and under a native policy an error in one would deny the request. */
export function auditAnnotationsLeftOut(document: Document, parent: readonly string[]): Diagnostic[] {
  const path = [...parent, 'auditAnnotations'];
  if (itemsAt(document, ...path).length === 0) return [];
  return [
    {
      id: 'not-imported',
      severity: 'warning',
      message: "`auditAnnotations` is left out: Kyverno does not write them to the server's audit log",
      help: 'to have them there, add `auditAnnotations` to the module',
      span: document.span(path),
    },
  ];
}
