/** A built-in object passes through its Go type before each step: quantities get one spelling, and some empty values vanish. */
import { valueAt, withValueAt, type Json, type JsonObject } from '#base';
import { apiVersionOf } from '#k8s/api';
import { Quantity, succeeds } from '#k8s/values';
import { asDecoded } from '#k8s/schema';
import { nodesOf } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import { isImpossible, reaching } from '../analysis/search.js';
import { mayBe, placeOf } from '../analysis/values.js';
import { isPresent, type OperandTest } from '../analysis/world.js';
import { pairsOf } from '../checks/comparisons.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import { COMPUTED, emptyValueOf, isEmptyScalar } from './expressions.js';
import { findingAt, findingOn, placeAt, reachedWrites, readsOf, type Wording } from './mutation-lint.js';
import { describeWritten, isIndex, isWithin, pathOfPlace, type PatchWrite } from './writes.js';

type Vanishes = (path: readonly string[], value: Json) => boolean;

export function checkGoTypes(linted: LintedPolicy, survey: RequestSurvey): LintFinding[] {
  const { served } = survey.scenario.request;
  const vanishes: Vanishes = (path, value) => {
    if (placeAt(path, survey).shape === undefined || path.includes(COMPUTED, -1)) return false;
    const steps = path.map((key) => (isIndex(key) ? 0 : key));
    const object = withValueAt({ apiVersion: apiVersionOf(served), kind: served.kind }, steps, value);
    return valueAt(asDecoded(object as JsonObject, linted), steps) === undefined;
  };
  const ofTests = [...survey.events].flatMap(([reader, events]) =>
    events.flatMap((event) => {
      const wording = event.kind === 'test' && neverEqual(event, vanishes);
      return wording ? findingAt(event, wording, reader) : [];
    }),
  );
  const ofWrites = reachedWrites(linted, survey).flatMap((write) => {
    const value = emptyValueOf(write.value);
    const wording = value !== undefined && vanishes(write.path, value) && lostWrite(write, linted, survey);
    return wording ? findingOn(write, wording) : [];
  });
  return [...ofTests, ...ofWrites];
}

const warning = (message: string, help: string): Wording => ({
  id: 'mutation-normal-form',
  severity: 'warning',
  message,
  help,
});

function neverEqual(test: OperandTest, vanishes: Vanishes): Wording | undefined {
  if (!['==', '!=', 'in'].includes(test.operator)) return undefined;
  const pairs = pairsOf(test);
  const sought = pairs.flatMap(([, other]) => (other.kind === 'constant' ? [other.value] : []));
  const place = pairs.map(([value]) => (value.kind === 'input' ? value.place : undefined)).find(Boolean);
  if (!place || place.root.text === 'params' || place.root.text === 'request') return undefined;
  // In `x.orValue('none') == 'none'` the test is for the default.
  const defaults = pairs.flatMap(([value]) => (value.kind === 'constant' && !placeOf(value) ? [value.value] : []));
  const wanted = sought.filter((value) => !defaults.includes(value));

  if (place.shape?.kind === 'string' && place.shape.format === 'quantity') {
    const canonical = (text: string): string => Quantity.parse(text).canonical();
    const text = wanted
      .filter((value) => typeof value === 'string')
      .find((each) => succeeds(() => Quantity.parse(each)) && !sought.includes(canonical(each)));
    if (text === undefined) return undefined;
    return warning(
      `the server spells \`'${text}'\` as \`'${canonical(text)}'\`, so \`${place.text}\` never has this text`,
      `write \`'${canonical(text)}'\`, or compare amounts with \`quantity(…).compareTo(…)\``,
    );
  }
  const empty = wanted.find(isEmptyScalar);
  if (empty === undefined || test.operator !== '==' || place.root.text !== 'object') return undefined;
  if (!(defaults.length > 0 || asksForPresence(test, place)) || !vanishes(pathOfPlace(place), empty)) return undefined;
  const spelt = empty === '' ? "''" : String(empty);
  return warning(
    `the server leaves \`${place.text}\` out where it is \`${spelt}\`, so this test is never true`,
    `read it as \`?${place.key}.orValue(${spelt})\`, with no \`has\``,
  );
}

/** `has(a.b) && a.b == false`. The usual `!has(a.b) || a.b == false` is right, and only says more than it needs to. */
function asksForPresence({ site, node }: OperandTest, { key }: RequestPlace): boolean {
  return nodesOf(site.program.expr).some(
    (outer) =>
      outer.kind === 'logical' &&
      outer.operator === '&&' &&
      outer.operands.includes(node) &&
      outer.operands.some((operand) => operand.kind === 'has' && operand.field === key),
  );
}

/** Setting `hostPID: false` does switch it off. It is a mistake only where the policy counts on the value being there. */
function lostWrite(write: PatchWrite, linted: LintedPolicy, survey: RequestSurvey): Wording | undefined {
  const { op, path, site, struct } = write;
  const gone = `the server leaves ${describeWritten(path)} out where it has this value`;
  if (op === 'test') {
    return warning(`${gone}, so this \`test\` always fails, which undoes the step`, 'test with `!has()` in CEL');
  }
  const below = reachedWrites(linted, survey).filter(
    (other) => other.path.length > path.length && isWithin(other.path, path),
  );
  if (below.some((other) => other.site === site || other.op === 'merge')) return undefined;
  if (below.some((other) => other.site.index > site.index)) {
    return warning(`${gone}, so it is gone again before the next step`, 'make it and fill it in one step');
  }
  const place = placeAt(path, survey);
  if (!readsOf(survey).some((read) => read.place === place)) return undefined;
  const isOnlyWhereAbsent = isImpossible(
    survey.scenario,
    reaching(place).set(isPresent(place), true),
    (world) =>
      mayBe(world.conditions(), true) &&
      world.run(site).events.some((event) => event.kind === 'struct' && event.node === struct),
  );
  return isOnlyWhereAbsent
    ? warning(`${gone}, so setting it where it is absent changes nothing`, 'leave it out: absent means the same')
    : undefined;
}
