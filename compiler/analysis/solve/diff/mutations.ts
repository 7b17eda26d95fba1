/** The solver does not model steps. So two versions of a mutation are tried on generated requests, which can only show a difference. */
import { isDeepStrictEqual } from 'node:util';
import {
  changesBetween,
  describeChanges,
  documentOf,
  ownValue,
  parseJson,
  sameJson,
  stringifyJson,
  type Document,
  type JsonObject,
} from '#base';
import { DEFAULT_KUBERNETES, type AnyBindingManifest } from '#k8s/api';
import { Catalogue } from '#k8s/schema';
import { mutating, type CompiledPolicy, type PolicyManifests } from '#targets';
import type { PolicySet } from '#analysis/project';
import { changeOf } from '#analysis/fixtures';
import {
  generateRequests,
  MOST_TRIES_FOR_A_WITNESS,
  Trial,
  witnessOf,
  type MutationRun,
  type Probe,
} from '#analysis/checks';
import type { SolveOptions } from '../model/setting.js';
import type { Difference, DiffExample } from './compare.js';
import { selectedVariantsOf, standInFor } from './stand-in.js';

interface MutationVersion extends PolicyManifests {
  readonly compiled?: CompiledPolicy;
  /** Its param objects. */
  readonly params: readonly Document[];
}

type ExampleKind = 'newlyAllowed' | 'newlyDenied' | 'mutatedOtherwise';

const REQUESTS = { samples: 24, edited: 400 };

export function diffMutations(before: PolicySet, after: PolicySet, options: SolveOptions): Difference[] {
  const names = [before, after].flatMap(({ mutating: { policies, bindings } }) => [
    ...policies.map(({ manifest }) => manifest.metadata.name),
    ...bindings.map(({ manifest }) => manifest.spec.policyName),
  ]);
  return [...new Set(names)]
    .sort()
    .map((policy) => ({ policy, kind: mutating.policyKind, ...diffMutation(policy, [before, after], options) }));
}

function diffMutation(name: string, sets: readonly PolicySet[], options: SolveOptions): Omit<Difference, 'policy'> {
  const bindings = sets.map((set) =>
    set.mutating.bindings.map(({ manifest }) => manifest).filter(({ spec }) => spec.policyName === name),
  );
  const [old, next] = sets.map((set, side): MutationVersion | undefined => {
    const loaded = set.mutating.policies.find(({ manifest }) => manifest.metadata.name === name);
    const params = set.objects.filter(({ value }) => ownValue(value, 'kind') === loaded?.manifest.spec.paramKind?.kind);
    return loaded && { manifest: loaded.manifest, compiled: loaded.compiled, bindings: bindings[side]!, params };
  });
  const [oldEssence, newEssence] = [old, next].map((version, side) => [
    version?.manifest.spec,
    bindings[side]!.map(({ spec }) => spec),
    version?.params.map(({ value }) => value),
  ]);
  if (isDeepStrictEqual(oldEssence, newEssence)) return { relation: 'equivalent', bound: 'as it has not changed' };
  const known = next ?? old;
  if (!known) return { relation: 'unknown', reason: 'its bindings changed, but neither side holds the policy itself' };

  const assumedBinding = bindings.flat().length > 0 ? undefined : plainBinding(known);
  // A policy that is not there does what one with no binding does.
  const versions = [old, next].map((version) =>
    version ? { ...version, ...(assumedBinding && { bindings: [assumedBinding] }) } : { ...known, bindings: [] },
  );
  const change = old === undefined ? 'added' : next === undefined ? 'removed' : undefined;
  return { ...tryVersions(versions, options), change, assumedBinding };
}

function plainBinding({
  manifest: {
    apiVersion,
    metadata: { name },
    spec,
  },
}: PolicyManifests): AnyBindingManifest {
  const paramRef = spec.paramKind && { selector: {}, parameterNotFoundAction: 'Deny' as const };
  return {
    apiVersion,
    kind: mutating.bindingKind,
    metadata: { name },
    spec: { policyName: name, ...(paramRef && { paramRef }) },
  };
}

function tryVersions(
  versions: readonly MutationVersion[],
  { kubernetes = DEFAULT_KUBERNETES, cluster = [] }: SolveOptions,
): Omit<Difference, 'policy'> {
  const catalogue = new Catalogue(cluster);
  const sides = versions.map(({ manifest, bindings, compiled, params }) => {
    const policy = compiled
      ? { ...compiled, bindings, kubernetes }
      : standInFor({ manifest, bindings }, catalogue, kubernetes);
    const objects = [...cluster.map((object) => documentOf(object, policy.source)), ...params];
    const trial = new Trial(policy);
    return { policy, objects, trial, run: (probe: Probe) => trial.run({ ...probe, cluster: objects }) as MutationRun };
  });
  const compare = (probe: Probe): ReturnType<typeof differenceOf> =>
    differenceOf(sides[0]!.run(probe), sides[1]!.run(probe));

  const examples: Partial<Record<ExampleKind, DiffExample>> = {};
  const tries = { newlyAllowed: 0, newlyDenied: 0, mutatedOtherwise: 0 };
  let matched = 0;
  for (const { policy, objects, trial, run } of sides) {
    const samples = [...generateRequests(policy, [], objects, REQUESTS.samples)];
    const seeds = samples.flatMap((sample) => selectedVariantsOf(sample, policy));
    const beside = sides.map((side) => side.policy.manifest);
    for (const probe of seeds.length === 0
      ? []
      : [...seeds, ...generateRequests(policy, seeds, objects, REQUESTS.edited, beside)]) {
      if (run(probe).outcome.verdict !== 'not-matched') matched++;
      const { kind } = compare(probe) ?? {};
      if (!kind || examples[kind] || tries[kind]++ >= MOST_TRIES_FOR_A_WITNESS) continue;
      const smallest = witnessOf('', probe, trial, (_, candidate) => compare(candidate)?.kind === kind)?.probe;
      if (smallest) examples[kind] = exampleOf(smallest, sides[1]!.run(smallest), compare(smallest)!.text);
    }
  }
  if (Object.keys(examples).length > 0) return { relation: 'different', ...examples };
  const tried =
    matched === 0
      ? 'vapc could generate no request that it matches'
      : `${matched} generated requests show no difference`;
  return { relation: 'unknown', reason: `${tried}, and the solver cannot prove anything of a mutation` };
}

function differenceOf(old: MutationRun, next: MutationRun): { kind: ExampleKind; text: string } | undefined {
  const [oldDenial, newDenial] = [old, next].map(({ response }) => response.status?.message);
  if (oldDenial !== undefined) return newDenial === undefined ? { kind: 'newlyAllowed', text: oldDenial } : undefined;
  if (newDenial !== undefined) return { kind: 'newlyDenied', text: newDenial };
  const change = old.outcome.change ?? next.outcome.change;
  if (!change) return undefined;
  const [from, to] = [old, next].map(
    ({ outcome, request, cluster }) =>
      (outcome.change ?? changeOf(change.before, change.before, request, cluster)).result,
  );
  if (sameJson(from, to)) return undefined;
  return { kind: 'mutatedOtherwise', text: describeChanges(changesBetween(from!, to!)).join('\n') };
}

function exampleOf({ request, ownCluster }: Probe, { response }: MutationRun, explanation: string): DiffExample {
  const review = parseJson(
    stringifyJson({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request, response }),
  ) as JsonObject;
  return { review, request, cluster: ownCluster.map(({ value }) => value as JsonObject), explanation };
}
