/** Ways round a policy: another list of containers, another subresource, a later update. */
import { canChange, findingAt, readsOf, type ObjectRead } from '../reads.js';
import { uncheckedContainers } from './containers.js';
import type { LintFinding } from '../finding.js';
import { requestKindOf, resourceName } from '../request-kinds.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';

/** `all` are the policies of the whole set, since one may close what another leaves open. */
export function checkBypass(linted: LintedPolicy, all: readonly LintedPolicy[]): LintFinding[] {
  const seen = new Set<unknown>();
  const findings = linted.surveys
    .filter(({ scenario }) => scenario.request.served.subresource === undefined)
    .flatMap((survey) => {
      const reads = readsOf(survey);
      const { served } = survey.scenario.request;
      // A kind is checked once: on CREATE, or on UPDATE if the rules read nothing on CREATE.
      if (reads.length === 0 || seen.has(served)) return [];
      seen.add(served);
      return [
        ...uncheckedContainers(linted, survey, reads, all),
        ...scaling(linted, survey, reads, all),
        ...updating(linted, survey, reads, all),
      ];
    });
  // A rule gets each finding once, for the first kind that has it.
  return findings.filter((one, at) => findings.findIndex(({ id, rule }) => id === one.id && rule === one.rule) === at);
}

function scaling(
  linted: LintedPolicy,
  { scenario }: RequestSurvey,
  reads: readonly ObjectRead[],
  all: readonly LintedPolicy[],
): LintFinding[] {
  const { served } = scenario.request;
  const read = reads.find(({ place }) => place.path === '.spec.replicas');
  const scale = read && linted.catalogue.subresourcesOf(served).find(({ subresource }) => subresource === 'scale');
  if (!read || !scale) return [];
  const judges = (other: LintedPolicy): boolean =>
    other.surveys.some(
      (survey) =>
        survey.scenario.request.served === scale &&
        readsOf(survey).some(({ place }) => place.path === '.spec.replicas'),
    );
  if (all.some(judges)) return [];
  const name = resourceName(scale);
  const message = `checks \`spec.replicas\`, but not when \`kubectl scale\` or an autoscaler sets it through \`${name}\``;
  return [
    findingAt(
      read,
      'bypass-scale',
      message,
      `check UPDATE of \`${name}\` too; its object is a Scale, which has no \`replicas\` at zero`,
    ),
  ];
}

function updating(
  linted: LintedPolicy,
  { scenario }: RequestSurvey,
  reads: readonly ObjectRead[],
  all: readonly LintedPolicy[],
): LintFinding[] {
  const { served, operation, rule } = scenario.request;
  if (operation !== 'CREATE' || !served.operations.includes('UPDATE') || requestKindOf(linted, served, 'UPDATE'))
    return [];
  const checkedOnUpdate = all
    .flatMap(({ surveys }) => surveys)
    .filter(({ scenario: { request } }) => request.operation === 'UPDATE' && request.served === served)
    .flatMap((survey) => readsOf(survey).map(({ place }) => place.path));
  const changeable = reads.filter(({ place }) => canChange(place) && !checkedOnUpdate.includes(place.path));
  const place = changeable.find((read) => read.place.children.size === 0)?.place;
  if (place === undefined) return [];
  return [
    {
      id: 'bypass-update',
      cause: '',
      severity: 'warning',
      message: `\`${place.text}\` is checked on CREATE of ${resourceName(served)}, but an UPDATE can change it unchecked`,
      span: linted.policy.span(['spec', 'matchConstraints', 'resourceRules', rule, 'operations']),
      help: 'add UPDATE to `operations`',
    },
  ];
}
