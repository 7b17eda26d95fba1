/** Fail-closed policies that can stop the cluster from running, or from being repaired. */
import type { Json } from '#base';
import type { MatchResources, Operation } from '#k8s/api';
import { labelsOf, selectorOf, selects } from '#k8s/admission';
import type { Loaded } from '#analysis/project';
import type { RequestPlace } from '../analysis/place.js';
import type { Circumstances } from '../analysis/scenario.js';
import { blockingSite, denies, valuesOf } from '../denial.js';
import type { LintFinding } from '../finding.js';
import { describeRequest, requestKindOf, type RequestKind } from '../request-kinds.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ROUTINES, type Routine } from './routines.js';
import type { LintableBinding } from '../manifests.js';

const WRITES: readonly Operation[] = ['CREATE', 'UPDATE'];

export function checkLockout(linted: LintedPolicy): LintFinding[] {
  if (!linted.failsClosed) return [];
  const findings = [
    ...ROUTINES.flatMap((routine) => blockedRoutine(linted, routine)),
    ...ownParams(linted),
    ...namespaceDeletion(linted),
  ];
  return findings.filter(({ id }, at) => findings.findIndex((other) => other.id === id) === at);
}

function found(
  linted: LintedPolicy,
  request: RequestKind,
  id: LintFinding['id'],
  message: string,
  help: string,
): LintFinding {
  const span = linted.policy.span(['spec', 'matchConstraints', 'resourceRules', request.rule]);
  return { id, severity: 'warning', message, span, help, cause: help };
}

function blockedRoutine(
  linted: LintedPolicy,
  { id, who, namespace, resources, harm, exemption }: Routine,
): LintFinding[] {
  const values = { ...valuesOf(who), ...valuesIn(namespace), ...named('system-object') };
  const forAll = `to mend every policy at once, put it in \`defaults.when\` of vapc.config.ts${
    namespace ? `, or list ${namespace} in \`defaults.exemptNamespaces\`` : ''
  }`;
  const help = linted.policy.compiled
    ? `exempt only the cluster's own requests, with this in \`when\`: \`${exemption.typescript}\`; ${forAll}`
    : `exempt only the cluster's own requests, with the match condition \`${exemption.cel}\``;
  for (const [group = '', resource = '', subresource] of resources.map((text) => text.split('/'))) {
    const served = linted.catalogue.byResource({ group, version: 'v1', resource }, subresource)!;
    for (const operation of WRITES.filter((one) => served.operations.includes(one))) {
      const request = requestKindOf(linted, served, operation);
      const isBound = request?.bindings.some((binding) => denies(binding) && selectsPlain(linted, binding, namespace));
      if (
        request &&
        !request.names &&
        isBound &&
        blockingSite(linted, request, { values, presenceOf: isOnPlainObject })
      ) {
        return [
          found(
            linted,
            request,
            id,
            `this policy fails closed, and can block ${describeRequest(request)} ${harm}`,
            help,
          ),
        ];
      }
    }
  }
  return [];
}

function ownParams(linted: LintedPolicy): LintFinding[] {
  const { served, objects } = linted.params;
  // An exclusion by name holds in every namespace, so anyone could give an object that name.
  const help =
    served?.scope === 'Cluster'
      ? 'exclude the params by name, with `resourceNames` in an exclusion'
      : 'keep the params in a namespace of their own that only admins can write to, and leave it out with a `namespaceSelector`';
  for (const request of WRITES.flatMap((operation) => (served && requestKindOf(linted, served, operation)) || [])) {
    for (const binding of request.bindings) {
      const { paramRef } = binding.manifest.spec;
      const { name, namespace } = paramRef ?? {};
      if (!paramRef || (name && request.names?.includes(name) === false) || excludesName(linted, binding, name))
        continue;
      if (!selectsPlain(linted, binding, namespace, paramRef.selector?.matchLabels ?? labelsOf(objects[0]))) continue;
      // The server looks for params before it runs any match condition.
      if (request.operation === 'CREATE' && paramRef.parameterNotFoundAction === 'Deny') {
        const message = `this policy matches its own params, so once the ${served!.kind} is missing nobody can create it`;
        return [found(linted, request, 'lockout-params', message, help)];
      }
      if (
        denies(binding) &&
        blockingSite(linted, request, { values: { ...valuesIn(namespace), ...(name && named(name)) } }, true)
      ) {
        const message = `this policy matches its own params, so a wrong ${served!.kind} can block its own repair`;
        return [found(linted, request, 'lockout-params', message, help)];
      }
    }
  }
  return [];
}

function excludesName({ manifest }: LintedPolicy, binding: Loaded<LintableBinding>, name: string | undefined): boolean {
  const exclusions = [manifest.spec.matchConstraints, binding.manifest.spec.matchResources].flatMap(
    (match) => match?.excludeResourceRules ?? [],
  );
  return exclusions.some(({ resourceNames }) => name !== undefined && resourceNames?.includes(name));
}

/** Deleting a namespace deletes its params too, in no fixed order. */
function namespaceDeletion(linted: LintedPolicy): LintFinding[] {
  if (linted.params.served?.scope !== 'Namespaced') return [];
  const requests = linted.surveys.map(({ scenario }) => scenario.request);
  for (const operation of ['DELETE', 'UPDATE']) {
    for (const request of requests.filter(
      (one) => one.operation === operation && one.served.scope === 'Namespaced' && !one.served.subresource,
    )) {
      const binding = request.bindings.find(
        ({ manifest: { spec } }) => spec.paramRef?.parameterNotFoundAction === 'Deny' && !spec.paramRef.namespace,
      );
      if (binding === undefined) continue;
      const blocked =
        operation === 'DELETE' ? describeRequest(request) : `the ${describeRequest(request)} that removes a finalizer`;
      return [
        {
          id: 'lockout-namespace-deletion',
          cause: '',
          severity: 'warning',
          message: `a namespace's deletion can stall: once its ${linted.params.served.kind} is gone, this binding denies ${blocked}`,
          span: binding.span(['spec', 'paramRef', 'parameterNotFoundAction']),
          help: 'keep the params in a namespace of their own, and name it in `paramRef.namespace`. With `Allow`, deleting them would switch the policy off',
        },
      ];
    }
  }
  return [];
}

/** Whether the selectors take an object that has no labels of the policy's, in a namespace if one is given. */
function selectsPlain(
  linted: LintedPolicy,
  binding: Loaded<LintableBinding>,
  namespace: string | undefined,
  labels: Json = {},
): boolean {
  const takes = (match: MatchResources | undefined): boolean =>
    selects(selectorOf(match?.objectSelector), labels) &&
    (namespace === undefined || selects(selectorOf(match?.namespaceSelector), linted.namespaceLabels(namespace)));
  return takes(linted.manifest.spec.matchConstraints) && takes(binding.manifest.spec.matchResources);
}

/** The cluster's own objects carry no label, annotation or finalizer that a policy has made up. */
function isOnPlainObject({ key = '', parent, path, root, presence }: RequestPlace): boolean | undefined {
  if (root.text === 'params' || presence === 'always') return undefined;
  if (path === '.metadata.finalizers' || path === '.metadata.deletionTimestamp') return false;
  const isMark = parent?.path === '.metadata.labels' || parent?.path === '.metadata.annotations';
  return isMark && key !== '' && !/(kubernetes|k8s)\.io\//.test(key) ? false : undefined;
}

function valuesIn(namespace: string | undefined): Circumstances['values'] {
  const places = [
    ...[
      'request.namespace',
      'object.metadata.namespace',
      'oldObject.metadata.namespace',
      'namespaceObject.metadata.name',
    ],
    "namespaceObject.metadata.labels['kubernetes.io/metadata.name']",
  ];
  return namespace === undefined ? {} : Object.fromEntries(places.map((text) => [text, namespace]));
}

function named(name: string): Circumstances['values'] {
  return { 'request.name': name, 'object.metadata.name': name, 'oldObject.metadata.name': name };
}
