/** Changes that the server refuses for what it knows of a kind, after mutation is over. */
import { apiVersionOf } from '#k8s/api';
import { builtinTypeName, existsIn } from '#k8s/schema';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { covers } from '../request-kinds.js';
import { findingOn, reachedWrites, type Wording } from './mutation-lint.js';
import { describeWritten, isLeafWrite, isWithin } from './writes.js';

/** The parts of a Pod's spec that an update may change, at least in some ways. */
const MUTABLE = ['activeDeadlineSeconds', 'schedulingGates', 'terminationGracePeriodSeconds', 'tolerations'];

export function checkKindRules(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const { served, operation } = survey.scenario.request;
  const writes = reachedWrites(linted, survey).filter(isLeafWrite);
  const findings = writes[0] ? otherVersions(linted, survey).map((wording) => findingOn(writes[0]!, wording)) : [];
  if (served.kind !== 'Pod' || served.group !== '' || served.subresource !== undefined) return findings;

  const isImage = (path: readonly string[]): boolean => path.length === 4 && ['image', 'name'].includes(path[3]!);
  const addsContainer = writes.find(
    ({ op, path, value }) =>
      op === 'merge' &&
      isImage(path) &&
      path[3] === 'name' &&
      value?.kind === 'literal' &&
      writes.some((other) => other.path.at(-1) === 'image' && other.value?.kind === 'literal'),
  );
  const fixed =
    writes.find(({ path }) => path[0] === 'spec' && path.length > 1 && !MUTABLE.includes(path[1]!) && !isImage(path)) ??
    addsContainer;
  const looksAtOld = linted.sites.some(({ program }) => program.text.includes('oldObject'));
  if (operation === 'UPDATE' && fixed && !looksAtOld) {
    const message = `an update cannot change ${describeWritten(fixed.path)} of a Pod, so every update of a Pod from before this policy is refused`;
    findings.push(
      findingOn(fixed, { id: 'mutation-immutable', severity: 'warning', message, help: 'match only CREATE' }),
    );
  }
  const sets = (field: string): (typeof writes)[number] | undefined =>
    writes.find(({ path }) => isWithin(path, ['spec', field]));
  const className = sets('priorityClassName');
  if (operation === 'CREATE' && className && !sets('priority')) {
    const message = 'the server has set `spec.priority` before this step, and refuses a Pod whose class has another';
    const help = 'remove `/spec/priority` too, with a JSONPatch';
    findings.push(findingOn(className, { id: 'mutation-defaults', severity: 'error', message, help }));
  }
  return findings;
}

/** Under `matchPolicy: Equivalent`, a request in a version of a built-in kind that no rule names makes every step fail. */
function otherVersions(
  { manifest, catalogue, kubernetes }: LintedPolicy,
  { scenario: { request } }: RequestSurvey,
): Wording[] {
  const { served, operation } = request;
  const { matchPolicy, resourceRules = [] } = manifest.spec.matchConstraints;
  if (matchPolicy === 'Exact' || !builtinTypeName(apiVersionOf(served), served.kind)) return [];
  return catalogue
    .equivalentsOf(served)
    .filter((other) => existsIn(other, kubernetes) && !resourceRules.some((rule) => covers(rule, other, operation)))
    .map((other) => ({
      id: 'patch-unsupported',
      severity: 'warning',
      message: `a request for a ${served.kind} as ${apiVersionOf(other)} matches too, and the server cannot convert the patched object back, so every step fails`,
      help: 'write `matchPolicy: Exact`, and mutate the other version in a policy of its own',
    }));
}
