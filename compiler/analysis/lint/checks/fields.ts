/** Reads that can fail: of a field that the schema lacks or leaves optional, and of an object that is null. */
import { isDeepStrictEqual } from 'node:util';
import { nearestName, valueAt } from '#base';
import { isFieldName, type Expr } from '#cel';
import { guardAdvice } from '../advice/guards.js';
import { unescapedKey } from './dead-matches.js';
import type { AbstractInterpreter } from '../analysis/interpreter.js';
import type { RequestPlace } from '../analysis/place.js';
import { discriminatorOf, isForbidden, typeNameOf } from '../analysis/practice.js';
import { findRequest, reaching } from '../analysis/search.js';
import { faultsOf, mayBe, mustBe, type ReadFault } from '../analysis/values.js';
import { isNull, isPresent } from '../analysis/world.js';
import type { LintFinding } from '../finding.js';
import { describeRequest, type RequestKind } from '../request-kinds.js';
import { ruleOf, type ExpressionSite } from '../site.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { lackOf } from './release-fields.js';

type Wording = Pick<LintFinding, 'id' | 'severity' | 'message' | 'help' | 'cause'>;

export function checkFields(linted: LintedPolicy): LintFinding[] {
  const findings: LintFinding[] = [];
  // Only the first fault of `a.b.c` is reported, and for only one kind of request.
  const reported = new Set<string>();
  const report = (site: ExpressionSite, at: Pick<ReadFault, 'site' | 'node'>, wording: Wording): void => {
    if (isReported(site, at)) return;
    reported.add(keyOf(site, at));
    findings.push({ ...wording, span: at.site.span(at.node), rule: ruleOf(site) });
  };
  const keyOf = (site: ExpressionSite, at: Pick<ReadFault, 'site' | 'node'>): string =>
    `${site.label} ${at.site.label} ${at.node.start}`;
  const isReported = (site: ExpressionSite, at: Pick<ReadFault, 'site' | 'node'>): boolean =>
    reported.has(keyOf(site, at));

  // A read that its own expression guards is not examined again for each kind that has the same field.
  const guarded = new Set<string>();
  for (const survey of linted.surveys) {
    for (const [site, events] of survey.events) {
      const tried = new Set<string>();
      for (const risk of events) {
        if (risk.kind !== 'fault' || tried.has(risk.term)) continue;
        tried.add(risk.term);
        const { cause, place, node } = risk;
        const read = `${keyOf(site, risk)} ${node.end} ${cause} ${place.root.text} ${place.key} ${place.presence}`;
        if (guarded.has(read) || isReported(site, risk) || isExcused(place, linted)) continue;
        const fault = confirm(risk, site, survey, () => guarded.add(read));
        if (fault) report(site, fault, describeFault(fault, site, survey.scenario.request, linted));
      }
    }
  }
  for (const { site, touch } of fieldsOfNoKind(linted)) {
    const wording = describeUnknown(touch.place, false);
    const span = touch.site.span(touch.node);
    const isKnown = findings.some(
      (one) => one.id === wording.id && one.rule === ruleOf(site) && isDeepStrictEqual(one.span, span),
    );
    // In `a.b.wrong`, a finding that `a.b` can be absent must not hide the wrong name.
    if (!isReported(site, touch)) report(site, touch, wording);
    else if (!isKnown) findings.push({ ...wording, severity: 'warning', span, rule: ruleOf(site) });
  }
  return findings;
}

/** Params are the policy's own, so a field of theirs counts as missing only if a given param object lacks it. */
function isExcused(place: RequestPlace, linted: LintedPolicy): boolean {
  if (place.presence === 'unlisted' || place.parent === undefined) return false;
  if (place.root.text !== 'params') return discriminatorOf(place) !== undefined || isForbidden(place);
  const keys = [place, ...place.ancestors()]
    .reverse()
    .slice(1)
    .map(({ key }) => key);
  if (!keys.every((key) => key !== undefined) || place.presence === 'always') return true;
  return linted.params.objects.every((object) => (valueAt(object, keys) ?? null) !== null);
}

/** Finds a request that gets as far as the site and makes it fail in this way. */
function confirm(
  risk: ReadFault,
  site: ExpressionSite,
  { scenario, events }: RequestSurvey,
  onGuarded: () => void,
): ReadFault | undefined {
  const { place, cause } = risk;
  const given = reaching(place)
    .set(isPresent(place), cause === 'null')
    .set(isNull(place), true);
  const failure = (world: AbstractInterpreter): ReadFault | undefined =>
    faultsOf(world.run(site).outcome).find(({ term }) => term === risk.term);
  if (findRequest(scenario, given, failure) === undefined) {
    onGuarded();
    return undefined;
  }

  const validations = scenario.sites.filter(({ list }) => list === 'validations');
  const own = validations.find(({ index }) => site.list === 'messages' && index === site.index);
  // The first validation that fails gives the answer, so one that asks for a field guards those after it.
  const earlier = validations.filter(
    (other) =>
      other.index < (ruleOf(site) ?? 0) &&
      events.get(other)?.some((event) => 'place' in event && event.place === place),
  );
  const isReached = (world: AbstractInterpreter): boolean =>
    site.list === 'matchConditions'
      ? faultsOf(world.conditions()).length > 0
      : mayBe(world.conditions(), true) &&
        (own === undefined || mayBe(world.run(own).outcome, false)) &&
        earlier.every((other) => !mustBe(world.run(other).outcome, false));
  return findRequest(scenario, given, (world) => {
    const fault = failure(world);
    return fault && isReached(world) && fault;
  });
}

/** Fields that are tested for, but that none of the matched kinds has. */
function fieldsOfNoKind({
  surveys,
}: LintedPolicy): { site: ExpressionSite; touch: Pick<ReadFault, 'place' | 'node' | 'site'> }[] {
  const unlisted = new Map<Expr, ReturnType<typeof fieldsOfNoKind>[number]>();
  const listed = new Set<Expr>();
  for (const [site, events] of surveys.flatMap((survey) => [...survey.events])) {
    for (const touch of events) {
      if (touch.kind !== 'touch') continue;
      if (touch.place.presence === 'unlisted') unlisted.set(touch.node, unlisted.get(touch.node) ?? { site, touch });
      else listed.add(touch.node);
    }
  }
  return [...unlisted].flatMap(([node, found]) => (listed.has(node) ? [] : found));
}

function describeUnknown(place: RequestPlace, fails: boolean): Wording {
  const { parent, key = '', root } = place;
  const shape = parent?.shape;
  const near = shape?.kind === 'object' ? nearestName(unescapedKey(key), shape.fields.keys()) : undefined;
  const kind = typeNameOf(root.shape);
  const help =
    shape?.kind === 'list'
      ? `\`${parent?.text}\` is a list: test its items with \`all\` or \`exists\``
      : fails && root.text.endsWith('bject')
        ? 'correct the path; if the matched kinds differ, test `kind` and read the right path for each, so that none goes unchecked'
        : 'correct the path: as it stands, the test checks nothing';
  return {
    id: 'unknown-field',
    severity: fails || near ? 'error' : 'warning',
    message: `\`${parent?.text}\` has no field \`${key}\`${kind && ` in ${kind}`}, so ${fails ? 'reading it is an error' : 'it is never there'}`,
    help: near ? `did you mean \`${isFieldName(near) ? near : `['${near}']`}\`?` : help,
  };
}

function describeFault(fault: ReadFault, site: ExpressionSite, request: RequestKind, linted: LintedPolicy): Wording {
  const { place, cause } = fault;
  if (place.presence === 'unlisted') return describeUnknown(place, true);
  const effect =
    site.list === 'messages'
      ? 'the user gets the fallback message'
      : `${site.label} fails with an error${linted.failsClosed ? '' : ' and is ignored'}`;
  const isTypeScript = linted.policy.compiled !== undefined;
  if (place.parent === undefined) {
    const [when, help] = describeNullRoot(place.text, fault.site, request);
    const severity = site.list === 'messages' ? 'warning' : 'error';
    const message = `\`${place.text}\` is null ${when}, so ${effect}`;
    return { id: 'null-object', severity, message, help, cause: `${place.text} ${when}` };
  }
  const lack = lackOf(place, linted.kubernetes);
  const message = `\`${place.text}\` can be ${cause} on ${describeRequest(request)}, and then ${effect}${lack ? `; ${lack}` : ''}`;
  const help = isTypeScript
    ? 'test that it is there, and make the rule fail if it is not; do not use `!` or a cast'
    : guardAdvice(fault);
  return { id: 'unguarded-field', severity: 'warning', message, help, cause: place.text };
}

function describeNullRoot(root: string, site: ExpressionSite, request: RequestKind): [when: string, help: string] {
  if (root === 'params') return ['with a binding that has no `paramRef`', 'give each binding a `paramRef`'];
  if (root === 'object') {
    return [`on ${request.operation}`, 'read the stored object there: `(object != null ? object : oldObject)`'];
  }
  if (root === 'oldObject') {
    const help =
      'put `oldObject == null ||` before only the test that needs the old object, so that the others still apply';
    return [`on ${request.operation}`, help];
  }
  return site.list === 'matchConditions'
    ? ['in a match condition', 'use a `namespaceSelector`, or move the test into a validation']
    : [
        `on ${describeRequest(request)}`,
        'write `namespaceObject != null ? … : …`, with what a cluster-scoped object must meet last',
      ];
}
