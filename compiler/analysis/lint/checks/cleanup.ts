/**
 * To delete objects, the cluster has to update them: it removes finalizers, and for `--cascade=orphan` it removes
 * owner references. A policy has to let those two updates through, and no others with them.
 */
import { serviceAccount } from '#authoring';
import { isAccepted } from '../accept.js';
import { scenarioOf, type Circumstances } from '../analysis/scenario.js';
import { findRequest, isImpossible } from '../analysis/search.js';
import type { Answers } from '../analysis/world.js';
import { blockingSite, denies, mayDeny, valuesOf } from '../denial.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { canChange, readsOf } from '../reads.js';
import type { ExpressionSite } from '../site.js';

const COLLECTOR = serviceAccount('kube-system', 'generic-garbage-collector');
const CLEANUP_FIELDS = /^\.metadata\.(finalizers|ownerReferences|deletionTimestamp)/;

const count = (root: string, field: string): string => `size(${root}.metadata.?${field}.orValue([]))`;
const removesOnly = (field: string, other: string): string =>
  `${count('object', field)} < ${count('oldObject', field)} && object.metadata.?${other} == oldObject.metadata.?${other}`;

/** For manifests, what `notOnlyCleaningUp` of vapc/rules is for TypeScript. */
const NOT_ONLY_CLEANING_UP = [
  "request.operation != 'UPDATE' || size(object) != size(oldObject) ||",
  "object.exists(k, k != 'metadata' && object[?k] != oldObject[?k]) ||",
  "['labels', 'annotations'].exists(k, object.metadata[?k] != oldObject.metadata[?k]) ||",
  '!(has(oldObject.metadata.deletionTimestamp) &&',
  `  ${removesOnly('finalizers', 'ownerReferences')} ||`,
  `  request.userInfo.username == '${COLLECTOR.username}' &&`,
  `  ${removesOnly('ownerReferences', 'finalizers')})`,
].join('\n');

/** Circumstances in which `present` are there and `absent` are not. Each is a place's text. */
function having(present: readonly string[], absent: readonly string[]): Circumstances {
  return { presenceOf: ({ text }) => (present.includes(text) ? true : absent.includes(text) ? false : undefined) };
}

const inBoth = (field: string): string[] => [`object.metadata.${field}`, `oldObject.metadata.${field}`];
const OLD_OWNERS = ['oldObject.metadata.ownerReferences', 'oldObject.metadata.ownerReferences[*]'];

const REMOVING_FINALIZER: Circumstances = {
  ...having(inBoth('deletionTimestamp'), ['object.metadata.finalizers']),
  values: { 'oldObject.metadata.finalizers': ['foregroundDeletion'] },
};
const REMOVING_OWNER = having(OLD_OWNERS, ['object.metadata.ownerReferences', ...inBoth('deletionTimestamp')]);
const ORDINARY_UPDATE = having([], ['deletionTimestamp', 'finalizers', 'ownerReferences'].flatMap(inBoth));

export function checkCleanup(linted: LintedPolicy): LintFinding[] {
  const updates = linted.surveys.filter(
    ({ scenario: { request } }) =>
      request.operation === 'UPDATE' && request.served.subresource === undefined && request.bindings.some(denies),
  );
  return [...lockouts(linted, updates), ...bypasses(linted, updates)];
}

function lockouts(linted: LintedPolicy, updates: readonly RequestSurvey[]): LintFinding[] {
  const blockerOf = (changesOnly: Circumstances['changesOnly'], update: Circumstances): ExpressionSite | undefined => {
    const circumstances = { ...update, changesOnly, values: { ...update.values, ...valuesOf(COLLECTOR) } };
    for (const { scenario } of updates) {
      const site = blockingSite(linted, scenario.request, circumstances);
      if (site) return site;
    }
    return undefined;
  };
  const found = (id: LintFinding['id'], site: ExpressionSite, message: string): LintFinding => {
    const help = advice(linted, updates, 'add');
    return { id, severity: 'warning', message: `${site.label} ${message}`, span: site.span(), help, cause: help };
  };
  const [ofFinalizers, ofOwners] = [
    blockerOf('finalizers', REMOVING_FINALIZER),
    blockerOf('ownerReferences', REMOVING_OWNER),
  ];

  // One condition mends both, so one finding tells of both.
  if (ofFinalizers && !isAccepted({ id: 'lockout-finalizers' }, linted.policy)) {
    const message =
      'also refuses to remove a finalizer from an object that already breaks it, which then can never be deleted';
    return [
      found('lockout-finalizers', ofFinalizers, `${message}${ofOwners ? ', or orphaned by `--cascade=orphan`' : ''}`),
    ];
  }
  const message =
    "also refuses to remove an owner reference from an object that already breaks it, so its owner's deletion with `--cascade=orphan` never ends";
  return ofOwners ? [found('lockout-orphaning', ofOwners, message)] : [];
}

/** Anyone who can update an object can give it a finalizer or an owner, and so bring about either update. */
function bypasses(linted: LintedPolicy, updates: readonly RequestSurvey[]): LintFinding[] {
  const exemption = linted.sites.find(({ program }) =>
    /deletionTimestamp|finalizers|ownerReferences/.test(program.text),
  );
  if (exemption === undefined) return [];
  // The garbage collector may be trusted, so the request is somebody else's.
  const byAnyone = (update: Circumstances): Circumstances => ({
    ...update,
    values: { ...update.values, ...valuesOf(serviceAccount('default', 'anyone')) },
  });
  const ways = [
    [REMOVING_FINALIZER, 'an object that is being deleted, which a finalizer can keep in use for ever'],
    [REMOVING_OWNER, 'an object as it loses an owner reference, which anyone can add first'],
  ] as const;

  for (const survey of updates) {
    const { request } = survey.scenario;
    const [ordinary, ...cleanups] = [ORDINARY_UPDATE, ...ways.map(([update]) => update)].map((update) =>
      scenarioOf(linted, request, byAnyone(update)),
    );
    for (const rule of linted.sites.filter(({ list }) => list === 'validations')) {
      const given = unreadPartsUnchanged(survey, rule);
      if (given === undefined) continue;
      const way = cleanups.findIndex((scenario) => isImpossible(scenario, given, mayDeny(linted, rule)));
      if (way < 0 || !findRequest(ordinary!, given, mayDeny(linted, rule))) continue;
      const help = advice(linted, updates, 'replace the exemption with');
      const message = `${rule.label} lets anything be written to ${ways[way]![1]}`;
      return [
        {
          id: 'bypass-cleanup',
          severity: 'warning',
          message,
          span: exemption.span(),
          help,
          rule: rule.index,
          cause: help,
        },
      ];
    }
  }
  return [];
}

/**
 * Someone who wants to get round a rule on labels leaves `spec` alone, so a test that `spec` is unchanged stops nobody.
 * Undefined for a rule that such an update could not break: one on finalizers alone, or on what never changes.
 */
function unreadPartsUnchanged(survey: RequestSurvey, rule: ExpressionSite): Answers | undefined {
  const places = readsOf(survey).flatMap((read) => (read.rule === rule && read.place.path !== '' ? [read.place] : []));
  const changeable = places.filter((place) => canChange(place) && !CLEANUP_FIELDS.test(place.path));
  if (changeable.length === 0) return places.length === 0 ? new Map() : undefined;
  const unread = ['.spec', '.data'].filter((part) => !changeable.some(({ path }) => path.startsWith(part)));
  return new Map(unread.map((part) => [`object${part} == oldObject${part}`, true]));
}

function advice(linted: LintedPolicy, updates: readonly RequestSurvey[], verb: string): string {
  // The condition skips the whole policy, and with it a rule whose purpose is to protect a finalizer or an owner.
  const guardsCleanup = updates
    .flatMap(readsOf)
    .some(({ place }) => /^\.metadata\.(finalizers|ownerReferences)/.test(place.path));
  const first = guardsCleanup
    ? 'move any rule that protects finalizers or owner references to a policy of its own; then '
    : '';
  const forAll = guardsCleanup ? '' : ', or for every policy at once in `defaults.when` of vapc.config.ts';
  return linted.policy.compiled
    ? `${first}${verb} \`notOnlyCleaningUp\` of vapc/rules in \`when\`${forAll}`
    : `${first}${verb} this match condition, which skips only an update that changes nothing else:\n${NOT_ONLY_CLEANING_UP}`;
}
