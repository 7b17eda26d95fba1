/** The requests on which a mutation is tried together with other policies. */
import { documentOf, isJsonObject, valueAt, withValueAt, type Document, type Json, type JsonObject } from '#base';
import { objectToValidate } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { followUpsOf, generateRequests } from '../generate/requests.js';
import { clusterOf, Trial, type Probe } from '../trial.js';
import type { Gathering, PolicyWithFixtures } from './gathering.js';

/** `fixture` is the one that it is, or that it was borrowed from. */
export type SourcedProbe = Probe & { readonly fixture?: Fixture };

/** The CEL of so many neighbours steers the generator, and so many borrowed requests are its seeds. */
const MOST_GUIDES = 12;

/**
 * The mutation's own fixtures, and then at most `count` requests that it changes: the fixtures of `others`, mixtures of
 * theirs and its own, and generated ones.
 */
export function* probesWith(
  gathering: Gathering,
  others: readonly PolicyWithFixtures[],
  count: number,
): Generator<SourcedProbe> {
  const { own, rollout } = gathering;
  const trial = new Trial(own.policy, rollout.manifestsOf(own.policy));
  const runOf = (probe: Probe): ReturnType<Trial['run']> => trial.runIn(gathering.clusterFor(probe), probe.request);
  const isChanged = (probe: Probe): boolean => runOf(probe).outcome.verdict === 'changed';
  const runs = own.fixtures.map((fixture) => ({ fixture, run: runOf(fixture) }));
  const matched = runs.filter(({ run }) => run.outcome.verdict !== 'not-matched');
  yield* matched.map(({ fixture }) => ({ ...fixture, fixture }));
  if (count === 0) return;

  const changed = matched.filter(({ run }) => run.outcome.change);
  const seeds: Probe[] = changed.map(({ fixture }) => fixture);
  const guides = new Set<PolicyWithFixtures>();
  let left = count;
  for (const { other, probe } of borrowed(own, others, seeds[0])) {
    if (left <= count / 3) break;
    if (!isChanged(probe)) continue;
    left--;
    if (seeds.length < changed.length + MOST_GUIDES) seeds.push(probe);
    guides.add(other);
    yield probe;
  }
  const beside = [...new Set([...guides, ...others])].slice(0, MOST_GUIDES).map(({ policy }) => policy.manifest);
  const followUps = changed.flatMap(({ fixture, run }) => followUpsOf(fixture, run, own.policy));
  for (const probe of [
    ...followUps,
    ...generateRequests(own.policy, seeds, own.cluster, Math.min(left, 120), beside),
  ]) {
    const { request, cluster, ownCluster } = probe;
    // An edit can take a default away, and validation never meets an object without its defaults.
    const object = request.object && objectToValidate(request.object, request, gathering.clusterFor(probe));
    const settled = { request: { ...request, object }, cluster, ownCluster };
    if (isChanged(settled)) yield settled;
  }
}

/** Takes one fixture of each policy in turn, so that all get their share. */
function* borrowed(
  own: PolicyWithFixtures,
  others: readonly PolicyWithFixtures[],
  model: Probe | undefined,
): Generator<{ other: PolicyWithFixtures; probe: SourcedProbe }> {
  const seen = new Set(own.cluster);
  const unseen = new Map<readonly Document[], Document[]>();
  const usable = others.map(({ fixtures }) =>
    fixtures.filter(
      ({ expected, request }) => request.object && ['allow', 'changed', 'unchanged'].includes(expected.verdict),
    ),
  );
  for (let turn = 0; usable.some((fixtures) => turn < fixtures.length); turn++) {
    for (const [at, other] of others.entries()) {
      const fixture = usable[at]![turn];
      if (!fixture) continue;
      const brought = unseen.get(fixture.cluster) ?? fixture.cluster.filter((document) => !seen.has(document));
      unseen.set(fixture.cluster, brought);
      const ownCluster = fixture.ownCluster.length > 0 ? [...brought, ...fixture.ownCluster] : brought;
      const probe = { request: fixture.request, cluster: own.cluster, ownCluster };
      yield { other, probe: { ...probe, fixture } };
      if (!model || (!hasSelector(own) && !hasSelector(other))) continue;
      if (model.request.resource.resource !== probe.request.resource.resource) continue;
      yield { other, probe: withLabelsOf(probe, model, own) };
      if (turn === 0) yield { other, probe: withLabelsOf(model, probe, own) };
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
    each.request.namespace ? (clusterOf(each, policy).namespace(each.request.namespace) as JsonObject) : undefined,
  );
  const { object, oldObject } = probe.request;
  const [newObject, newOld] = [object, oldObject].map((each) => each && merged(each, other.request.object));
  const request = { ...probe.request, object: newObject, oldObject: newOld };
  const isAlike = !home || Object.keys(labelsOf(otherHome)).every((key) => Object.hasOwn(labelsOf(home), key));
  if (isAlike) return { request, cluster: probe.cluster, ownCluster: probe.ownCluster };
  const namespace = documentOf({ apiVersion: 'v1', kind: 'Namespace', ...merged(home, otherHome) }, policy.source);
  return { request, cluster: probe.cluster, ownCluster: [...probe.ownCluster, namespace] };
}
