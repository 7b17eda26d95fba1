/** Rules on a Pod's `containers` that forget its other two lists, or that ask too much of ephemeral containers. */
import type { RequestPlace } from '../analysis/place.js';
import { typeNameOf } from '../analysis/practice.js';
import { scenarioOf } from '../analysis/scenario.js';
import { findRequest, isImpossible } from '../analysis/search.js';
import type { AbstractInterpreter } from '../analysis/interpreter.js';
import { faultsOf, mayBe } from '../analysis/values.js';
import { isPresent, type EvaluationEvent } from '../analysis/world.js';
import { denies } from '../denial.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { findingAt, readsOf, type ObjectRead } from '../reads.js';
import { appliesWherever } from '../siblings.js';
import type { ExpressionSite } from '../site.js';

/** A rule on one of these says nothing of a list whose containers cannot have it, or only seldom do. */
const NOT_FOR_INIT = ['name', 'lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'];
const NOT_FOR_EPHEMERAL = [...NOT_FOR_INIT, 'ports', 'resizePolicy', 'resources'];

/** What the server refuses in an ephemeral container. `resources` itself is always there, but empty. */
const FORBIDDEN_IN_EPHEMERAL =
  /^\.spec\.ephemeralContainers\[\*]\.(lifecycle|(liveness|readiness|startup)Probe|ports|resizePolicy|resources\.\w+)$/;

const isForDebug = ({ scenario }: RequestSurvey): boolean =>
  scenario.request.served.subresource === 'ephemeralcontainers';

/** For a field of a container, the list that holds the container. */
function listOf({ parent }: RequestPlace): RequestPlace | undefined {
  return parent?.key === undefined ? parent?.parent : undefined;
}

/** `all` are the policies of the whole set, since another may check the list that this one leaves out. */
export function uncheckedContainers(
  linted: LintedPolicy,
  survey: RequestSurvey,
  reads: readonly ObjectRead[],
  all: readonly LintedPolicy[],
): LintFinding[] {
  const { served, operation } = survey.scenario.request;
  const onContainers = reads.filter(
    ({ place }) => listOf(place)?.key === 'containers' && typeNameOf(listOf(place)?.parent?.shape) === 'PodSpec',
  );
  /** For each rule, its first read of a field that no policy checks in `list`, on the requests that `isWhereSet` picks. */
  const unchecked = (
    list: string,
    exempt: readonly string[],
    isWhereSet: (survey: RequestSurvey) => boolean,
  ): ObjectRead[] => {
    const others = linted.surveys.filter(isWhereSet).flatMap(readsOf);
    if (judgesWhole(others, list)) return [];
    const fields = new Set(others.filter(({ place }) => listOf(place)?.key === list).map(({ place }) => place.key));
    const missed = onContainers.filter(({ place }) => !exempt.includes(place.key ?? '') && !fields.has(place.key));
    if (missed.length === 0) return [];
    const elsewhere = all
      .filter((other) => other !== linted)
      .flatMap((other) =>
        other.surveys.filter((one) => isWhereSet(one) && appliesWherever(other, one, linted, survey)),
      );
    const isCheckedElsewhere = (rule: ExpressionSite): boolean => {
      const needed = [...checksOn('containers', survey.events.get(rule) ?? [])];
      return elsewhere.some((other) => {
        const made = checksOn(
          list,
          [...other.events].flatMap(([site, events]) => (site.list === 'validations' ? events : [])),
        );
        return forbids(other, list) || needed.every((check) => made.has(check));
      });
    };
    return missed
      .filter((read, at) => missed.findIndex(({ rule }) => rule === read.rule) === at)
      .filter(({ rule, place }) => restricts(rule, place.parent!, survey) && !isCheckedElsewhere(rule));
  };

  const isTypeScript = linted.policy.compiled !== undefined;
  const useHelper = ({ rule }: ObjectRead): string =>
    onContainers.some(
      (read) => read.rule === rule && read.place.key !== 'name' && NOT_FOR_EPHEMERAL.includes(read.place.key ?? ''),
    )
      ? 'use `containers(object, { ephemeral: false })` of vapc/rules for resources, ports and probes, and `containers(object)` for the rest'
      : 'use `containers` of vapc/rules, which gives all three lists';
  const isSameRequest = ({ scenario: { request } }: RequestSurvey): boolean =>
    request.served === served && request.operation === operation;
  const findings = unchecked('initContainers', NOT_FOR_INIT, isSameRequest).map((read) =>
    findingAt(
      read,
      'bypass-init-containers',
      `checks \`${read.place.key}\` of \`containers\`, but not of \`initContainers\``,
      isTypeScript ? useHelper(read) : 'check `containers + spec.?initContainers.orValue([])`',
    ),
  );
  if (served.kind !== 'Pod' || served.group !== '') return findings;

  const match = isTypeScript
    ? 'add `PodEphemeralContainers` to `resources`'
    : 'match UPDATE of `pods/ephemeralcontainers`';
  const isRead = reads.some(({ place }) => place.key === 'ephemeralContainers');
  return findings.concat(
    unchecked('ephemeralContainers', NOT_FOR_EPHEMERAL, isForDebug).map((read) => {
      const check = isTypeScript ? useHelper(read) : 'check `spec.?ephemeralContainers.orValue([])` too';
      return findingAt(
        read,
        'bypass-ephemeral-containers',
        `checks \`${read.place.key}\` of \`containers\`, but not of the ephemeral containers that \`kubectl debug\` adds`,
        linted.surveys.some(isForDebug)
          ? check
          : isRead
            ? `${match}: they are added in no other way`
            : `${match}, and ${check}`,
      );
    }),
  );
}

/** Whether the list is read but none of its fields, as in `!has(object.spec.initContainers)`. */
function judgesWhole(reads: readonly ObjectRead[], list: string): boolean {
  return reads.some(({ place }) => place.key === list) && !reads.some(({ place }) => listOf(place)?.key === list);
}

/** Whether some validation fails on every Pod that has a container in `list`. */
function forbids(survey: RequestSurvey, list: string): boolean {
  const reads = readsOf(survey);
  return (
    judgesWhole(reads, list) &&
    reads.some(({ place, rule }) => {
      if (place.key !== list) return false;
      const filled = new Map([place, ...place.ancestors()].map((one) => [isPresent(one), true])).set(
        `${isPresent(place)}[*]`,
        true,
      );
      return isImpossible(survey.scenario, filled, (world) => mayBe(world.run(rule).outcome, true));
    })
  );
}

/** What is read in the containers of `list`, and each test made on it, in a form that does not name the list. */
function checksOn(list: string, events: readonly EvaluationEvent[]): Set<string> {
  const container = `.${list}[*].`;
  const texts = events.flatMap((event) => {
    if (event.kind === 'touch') return event.place.text;
    if (event.kind !== 'test') return [];
    const [left, right] = event.operands;
    return left.flatMap((one) => right.map((other) => `${one.term} ${event.operator} ${other.term}`));
  });
  return new Set(texts.filter((text) => text.includes(container)).map((text) => text.replaceAll(container, '.*.')));
}

/** False for a rule such as "some container is the proxy", which a container in another list cannot break. */
function restricts(rule: ExpressionSite, container: RequestPlace, { scenario }: RequestSurvey): boolean {
  const withoutContainers = new Map([[isPresent(container), false]]);
  return findRequest(scenario, withoutContainers, (world) => mayBe(world.run(rule).outcome, true)) === true;
}

/** A rule that asks every container for limits or a probe denies every `kubectl debug`, which can set neither. */
export function checkDebugging(linted: LintedPolicy): LintFinding[] {
  const survey = linted.surveys.find(isForDebug);
  if (!survey?.scenario.request.bindings.some(denies)) return [];
  const { request } = survey.scenario;
  const reads = readsOf(survey).filter(({ place }) => FORBIDDEN_IN_EPHEMERAL.test(place.path));
  const debugged = (isAsServerAllows: boolean): typeof survey.scenario =>
    scenarioOf(linted, request, {
      presenceOf: ({ text, path }) => {
        if (/^object\.spec\.ephemeralContainers(\[\*])?$/.test(text)) return true;
        return isAsServerAllows && FORBIDDEN_IN_EPHEMERAL.test(path) ? false : undefined;
      },
    });

  return reads
    .filter((read, at) => reads.findIndex(({ rule }) => rule === read.rule) === at)
    .filter(({ rule }) => {
      const passes = (world: AbstractInterpreter): boolean => {
        const { outcome } = world.run(rule);
        return mayBe(outcome, true) || (!linted.failsClosed && faultsOf(outcome).length > 0);
      };
      // Exemptions, such as one for admins, let some requests pass. So look for one that passes only with the field.
      const [real, imagined] = [debugged(true), debugged(false)];
      const answers = findRequest(imagined, new Map(), (world) => {
        const { outcome, events } = world.run(rule);
        const readsField = events.some(
          (event) => event.kind === 'touch' && FORBIDDEN_IN_EPHEMERAL.test(event.place.path),
        );
        return readsField && mayBe(outcome, true) && mayBe(world.conditions(), true) && world.answers;
      });
      const outsideDebugContainer = [...(answers ?? [])].filter(
        ([question]) => !question.includes('ephemeralContainers'),
      );
      return answers !== undefined && isImpossible(real, new Map(outsideDebugContainer), passes);
    })
    .map((read) => {
      const field = read.place.path.split('[*].')[1]!;
      const lists = linted.policy.compiled
        ? '`containers(object, { ephemeral: false })`'
        : '`containers` and `initContainers`';
      return findingAt(
        read,
        'lockout-debug',
        `asks ephemeral containers for \`${field}\`, which the server forbids them, so it denies \`kubectl debug\``,
        `test \`${field}\` over ${lists} alone, and keep any other test over all three lists`,
      );
    });
}
