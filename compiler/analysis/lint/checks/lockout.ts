/** Fail-closed policies that can stop the cluster from running, healing or cleaning up. */
import { labelsOf, selectorOf, selects } from '../../../k8s/matching/selector.js';
import type { BindingManifest, MatchResources, Operation } from '../../../k8s/api/manifests.js';
import { serviceAccount } from '../../../authoring/identities.js';
import type { UserInfo } from '../../../k8s/api/context.js';
import type { Loaded } from '../../project/policy-set.js';
import type { Json } from '../../../base/json.js';
import type { RequestPlace } from '../analysis/place.js';
import { scenarioOf, type Circumstances } from '../analysis/scenario.js';
import { findRequest } from '../analysis/search.js';
import { faultsOf, mayBe } from '../analysis/values.js';
import type { LintFinding } from '../finding.js';
import { describeRequest, requestKindOf, type RequestKind } from '../request-kinds.js';
import type { ExpressionSite } from '../site.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ROUTINES, type Routine } from './routines.js';

const WRITES: readonly Operation[] = ['CREATE', 'UPDATE'];

export function checkLockout(linted: LintedPolicy): LintFinding[] {
  if (!linted.failsClosed) return [];
  const findings = [
    ...ROUTINES.flatMap((routine) => blockedRoutine(linted, routine)),
    ...ownParams(linted),
    ...finalizers(linted),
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
  return { id, severity: 'warning', message, span, help };
}

function blockedRoutine(linted: LintedPolicy, { id, who, namespace, resources, harm, help }: Routine): LintFinding[] {
  const values = { ...valuesOf(who), ...valuesIn(namespace), ...named('system-object') };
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
        return [found(linted, request, 'lockout-params', message, 'exclude the params, by name or by their namespace')];
      }
      if (
        denies(binding) &&
        blockingSite(linted, request, { values: { ...valuesIn(namespace), ...(name && named(name)) } }, true)
      ) {
        const message = `this policy matches its own params, so a wrong ${served!.kind} can block its own repair`;
        return [found(linted, request, 'lockout-params', message, 'exclude the params, by name or by their namespace')];
      }
    }
  }
  return [];
}

function excludesName({ manifest }: LintedPolicy, binding: Loaded<BindingManifest>, name: string | undefined): boolean {
  const exclusions = [manifest.spec.matchConstraints, binding.manifest.spec.matchResources].flatMap(
    (match) => match?.excludeResourceRules ?? [],
  );
  return exclusions.some(({ resourceNames }) => name !== undefined && resourceNames?.includes(name));
}

/** The garbage collector takes the last finalizer off an object that is being deleted, and changes nothing else. */
function finalizers(linted: LintedPolicy): LintFinding[] {
  const presence = new Map([
    ['object.metadata.deletionTimestamp', true],
    ['object.metadata.finalizers', false],
    ['oldObject.metadata.finalizers', true],
  ]);
  const circumstances: Circumstances = {
    isUnchanged: true,
    values: {
      ...valuesOf(serviceAccount('kube-system', 'generic-garbage-collector')),
      'oldObject.metadata.finalizers': ['foregroundDeletion'],
    },
    presenceOf: (place) => presence.get(place.text),
  };
  for (const { request } of linted.surveys.map(({ scenario }) => scenario)) {
    if (request.operation !== 'UPDATE' || request.served.subresource !== undefined || !request.bindings.some(denies))
      continue;
    const site = blockingSite(linted, request, circumstances);
    if (site === undefined) continue;
    const message = `${site.label} also refuses to remove a finalizer from an object that already breaks it, which then can never be deleted`;
    const help = linted.policy.compiled
      ? 'add `notOnlyRemovingFinalizers` of vapc/rules to `when`, or set `onlyNewViolations`'
      : 'add the match condition `!has(object.metadata.deletionTimestamp)`, or allow what `oldObject` already had';
    return [{ id: 'lockout-finalizers', severity: 'warning', message, span: site.span(), help }];
  }
  return [];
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
          severity: 'warning',
          message: `a namespace's deletion can stall: once its ${linted.params.served.kind} is gone, this binding denies ${blocked}`,
          span: binding.span(['spec', 'paramRef', 'parameterNotFoundAction']),
          help: 'set `parameterNotFoundAction: Allow`, or keep the params in one namespace of their own',
        },
      ];
    }
  }
  return [];
}

/** The first expression that can deny such a request. Params are taken to be whole, unless they are in question. */
function blockingSite(
  linted: LintedPolicy,
  request: RequestKind,
  circumstances: Circumstances,
  doubtsParams = false,
): ExpressionSite | undefined {
  const presenceOf = (place: RequestPlace): boolean | undefined =>
    place.root.text === 'params' && place.presence === 'optional' && !doubtsParams
      ? true
      : circumstances.presenceOf?.(place);
  const scenario = scenarioOf(linted, request, { ...circumstances, presenceOf });
  const rules = linted.policy.compiled?.definition.rules;
  const forgivesOld = ({ index }: ExpressionSite): boolean =>
    Object.values(rules ?? {})[index]?.onlyNewViolations === true;
  const validations = linted.sites.filter(
    (site) => site.list === 'validations' && !(scenario.isUnchanged && forgivesOld(site)),
  );
  if (findRequest(scenario, new Map(), (world) => mayBe(world.conditions(), true)) === undefined) return undefined;
  return validations.find((site) =>
    findRequest(scenario, new Map(), (world) => {
      const { outcome } = world.run(site);
      return (mayBe(outcome, false) || faultsOf(outcome).length > 0) && mayBe(world.conditions(), true);
    }),
  );
}

function denies({ manifest }: Loaded<BindingManifest>): boolean {
  return manifest.spec.validationActions.includes('Deny');
}

/** Whether the selectors take an object that has no labels of the policy's, in a namespace if one is given. */
function selectsPlain(
  linted: LintedPolicy,
  binding: Loaded<BindingManifest>,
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

function valuesOf({ username, groups }: UserInfo): Circumstances['values'] {
  return { 'request.userInfo.username': username, 'request.userInfo.groups': groups };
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
