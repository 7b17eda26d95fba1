/**
 * Deleting a whole collection (`kubectl delete --raw`, or `DeleteCollection` in a client) sends each object through
 * admission in a request that has no name. A policy that picks its objects by the request's name never sees them.
 */
import type { ResourceRule } from '#k8s/api';
import { scenarioOf } from '../analysis/scenario.js';
import { findRequest, isImpossible } from '../analysis/search.js';
import { faultsOf } from '../analysis/values.js';
import { mayDeny } from '../denial.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { covers, resourceName, type RequestKind } from '../request-kinds.js';

const ID = 'bypass-delete-collection';

export function checkDeleteCollection(linted: LintedPolicy): LintFinding[] {
  // Namespaces are the one kind that cannot be deleted as a collection.
  const deletes = linted.surveys.filter(
    ({ scenario: { request } }) =>
      request.operation === 'DELETE' && !(request.served.group === '' && request.served.kind === 'Namespace'),
  );
  return [
    ...deletes.flatMap(({ scenario }) => byResourceNames(linted, scenario.request)),
    ...deletes.flatMap((survey) => byRequestName(linted, survey)).slice(0, 1),
  ];
}

function byResourceNames(linted: LintedPolicy, { served, bindings }: RequestKind): LintFinding[] {
  const coversDelete = (rule: ResourceRule): boolean => covers(rule, served, 'DELETE');
  return linted.matches.flatMap(({ owner, path, match }): LintFinding[] => {
    const rules = match?.resourceRules?.filter(coversDelete) ?? [];
    if (rules.length === 0 || !rules.every(({ resourceNames }) => resourceNames?.length)) return [];
    const names = [...new Set(rules.flatMap(({ resourceNames }) => resourceNames ?? []))];
    const list = `[${names.map((name) => `'${name.replace(/['\\]/g, '\\$&')}'`).join(', ')}]`;
    const resource = resourceName(served);
    // A match condition holds for all the policy's resources and bindings, so it must leave the others alone.
    const isSeparable = served.plural !== '*' && (owner === linted.policy || bindings.length === 1);
    const condition = linted.policy.compiled
      ? `put in \`when\`: \`({ request, oldObject }) => request.operation !== 'DELETE' || request.resource.group !== '${served.group}' || request.resource.resource !== '${resource}' || ${list}.includes(oldObject?.metadata.name ?? '')\``
      : `add the match condition \`request.operation != 'DELETE' || request.resource.group != '${served.group}' || request.resource.resource != '${resource}' || oldObject.metadata.name in ${list}\``;
    const help = isSeparable
      ? `match DELETE of ${resource} without names, and ${condition}`
      : 'match DELETE without names in a policy of its own, and test `oldObject.metadata.name` there';
    return [
      {
        id: ID,
        severity: 'warning',
        message: `deleting the whole collection of ${resource} also removes \`${names[0]}\`, and no list of names matches that request`,
        span: owner.span([...path, 'resourceRules', match!.resourceRules!.indexOf(rules[0]!), 'resourceNames']),
        help: `${help}. Exempt the namespace controller if deleting the namespace should still work`,
        cause: 'resourceNames',
      },
    ];
  });
}

function byRequestName(linted: LintedPolicy, { scenario: { request }, events }: RequestSurvey): LintFinding[] {
  const read = [...events]
    .flatMap(([site, all]) => (site.list === 'validations' || site.list === 'matchConditions' ? all : []))
    .find((event) => event.kind === 'touch' && event.place.text === 'request.name');
  if (request.names || read?.kind !== 'touch') return [];
  const [named, nameless] = [true, false].map((hasName) =>
    scenarioOf(linted, request, { presenceOf: ({ text }) => (text === 'request.name' ? hasName : undefined) }),
  );
  const rule = linted.sites.find((site) => {
    if (site.list !== 'validations') return false;
    const deniesIt = mayDeny(linted, site);
    return (
      isImpossible(
        nameless!,
        new Map(),
        (world) => deniesIt(world) || (linted.failsClosed && faultsOf(world.conditions()).length > 0),
      ) && findRequest(named!, new Map(), deniesIt)
    );
  });
  if (rule === undefined) return [];
  return [
    {
      id: ID,
      severity: 'warning',
      message: `\`request.name\` is absent when the whole collection of ${resourceName(request.served)} is deleted, and then ${rule.label} denies nothing`,
      span: read.site.span(read.node),
      help: 'on DELETE read `oldObject.metadata.name`, which is always there',
      rule: rule.index,
      cause: 'request.name',
    },
  ];
}
