/** The server runs mutating policies, their bindings and their params in no fixed order. */
import { selectorOf } from '#k8s/admission';
import { print } from '#cel';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { COMPUTED } from './expressions.js';
import { findingOn, reachedWrites, readsOf } from './mutation-lint.js';
import { describeWritten, isIndex, isLeafWrite, isWithin, pathOfPlace, type PatchWrite } from './writes.js';

const ONE_POLICY = 'make them steps of one policy, which run in order';

export function checkOrder(linted: LintedPolicy, survey: RequestSurvey, all: readonly LintedPolicy[]): LintFinding[] {
  const writes = settingWrites(linted, survey);
  const findings = all.flatMap((other) => {
    const shared =
      other.manifest !== linted.manifest && other.surveys.find((each) => canMeet([linted, survey], [other, each]));
    return shared ? clashes(writes, other, shared, all.indexOf(other) < all.indexOf(linted)).slice(0, 1) : [];
  });
  const selects = linted.bindings.some(({ manifest }) => manifest.spec.paramRef?.selector);
  const hasTwoRuns =
    linted.bindings.length > 1 && linted.bindings.some(({ manifest }) => !manifest.spec.matchResources);
  const fromParams = writes.find(
    ({ value, path }) =>
      value &&
      /\bparams\b/.test(print(value)) &&
      !path.includes(COMPUTED) &&
      path.at(-1) !== 'labels' &&
      path.at(-1) !== 'annotations',
  );
  if (!fromParams || !(selects || hasTwoRuns)) return findings;
  const message = `the policy runs once for each ${selects ? 'param object that is selected' : 'binding'}, in no fixed order, and the last run decides ${describeWritten(fromParams.path)}`;
  const help = 'let each request find one param object';
  return [...findings, findingOn(fromParams, { id: 'mutation-order', severity: 'warning', message, help })];
}

/** Leaves out what only makes a parent, and the keys by which list items are found. */
function settingWrites(linted: LintedPolicy, survey: RequestSurvey): PatchWrite[] {
  const isEmpty = ({ value }: PatchWrite): boolean => value !== undefined && /^(?:\[\]|[\w.]*\{\})$/.test(print(value));
  const isKey = ({ op, path }: PatchWrite): boolean =>
    op === 'merge' && path.at(-1) === 'name' && path.at(-2) === COMPUTED;
  const writes = reachedWrites(linted, survey).filter(isLeafWrite);
  // One branch may make a map whole, where another adds the one key to it.
  const makesParent = ({ path }: PatchWrite): boolean =>
    writes.some((other) => other.path.length > path.length && isWithin(other.path, path));
  return writes.filter(
    (write) => write.path[0] !== COMPUTED && !isEmpty(write) && !isKey(write) && !makesParent(write),
  );
}

/** `isEarlier` says that the other policy comes first in the set. A clash of two writes is reported on only one of them. */
function clashes(
  writes: readonly PatchWrite[],
  other: LintedPolicy,
  survey: RequestSurvey,
  isEarlier: boolean,
): LintFinding[] {
  const name = other.manifest.metadata.name;
  const [theirs, reads] = [settingWrites(other, survey), readsOf(survey)];
  const labels = other.matches.flatMap(({ match }) => selectorOf(match?.objectSelector).map(({ key }) => key));
  return writes.flatMap((write) => {
    const { path, value } = write;
    const warn = (what: string, help = ONE_POLICY): LintFinding =>
      findingOn(write, {
        id: 'mutation-order',
        severity: 'warning',
        message: `this changes ${describeWritten(path)}, ${what}`,
        help,
      });
    if (path.length === 3 && isWithin(path, ['metadata', 'labels']) && labels.includes(path[2]!)) {
      return warn(`but the \`objectSelector\` of ${name} sees the labels from before any mutation`);
    }
    if (isIndex(path.at(-1) ?? '') || path.filter((key) => key === COMPUTED).length > 1) return [];
    const isSame = (one: PatchWrite): boolean =>
      one.value !== undefined && value !== undefined && print(one.value) === print(value) && value.kind === 'literal';
    const rivals = theirs.filter((one) => isWithin(one.path, path) || isWithin(path, one.path));
    if (rivals.length > 0)
      return isEarlier && !rivals.every(isSame) ? warn(`and so does ${name}; which of them runs last is chance`) : [];
    const isRead =
      other.manifest.spec.reinvocationPolicy !== 'IfNeeded' ||
      reads.some(({ reader }) => reader.list === 'matchConditions');
    const reading = isRead && reads.some(({ place }) => isWithin(pathOfPlace(place), path));
    return reading ? warn(`which ${name} reads; which of them runs first is chance`) : [];
  });
}

type Matched = readonly [LintedPolicy, RequestSurvey];

/** Whether one request surely can match both: it does not try to tell whether two selectors exclude each other. */
function canMeet(
  [
    a,
    {
      scenario: { request: ours },
    },
  ]: Matched,
  [
    b,
    {
      scenario: { request: theirs },
    },
  ]: Matched,
): boolean {
  const isSameKind = ['group', 'plural', 'subresource'].every(
    (key) => ours.served[key as 'group'] === theirs.served[key as 'group'],
  );
  const sharesName = !ours.names || !theirs.names || ours.names.some((name) => theirs.names!.includes(name));
  const selected = (linted: LintedPolicy): string[] =>
    linted.matches.flatMap(({ match }) =>
      [match?.objectSelector, match?.namespaceSelector].flatMap(selectorOf).map(({ key }) => key),
    );
  const mayExclude = selected(a).some((key) => selected(b).includes(key));
  return (
    isSameKind &&
    ours.operation === theirs.operation &&
    sharesName &&
    !mayExclude &&
    a.bindings.length > 0 &&
    b.bindings.length > 0
  );
}
