/** The requests on which a mutation is tried together with other policies. */
import {
  changesBetween,
  documentOf,
  isJsonObject,
  stringifyJson,
  valueAt,
  withValueAt,
  type Document,
  type Json,
  type JsonChange,
  type JsonObject,
} from '#base';
import { objectToValidate, type CompiledPolicy } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { generateRequests } from '../generate/requests.js';
import { clusterOf, type Probe } from '../trial.js';
import type { Gathering, PolicyWithFixtures } from './gathering.js';
import { evaluationsOf } from '../outcome.js';

/** A request to try. `fixture` is the one that it is, or that it was borrowed from. */
export interface SourcedProbe {
  readonly probe: Probe;
  readonly fixture?: Fixture;
}

/** The CEL of so many neighbours steers the generator, and so many borrowed requests are its seeds. */
const MOST_GUIDES = 12;
const MOST_GENERATED = 60;
/** For each request that is wanted, so many are looked at. The mutation leaves most as they are. */
const LOOKS_PER_REQUEST = 4;

/**
 * The mutation's own fixtures, and then at most `count` requests that it changes: the fixtures of `others`, mixtures of
 * theirs and its own, and generated ones.
 */
export function* probesWith(
  gathering: Gathering,
  others: readonly PolicyWithFixtures[],
  count: number,
): Generator<SourcedProbe> {
  const { own, alone } = gathering;
  const changesTo = (probe: Probe): JsonChange[] => {
    const { before, after } = alone.mutate(probe);
    return changesBetween(before, after);
  };
  const isMatched = (probe: Probe): boolean =>
    alone
      .mutate(probe)
      .passes.flat()
      .some((trace) => evaluationsOf(trace).length > 0);
  yield* own.fixtures.filter(isMatched).map((fixture) => ({ probe: fixture, fixture }));
  if (count === 0) return;

  const changed = own.fixtures.filter((fixture) => changesTo(fixture).length > 0);
  const ranked = byConcern(others, changed.flatMap(changesTo));
  const seeds: Probe[] = [...changed];
  let [left, looks] = [count, count * LOOKS_PER_REQUEST];
  for (const sourced of borrowed(own, ranked, changed[0], Math.max(1, Math.floor(count / LOOKS_PER_REQUEST)))) {
    if (left <= count / 3 || looks-- === 0) break;
    if (changesTo(sourced.probe).length === 0) continue;
    left--;
    if (seeds.length < changed.length + MOST_GUIDES) seeds.push(sourced.probe);
    yield sourced;
  }
  const beside = ranked.slice(0, MOST_GUIDES).map(({ policy }) => policy.manifest);
  for (const probe of generateRequests(own.policy, seeds, own.cluster, Math.min(left, MOST_GENERATED), beside)) {
    const { request, cluster, ownCluster } = probe;
    // An edit can take a default away, and validation never meets an object without its defaults.
    const object = request.object && objectToValidate(request.object, request, gathering.clusterFor(probe));
    const settled = { request: { ...request, object }, cluster, ownCluster };
    if (changesTo(settled).length > 0) yield { probe: settled };
  }
}

const celWords = new WeakMap<CompiledPolicy, Set<string>>();

const wordsIn = (text: string): string[] => text.replaceAll('~1', '/').match(/\w+/g) ?? [];

/** First the policies whose CEL has most of the words of these changes. Where not all can be tried, those matter most. */
function byConcern(others: readonly PolicyWithFixtures[], changes: readonly JsonChange[]): PolicyWithFixtures[] {
  const written = [
    ...new Set(
      changes.flatMap((change) => wordsIn(stringifyJson([[...change.path], 'value' in change && change.value]))),
    ),
  ];
  const concernOf = ({ policy }: PolicyWithFixtures): number => {
    const words = celWords.get(policy) ?? new Set(policy.expressions.flatMap(({ cel }) => wordsIn(cel)));
    celWords.set(policy, words);
    return written.filter((word) => words.has(word)).length;
  };
  return others
    .map((other) => ({ other, concern: concernOf(other) }))
    .sort((a, b) => b.concern - a.concern)
    .map(({ other }) => other);
}

/** Takes the policies in groups of `breadth`, and in a group one fixture of each in turn, so that all get their share. */
function* borrowed(
  own: PolicyWithFixtures,
  others: readonly PolicyWithFixtures[],
  model: Probe | undefined,
  breadth: number,
): Generator<SourcedProbe> {
  const seen = new Set(own.cluster);
  const unseen = new Map<readonly Document[], Document[]>();
  const isUsable = ({ expected, request }: Fixture): boolean =>
    Boolean(request.object) && ['allow', 'changed', 'unchanged'].includes(expected.verdict);
  for (let start = 0; start < others.length; start += breadth) {
    const group = others.slice(start, start + breadth);
    const turns = group.flatMap((other) =>
      other.fixtures.filter(isUsable).map((fixture, turn) => ({ other, fixture, turn })),
    );
    for (const { other, fixture, turn } of turns.sort((a, b) => a.turn - b.turn)) {
      const brought = unseen.get(fixture.cluster) ?? fixture.cluster.filter((document) => !seen.has(document));
      unseen.set(fixture.cluster, brought);
      const ownCluster = fixture.ownCluster.length > 0 ? [...brought, ...fixture.ownCluster] : brought;
      const probe = { request: fixture.request, cluster: own.cluster, ownCluster };
      yield { probe, fixture };
      const isOneResource = model?.request.resource.resource === probe.request.resource.resource;
      if (!model || !isOneResource || !(hasSelector(own) || hasSelector(other))) continue;
      yield { probe: withLabelsOf(probe, model, own) };
      if (turn === 0) yield { probe: withLabelsOf(model, probe, own) };
    }
  }
}

function hasSelector({ policy: { manifest, bindings } }: PolicyWithFixtures): boolean {
  return [manifest.spec.matchConstraints, ...bindings.map(({ spec }) => spec.matchResources)].some(
    (match) => Object.keys({ ...match?.namespaceSelector, ...match?.objectSelector }).length > 0,
  );
}

/** Two policies that select by different labels meet on an object, or in a Namespace, that has the labels of both. */
function withLabelsOf(probe: Probe, other: Probe, { policy }: PolicyWithFixtures): Probe {
  const labelsOf = (object: Json | undefined): JsonObject => {
    const labels = valueAt(object, ['metadata', 'labels']);
    return isJsonObject(labels) ? labels : {};
  };
  const merged = (object: Json | undefined, from: Json | undefined): JsonObject =>
    withValueAt(object, ['metadata', 'labels'], { ...labelsOf(from), ...labelsOf(object) }) as JsonObject;
  const [home, otherHome] = [probe, other].map((each) =>
    each.request.namespace ? clusterOf(each, policy).namespace(each.request.namespace) : undefined,
  );
  const { object, oldObject } = probe.request;
  const [newObject, newOld] = [object, oldObject].map((each) => each && merged(each, other.request.object));
  const request = { ...probe.request, object: newObject, oldObject: newOld };
  const isAlike = !home || Object.keys(labelsOf(otherHome)).every((key) => Object.hasOwn(labelsOf(home), key));
  if (isAlike) return { request, cluster: probe.cluster, ownCluster: probe.ownCluster };
  const namespace = documentOf({ apiVersion: 'v1', kind: 'Namespace', ...merged(home, otherHome) }, policy.source);
  return { request, cluster: probe.cluster, ownCluster: [...probe.ownCluster, namespace] };
}
