/** Ways round a policy: another list of containers, another subresource, a later update. */
import type { Expr } from '../../../cel/ast.js';
import type { RequestPlace } from '../analysis/place.js';
import { typeNameOf } from '../analysis/practice.js';
import { findRequest } from '../analysis/search.js';
import { mayBe } from '../analysis/values.js';
import { isPresent } from '../analysis/world.js';
import type { LintFinding } from '../finding.js';
import { requestKindOf, resourceName } from '../request-kinds.js';
import type { ExpressionSite } from '../site.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';

/** A part of `object` that a validation reads. */
interface Read {
  readonly place: RequestPlace;
  readonly node: Expr;
  /** Where `node` is, which may be in a variable. */
  readonly site: ExpressionSite;
  readonly rule: ExpressionSite;
}

/** A rule on one of these says nothing of a list whose containers cannot have it, or only seldom do. */
const NOT_FOR_INIT = ['name', 'lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'];
const NOT_FOR_EPHEMERAL = [...NOT_FOR_INIT, 'ports', 'resizePolicy', 'resources'];

const IDENTITY = /^\.(apiVersion|kind|metadata(\.(name|namespace|generateName|uid|creationTimestamp))?)$/;

/** The paths that no update can change, by kind. */
const IMMUTABLE: Readonly<Record<string, RegExp>> = {
  ClusterRoleBinding: /^\.roleRef/,
  Job: /^\.spec(\.(template|selector|completionMode|podFailurePolicy)|$)/,
  PersistentVolumeClaim: /^\.spec(?!\.(resources|volumeAttributesClassName))/,
  Pod: /^\.spec(?!\.(activeDeadlineSeconds|tolerations|(containers|initContainers)\[\*]\.image$))/,
  RoleBinding: /^\.roleRef/,
  Secret: /^\.type/,
  StorageClass: /^\.(provisioner|parameters|reclaimPolicy|volumeBindingMode)/,
};

/** `all` are the policies of the whole set, since one may close what another leaves open. */
export function checkBypass(linted: LintedPolicy, all: readonly LintedPolicy[]): LintFinding[] {
  const seen = new Set<unknown>();
  const findings = linted.surveys
    .filter(({ scenario }) => scenario.request.served.subresource === undefined)
    .flatMap((survey) => {
      const reads = readsOf(survey);
      const { served } = survey.scenario.request;
      // CREATE comes first, and says all that there is to say of a kind whose rules read the object there.
      if (reads.length === 0 || seen.has(served)) return [];
      seen.add(served);
      return [
        ...otherContainers(linted, survey, reads),
        ...scaling(linted, survey, reads, all),
        ...updating(linted, survey, reads, all),
      ];
    });
  // Each is told once for a rule, with the first kind that has it.
  return findings.filter((one, at) => findings.findIndex(({ id, rule }) => id === one.id && rule === one.rule) === at);
}

function readsOf({ events }: RequestSurvey): Read[] {
  const reads: Read[] = [];
  for (const [rule, all] of events) {
    for (const event of rule.list === 'validations' ? all : []) {
      if (event.kind !== 'touch' || event.place.root.text !== 'object') continue;
      reads.push({ place: event.place, node: event.node, site: event.site, rule });
    }
  }
  return reads;
}

function found({ site, node, rule }: Read, id: LintFinding['id'], message: string, help: string): LintFinding {
  return {
    id,
    severity: 'warning',
    message: `${rule.label} ${message}`,
    span: site.span(node),
    help,
    rule: rule.index,
  };
}

function otherContainers(linted: LintedPolicy, survey: RequestSurvey, reads: readonly Read[]): LintFinding[] {
  const { served } = survey.scenario.request;
  const listOf = ({ parent }: RequestPlace): RequestPlace | undefined =>
    parent?.key === undefined ? parent?.parent : undefined;
  const onContainers = reads.filter(
    ({ place }) => listOf(place)?.key === 'containers' && typeNameOf(listOf(place)?.parent?.shape) === 'PodSpec',
  );
  /** For each rule, its first read of a field that the policy does not look at in the other list. */
  const unchecked = (list: string, exempt: readonly string[], others: readonly Read[]): Read[] => {
    const fields = new Set(others.filter(({ place }) => listOf(place)?.key === list).map(({ place }) => place.key));
    const isJudgedWhole = fields.size === 0 && others.some(({ place }) => place.key === list);
    const missed = isJudgedWhole
      ? []
      : onContainers.filter(({ place }) => !exempt.includes(place.key ?? '') && !fields.has(place.key));
    return missed
      .filter((read, at) => missed.findIndex(({ rule }) => rule === read.rule) === at)
      .filter(({ rule, place }) => restricts(rule, place.parent!, survey));
  };

  const isTypeScript = linted.policy.compiled !== undefined;
  const useHelper = 'use `containers` of vapc/rules, which gives all three lists';
  const findings = unchecked('initContainers', NOT_FOR_INIT, reads).map((read) =>
    found(
      read,
      'bypass-init-containers',
      `checks \`${read.place.key}\` of \`containers\`, but not of \`initContainers\``,
      isTypeScript ? useHelper : 'check `containers + spec.?initContainers.orValue([])`',
    ),
  );
  if (served.kind !== 'Pod' || served.group !== '') return findings;

  const subresource = linted.surveys.find(
    ({ scenario }) => scenario.request.served.subresource === 'ephemeralcontainers',
  );
  const unread = unchecked('ephemeralContainers', NOT_FOR_EPHEMERAL, subresource ? readsOf(subresource) : []);
  const match = isTypeScript
    ? 'add `PodEphemeralContainers` to `resources`'
    : 'match UPDATE of `pods/ephemeralcontainers`';
  const check = isTypeScript ? useHelper : 'check `spec.?ephemeralContainers.orValue([])` too';
  const isRead = reads.some(({ place }) => place.key === 'ephemeralContainers');
  return findings.concat(
    unread.map((read) =>
      found(
        read,
        'bypass-ephemeral-containers',
        `checks \`${read.place.key}\` of \`containers\`, but not of the ephemeral containers that \`kubectl debug\` adds`,
        subresource ? check : isRead ? `${match}: they are added in no other way` : `${match}, and ${check}`,
      ),
    ),
  );
}

/** A rule that no Pod without containers could pass asks that some container is there, which others cannot undo. */
function restricts(rule: ExpressionSite, container: RequestPlace, { scenario }: RequestSurvey): boolean {
  const withoutContainers = new Map([[isPresent(container), false]]);
  return findRequest(scenario, withoutContainers, (world) => mayBe(world.run(rule).outcome, true)) === true;
}

function scaling(
  linted: LintedPolicy,
  { scenario }: RequestSurvey,
  reads: readonly Read[],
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
    found(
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
  reads: readonly Read[],
  all: readonly LintedPolicy[],
): LintFinding[] {
  const { served, operation, rule } = scenario.request;
  if (operation !== 'CREATE' || !served.operations.includes('UPDATE') || requestKindOf(linted, served, 'UPDATE'))
    return [];
  const checkedOnUpdate = all
    .flatMap(({ surveys }) => surveys)
    .filter(({ scenario: { request } }) => request.operation === 'UPDATE' && request.served === served)
    .flatMap((survey) => readsOf(survey).map(({ place }) => place.path));
  const immutable = IMMUTABLE[typeNameOf(scenario.request.shape)];
  const changeable = reads.filter(
    ({ place: { path } }) =>
      path !== '' && !IDENTITY.test(path) && !immutable?.test(path) && !checkedOnUpdate.includes(path),
  );
  const place = changeable.find((read) => read.place.children.size === 0)?.place;
  if (place === undefined) return [];
  return [
    {
      id: 'bypass-update',
      severity: 'warning',
      message: `\`${place.text}\` is checked on CREATE of ${resourceName(served)}, but an UPDATE can change it unchecked`,
      span: linted.policy.span(['spec', 'matchConstraints', 'resourceRules', rule, 'operations']),
      help: 'add UPDATE to `operations`',
    },
  ];
}
