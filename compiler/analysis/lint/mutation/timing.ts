/** Traps in when a step runs: after the defaults, before the object is stored, and perhaps twice. */
import { nodesOf } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import { isThereInPractice, typeNameOf } from '../analysis/practice.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { emptyValueOf, variableReadBy } from './expressions.js';
import {
  allWrites,
  findingAt,
  findingOn,
  isPresenceTest,
  placeAt,
  reachedWrites,
  readsOf,
  readsUnder,
  type ObjectRead,
} from './mutation-lint.js';
import {
  describeWritten,
  isIndex,
  isLeafWrite,
  isWithin,
  mayBeWithin,
  pathOfPlace,
  type PatchWrite,
} from './writes.js';

const SET_AFTER_MUTATION = ['uid', 'creationTimestamp', 'generation'];

export function checkTiming(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const [reads, writes] = [readsOf(survey), reachedWrites(linted, survey)];
  return [
    ...defaultedAlready(linted, reads),
    ...defaultedAgain(writes, survey),
    ...limitsBelowRequests(linted, writes, survey),
    ...tooEarly(linted, [...reads, ...readsUnder('request', survey)], survey),
    ...repeated(linted, writes, reads),
    ...lostByConditions(linted, writes, reads),
    ...recomputedVariables(linted, writes, reads),
  ];
}

const isAt = (path: readonly string[], place: RequestPlace): boolean =>
  path.length === place.ancestors().length && isWithin(path, pathOfPlace(place));

const isDefaulted = (place: RequestPlace): boolean => place.presence === 'always' && !isThereInPractice(place);

/** "Set it if it is not set", of a field that has a default. */
function defaultedAlready(linted: LintedPolicy, reads: readonly ObjectRead[]): LintFinding[] {
  const reached = reachedWrites(linted);
  return reads
    .filter((read) => isPresenceTest(read) && isDefaulted(read.place))
    .filter(({ place }) => {
      const isScalar = !['object', 'map', 'list'].includes(place.shape?.kind ?? 'object');
      const writes = allWrites(linted).filter(({ op, path }) => op !== 'remove' && op !== 'test' && isAt(path, place));
      const fallsBack = ({ value }: PatchWrite): boolean =>
        isScalar && reads.some((read) => read.node === value && read.place === place && isPresenceTest(read));
      // Making a parent that may be absent is only caution, if the policy then goes on to set something below it.
      const goesOn = reached.some(({ path }) => !isAt(path, place) && isWithin(path, pathOfPlace(place)));
      return writes.some((write) => (reached.includes(write) ? fallsBack(write) : !goesOn));
    })
    .map((read) =>
      findingAt(
        read,
        {
          id: 'mutation-defaults',
          severity: 'warning',
          message: `the server sets \`${read.place.text}\` before any mutation, so it is never absent here`,
          help: 'compare it with its default; a policy cannot tell a default from the same value given',
        },
        read.reader,
      ),
    );
}

function defaultedAgain(writes: readonly PatchWrite[], survey: RequestSurvey): LintFinding[] {
  return writes.flatMap((write) => {
    const { op, path, value } = write;
    const sets = (key: string): boolean => writes.some((other) => other.path.includes(key));
    const warn = (message: string, help: string): LintFinding =>
      findingOn(write, { id: 'mutation-defaults', severity: 'warning', message, help });
    const place = placeAt(path, survey);
    if (
      op === 'remove' &&
      isDefaulted(place) &&
      path.at(-1) !== 'resources' &&
      !writes.some((other) => other !== write && isWithin(other.path, path))
    ) {
      return warn(
        `the server sets ${describeWritten(path)} again after this step has removed it`,
        'set the value that it should have',
      );
    }
    const isLatest =
      path.at(-1) === 'image' &&
      value !== undefined &&
      nodesOf(value).some((node) => node.kind === 'literal' && String(node.value).endsWith(':latest'));
    if (
      !isLatest ||
      sets('imagePullPolicy') ||
      (op === 'merge' && write.struct.fields.some(({ name, value }) => name === 'name' && value.kind === 'literal'))
    )
      return [];
    return warn(
      '`imagePullPolicy` has its default from the old image, and does not become `Always` for this one',
      'set `imagePullPolicy` too',
    );
  });
}

/** A limit that is set with no look at the request, which the server may have taken from the old limit. */
function limitsBelowRequests(
  { sites }: LintedPolicy,
  writes: readonly PatchWrite[],
  survey: RequestSurvey,
): LintFinding[] {
  const text = sites.map(({ program }) => program.text).join(' ');
  const onlyRaises = text.includes('isLessThan') && !text.includes('isGreaterThan');
  if (onlyRaises || text.includes('requests')) return [];
  const isNewContainer = ({ op, site }: PatchWrite): boolean =>
    op === 'merge' &&
    writes.some((other) => other.site === site && other.path.at(-1) === 'image' && other.value?.kind === 'literal');
  const write = writes.find((each) => {
    const at = each.path.indexOf('limits');
    if (at < 2 || !isLeafWrite(each) || each.op === 'remove' || isNewContainer(each)) return false;
    if (emptyValueOf(each.value) !== undefined) return false;
    return typeNameOf(placeAt(each.path.slice(0, at - 1), survey).shape) === 'Container';
  });
  if (!write) return [];
  const defaulted = survey.scenario.request.served.kind === 'Pod' ? ', given or taken from the old limit,' : '';
  const message = `this sets ${describeWritten(write.path)} and leaves the request${defaulted} as it is; the server refuses a request above its limit`;
  const help = 'set `requests` too, or leave out the containers that request more';
  return [findingOn(write, { id: 'mutation-defaults', severity: 'warning', message, help })];
}

function tooEarly(
  linted: LintedPolicy,
  reads: readonly ObjectRead[],
  { scenario: { request } }: RequestSurvey,
): LintFinding[] {
  if (request.operation !== 'CREATE' || request.served.subresource !== undefined) return [];
  return reads.flatMap((read) => {
    const { key = '', parent } = read.place;
    const isGenerated = key === 'name' && request.served.kind === 'Pod' && request.names === undefined;
    const isIdentity = parent?.text === 'object.metadata' || read.place.text === 'request.name';
    if (!isIdentity || !(isGenerated || SET_AFTER_MUTATION.includes(key))) return [];
    const isTested = reads.some((other) => other.place === read.place && isPresenceTest(other));
    if (isTested) {
      // In a policy that also sees updates, the test is how it tells the two apart.
      const isOnlyCreate = linted.surveys.every(({ scenario }) => scenario.request.operation === 'CREATE');
      if (isGenerated || !isOnlyCreate || !isPresenceTest(read)) return [];
      const message = `on CREATE, \`metadata.${key}\` is set only after mutation, so it is always absent here`;
      const help = 'do without it, or match UPDATE';
      return findingAt(read, { id: 'mutation-too-early', severity: 'warning', message, help }, read.reader);
    }
    const message = isGenerated
      ? 'a Pod with `generateName`, as every controller makes them, has no `metadata.name` yet when it is mutated'
      : `on CREATE, \`metadata.${key}\` is set only after mutation, so reading it is an error`;
    const help = isGenerated ? `write \`${parent?.text}.?name.orValue('')\`` : 'do without it, or match only UPDATE';
    return findingAt(
      read,
      { id: 'mutation-too-early', severity: isGenerated ? 'warning' : 'error', message, help },
      read.reader,
    );
  });
}

/** A step that appends or removes, and never looks whether that is done already, in a policy that can run twice. */
function repeated(
  { manifest, bindings }: LintedPolicy,
  writes: readonly PatchWrite[],
  reads: readonly ObjectRead[],
): LintFinding[] {
  const isSame = ({ manifest: { spec } }: (typeof bindings)[number]): boolean => !spec.matchResources;
  const why =
    manifest.spec.reinvocationPolicy === 'IfNeeded'
      ? '`IfNeeded` runs a policy twice, even when it is the only one'
      : bindings.length > 1 &&
        bindings.some(isSame) &&
        !manifest.spec.paramKind &&
        'each of its bindings runs the policy';
  if (!why) return [];
  return writes.flatMap((write) => {
    const { op, path, value, site } = write;
    const ownReads = reads.filter(({ reader }) => reader === site || reader.list === 'matchConditions');
    const inserts =
      op === 'add' && isIndex(path.at(-1) ?? '') && !path.includes('labels') && !path.includes('annotations');
    const subject = isIndex(path.at(-1) ?? '') ? path.slice(0, -1) : path;
    const looks = ownReads.filter(({ place }) => isWithin(pathOfPlace(place), subject));
    // Only `has(list)` does not tell whether the item is there.
    const isGuarded =
      looks.some((read) => !inserts || !isPresenceTest(read) || read.node.kind !== 'has') ||
      writes.some((other) => other.site === site && other.op === 'test');
    const grows =
      value?.kind === 'binary' &&
      value.operator === '+' &&
      looks.length > 0 &&
      looks.every(({ node }) => nodesOf(value).includes(node));
    const effect = grows
      ? 'adds to it again'
      : isGuarded
        ? undefined
        : inserts
          ? 'adds the item again'
          : op === 'remove' || op === 'move'
            ? 'removes again, or fails'
            : undefined;
    if (effect === undefined) return [];
    const message = `${why}, and the second run of this change to ${describeWritten(subject)} ${effect}`;
    return findingOn(write, {
      id: 'mutation-repeats',
      severity: 'warning',
      message,
      help: 'make the change only where it is not there yet',
    });
  });
}

/** The conditions run again on the mutated object, even under `reinvocationPolicy: Never`. */
function lostByConditions(
  linted: LintedPolicy,
  writes: readonly PatchWrite[],
  reads: readonly ObjectRead[],
): LintFinding[] {
  const ofConditions = reads.filter(({ reader }) => reader.list === 'matchConditions');
  return writes.flatMap((write) => {
    const gone = write.op === 'remove' ? write.path : write.op === 'move' ? write.from : undefined;
    const touching = ofConditions.filter(({ place }) => gone && !isIndex(gone.at(-1) ?? '') && isAt(gone, place));
    if (!linted.failsClosed || touching.length === 0 || touching.some(isPresenceTest)) return [];
    const message = `the server checks the conditions again after mutation, when ${describeWritten(gone!)} is gone, and that denies the request`;
    return findingAt(touching[0]!, {
      id: 'mutation-condition',
      severity: 'error',
      message,
      help: 'test with `has()` that it is there',
    });
  });
}

/** A variable that two steps use has another value in the second, if the first changes what it reads. */
function recomputedVariables(
  { sites }: LintedPolicy,
  writes: readonly PatchWrite[],
  reads: readonly ObjectRead[],
): LintFinding[] {
  const steps = sites.filter(({ list }) => list === 'mutations');
  return steps.flatMap((step) =>
    nodesOf(step.program.expr).flatMap((node) => {
      const variable = variableReadBy({ site: step, node }, sites);
      const own = reads.filter(({ site, reader }) => site === variable && reader.list === 'mutations');
      const first = Math.min(...own.map(({ reader }) => reader.index));
      const change = writes.find(
        (write) =>
          write.site.index >= first &&
          write.site.index < step.index &&
          isLeafWrite(write) &&
          own.some(({ place }) => mayBeWithin(pathOfPlace(place), write.path)),
      );
      if (!variable || !change) return [];
      const message = `${variable.label} is computed anew for each step, and ${change.site.label} has changed ${describeWritten(change.path)}, which it reads`;
      const help = 'make the changes that need the old value in one step';
      return findingAt({ site: step, node }, { id: 'mutation-variable', severity: 'warning', message, help });
    }),
  );
}
