/** Traps of `patchType: JSONPatch`. */
import { nearestName } from '#base';
import { findRequest, reaching } from '../analysis/search.js';
import type { RequestPlace } from '../analysis/place.js';
import { mayBe } from '../analysis/values.js';
import { isPresent } from '../analysis/world.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { describeRequest } from '../request-kinds.js';
import { COMPUTED } from './expressions.js';
import { allWrites, findingOn, isPresenceTest, reachedWrites, readsOf, type Wording } from './mutation-lint.js';
import { ValueCheck } from './values.js';
import { describeWritten, isIndex, isWithin, mayBeWithin, pathOfPlace, type PatchWrite } from './writes.js';

const OPERATIONS = ['add', 'remove', 'replace', 'move', 'copy', 'test'];

export function checkJsonPatches(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  return reachedWrites(linted, survey)
    .filter(({ pointer }) => pointer !== undefined)
    .flatMap((write) => checkOperation(write, linted, survey));
}

function checkOperation(write: PatchWrite, linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const { site, op, path, from, value } = write;
  const check = new ValueCheck(linted, survey, site, false);
  const malformed = malformation(write, survey);
  if (malformed) return [findingOn(write, malformed)];

  const target = follow(path, survey, check);
  const source = from && follow(from, survey, check);
  if (value && op !== 'remove') check.check({ site, node: value }, { path, shape: target.place?.shape });
  // What has to be there: the parent of the path, and what is removed, moved or copied.
  const needed = [op === 'remove' ? target.place : target.place?.parent, source?.place];
  const absence = needed.flatMap((place) => (place && absenceOf(place, write, linted, survey)) ?? []).at(0);
  const fault = target.fault ?? source?.fault ?? absence;
  return [...(fault ? [findingOn(write, fault)] : []), ...check.findings];
}

function malformation({ op, pointer = '', from, value }: PatchWrite, { scenario }: RequestSurvey): Wording | undefined {
  const wrong = (message: string, help: string): Wording => ({
    id: 'patch-operation',
    severity: 'error',
    message,
    help,
  });
  const { served } = scenario.request;
  if (!OPERATIONS.includes(op) && !op.includes(COMPUTED)) {
    const near = nearestName(op, OPERATIONS);
    return wrong(
      `a JSON Patch has no operation \`${op}\`, so the step fails`,
      near ? `did you mean \`${near}\`?` : `write one of ${OPERATIONS.join(', ')}`,
    );
  }
  if (/^[^/\0]/.test(pointer))
    return wrong('this path does not begin with `/`, so the server drops its first part', 'put `/` before it');
  if ((op === 'move' || op === 'copy') && !from)
    return wrong(`\`${op}\` has no \`from\`, so the step fails`, 'add `from`');
  if ((op === 'add' || op === 'replace') && !value)
    return wrong(`\`${op}\` has no \`value\`, and so sets null`, 'add `value`, or write `remove`');
  if (op !== 'add' && op !== 'move' && op !== 'copy' && pointer.endsWith('/-'))
    return wrong(`only \`add\` knows \`-\`, so the step fails`, 'write the index; `-1` is the last item');
  if (op === 'test' && !value) {
    const message =
      "`test` with no `value` crashes the server's handler where the path is absent, and fails where it is not";
    return { id: 'patch-crash', severity: 'error', message, help: 'test with `has()` in CEL' };
  }
  if (op === 'test' && value?.kind === 'literal' && value.type === 'null') {
    return wrong(
      '`test` against null fails even for null or an absent key, which undoes the whole step',
      'test with `has()` in CEL',
    );
  }
  if (served.subresource !== 'scale' || served.group === '' || served.group === 'apps') return undefined;
  const message = "a JSON Patch fails on a custom resource's `scale`";
  return {
    id: 'patch-unsupported',
    severity: 'error',
    message,
    help: 'leave `scale` out of the rules, and deny what is wrong with a validating policy',
  };
}

/** The place that a path leads to, unless that cannot be known or there is none. */
function follow(
  path: readonly string[],
  { scenario }: RequestSurvey,
  check: ValueCheck,
): { place?: RequestPlace; fault?: Wording } {
  let place = scenario.roots.get('object')!;
  for (const [at, key] of path.entries()) {
    const { shape, parent } = place;
    const so = (message: string, help: string): { fault: Wording } => ({
      fault: {
        id: 'patch-operation',
        severity: 'error',
        message: `${describeWritten(path.slice(0, at))} ${message}, so the step fails`,
        help,
      },
    });
    if (shape?.kind === 'list' && !isIndex(key))
      return so(`is a list, and \`${key}\` is no index`, 'write an index, or `-` to append');
    if (shape?.kind === 'list' || (shape === undefined && isIndex(key))) place = place.item();
    else if (key === COMPUTED && shape?.kind === 'map') place = place.computed(COMPUTED);
    else if (key === COMPUTED) return {};
    else if (place.field(key).presence !== 'unlisted') place = place.field(key);
    else if (shape?.kind === 'object') return { fault: check.unknownField(path.slice(0, at), key, shape) };
    else
      return so(
        'has no members',
        parent?.shape?.kind === 'map' ? 'write `/` in a key as `~1`, or use `jsonpatch.escapeKey`' : 'correct the path',
      );
  }
  return { place };
}

/** Looks for a request that gets to the operation although `needed`, or something around it, is absent. */
function absenceOf(
  needed: RequestPlace,
  write: PatchWrite,
  linted: LintedPolicy,
  survey: RequestSurvey,
): Wording | undefined {
  const { site, struct, op } = write;
  const all = allWrites(linted);
  const earlier = all.slice(0, all.indexOf(write));
  const tests = readsOf(survey).filter(isPresenceTest);
  const absent = [needed, ...needed.ancestors()].reverse().find((place) => {
    const path = pathOfPlace(place);
    // A Pod's tolerations come from an admission plugin, which a cluster can switch off.
    const isTakenOnTrust = place.path === '.spec.tolerations' && tests.every((test) => test.place !== place);
    if (
      place.key === undefined ||
      (place.presence !== 'optional' &&
        !isTakenOnTrust &&
        (place.presence !== 'unknown' || place.parent?.shape === undefined))
    )
      return false;
    if (survey.scenario.presenceOf(place)) return false;
    const provides = (other: PatchWrite): boolean =>
      other.op === 'merge' || other.op === 'test'
        ? isWithin(other.path, path)
        : other.op !== 'remove' && mayBeWithin(path, other.path);
    // A guard that reaches the field by another way, such as an index, is beyond the search.
    const isGuardedElsewhere = tests.some(
      (test) =>
        test.place !== place &&
        test.place.key === place.key &&
        mayBeWithin(pathOfPlace(test.place), path) &&
        test.place.text !== place.text,
    );
    if (earlier.some(provides) || isGuardedElsewhere) return false;
    return findRequest(
      survey.scenario,
      reaching(place).set(isPresent(place), false),
      (world) =>
        mayBe(world.conditions(), true) &&
        world.run(site).events.some((event) => event.kind === 'struct' && event.node === struct),
    );
  });
  if (absent === undefined) return undefined;
  const effect =
    op === 'copy' && absent === needed ? 'sets null' : `fails${linted.failsClosed ? '' : ' and is ignored'}`;
  const message = `${describeWritten(pathOfPlace(absent))} can be absent on ${describeRequest(survey.scenario.request)}, and then this \`${op}\` ${effect}`;
  const help =
    op === 'add' || op === 'replace'
      ? 'a JSON Patch makes no parents: where it is absent, add it first'
      : 'test with `has()` that it is there';
  return { id: 'patch-missing-path', severity: 'warning', message, help };
}
