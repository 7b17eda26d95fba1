/** Traps in when a step runs: after the defaults, before the object is stored, and perhaps twice. */
import { nodesOf } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import { isThereInPractice } from '../analysis/practice.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { variableReadBy } from './expressions.js';
import {
  allWrites,
  findingAt,
  findingOn,
  isPresenceTest,
  reachedWrites,
  readsOf,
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
    ...tooEarly(reads, survey),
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

function defaultedAgain(writes: readonly PatchWrite[], { scenario }: RequestSurvey): LintFinding[] {
  return writes.flatMap((write) => {
    const { op, path, value } = write;
    const sets = (key: string): boolean => writes.some((other) => other.path.includes(key));
    const warn = (message: string, help: string): LintFinding =>
      findingOn(write, { id: 'mutation-defaults', severity: 'warning', message, help });
    const place = path.reduce(
      (outer, key) => (isIndex(key) ? outer.item() : outer.field(key)),
      scenario.roots.get('object')!,
    );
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

function tooEarly(reads: readonly ObjectRead[], { scenario: { request } }: RequestSurvey): LintFinding[] {
  if (request.operation !== 'CREATE' || request.served.subresource !== undefined) return [];
  return reads.flatMap((read) => {
    const { key = '', parent } = read.place;
    const isGenerated = key === 'name' && request.served.kind === 'Pod' && request.names === undefined;
    if (parent?.path !== '.metadata' || !(isGenerated || SET_AFTER_MUTATION.includes(key))) return [];
    const isTested = reads.some((other) => other.place === read.place && isPresenceTest(other));
    if (isTested) return [];
    const message = isGenerated
      ? 'a Pod with `generateName`, as every controller makes them, has no `metadata.name` yet when it is mutated'
      : `on CREATE, \`metadata.${key}\` is set only after mutation, so reading it is an error`;
    const help = isGenerated ? "write `object.metadata.?name.orValue('')`" : 'do without it, or match only UPDATE';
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
