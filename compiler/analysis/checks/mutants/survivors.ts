/** Runs a policy's fixtures against each of its mutants, and looks for a fixture that would catch those that get by. */
import { isDeepStrictEqual } from 'node:util';
import type { Span } from '#base';
import {
  appliedDefaultsOf,
  expressionAt,
  isDefaultCondition,
  partsOf,
  type CompiledPolicy,
  type PolicyManifests,
} from '#targets';
import type { PolicyFixtures } from '#analysis/fixtures';
import { isNegatedAt, nearestOrigin, sourceOf } from '../expressions.js';
import { generateRequests } from '../generate/requests.js';
import { withRefusedRights } from '../generate/rights.js';
import { firstWitness, type FixtureWitness } from '../generate/witness.js';
import { satisfies } from '../outcome.js';
import { Trial, type Probe, type TrialRun } from '../trial.js';
import { disagreementOf } from '../verdict.js';
import { mutantsOf, type Mutant } from './mutants.js';

export interface Survivor {
  readonly mutant: Mutant;
  /** What it makes of each of `partsOf(policy)`. One that it leaves alone is the part itself. */
  readonly parts: readonly PolicyManifests[];
  readonly span: Span;
  /** The stretch of CEL that was changed. */
  readonly cel?: string;
  /** The name for a fixture that catches it. */
  readonly fixtureName: string;
  /** Whether the mutant treats a request otherwise than the policy did in `run`. */
  readonly differs: (run: TrialRun, probe: Probe) => boolean;
  /** Looks among generated requests for a fixture that would catch it. */
  readonly search: () => FixtureWitness | undefined;
}

const GENERATED_REQUESTS = 1500;

/** The author has no part in the code of `vapc/rules`. Only whether the result of a call of it matters is tried. */
function changesRuleLibrary(policy: CompiledPolicy, { site, fixesAnswer }: Mutant): boolean {
  const expression = site && expressionAt(policy, site);
  const origin = expression && nearestOrigin(expression, site);
  if (!site || !origin?.library) return false;
  return !(
    fixesAnswer &&
    origin.library === 'call' &&
    !origin.isPart &&
    origin.start === site.start &&
    origin.end === site.end
  );
}

/** The defaults are the project's, so no single policy's fixtures have to notice a change in them. */
function changesDefaults(policy: CompiledPolicy, { site, manifest }: Mutant): boolean {
  const { definition } = policy;
  if (site) return isDefaultCondition(definition, expressionAt(policy, site)?.name ?? '');
  return (['namespaceSelector', 'objectSelector'] as const).some((key) => {
    const added = appliedDefaultsOf(definition)[key].length;
    const [before, after] = [policy.manifest, manifest].map(({ spec }) =>
      spec.matchConstraints[key]?.matchExpressions?.slice(-added),
    );
    return added > 0 && !isDeepStrictEqual(before, after);
  });
}

/** Every fixture is taken to hold on the policy itself. */
export function survivorsOf(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
): { mutants: number; survivors: Survivor[] } {
  const results = partsOf(policy).map((part) => survivorsOfPart(part, fixtures));
  return {
    mutants: results.reduce((sum, { mutants }) => sum + mutants, 0),
    survivors: results.flatMap(({ survivors }) => survivors),
  };
}

/** The matching and `when` are written once, and all parts have a copy. So a mistake there would be in all of them. */
function changesEveryPart({ site }: Mutant): boolean {
  return site === undefined || site.role === 'condition';
}

function partsWith(mutant: Mutant, policy: CompiledPolicy): PolicyManifests[] {
  const { matchConstraints, matchConditions } = mutant.manifest.spec;
  return partsOf(policy).map((part) => {
    if (part === policy) return mutant;
    if (!changesEveryPart(mutant)) return part;
    return {
      manifest: { ...part.manifest, spec: { ...part.manifest.spec, matchConstraints, matchConditions } },
      bindings: part.bindings.map((binding, at) => ({
        ...binding,
        spec: { ...binding.spec, matchResources: mutant.bindings[at]!.spec.matchResources },
      })),
    };
  });
}

function survivorsOfPart(
  policy: CompiledPolicy,
  { fixtures, cluster }: PolicyFixtures,
): { mutants: number; survivors: Survivor[] } {
  const isFirstPart = partsOf(policy)[0] === policy;
  const original = new Trial(policy);
  const mutants = mutantsOf(policy.manifest, policy.bindings).filter(
    (mutant) =>
      (isFirstPart || !changesEveryPart(mutant)) &&
      !changesRuleLibrary(policy, mutant) &&
      !changesDefaults(policy, mutant),
  );
  let generated: { probe: Probe; run: TrialRun }[] | undefined;

  const survivors = mutants.flatMap((mutant, index): Survivor[] => {
    const parts = partsWith(mutant, policy);
    const trial = new Trial(policy, parts);
    if (fixtures.some((fixture) => disagreementOf(fixture.expected, trial.run(fixture), policy))) return [];

    const { site } = mutant;
    const expression = site && expressionAt(policy, site);
    const description =
      site && expression && isNegatedAt(expression, site)
        ? (mutant.whenNegated ?? mutant.description)
        : mutant.description;
    const cel = site && expression?.cel.slice(site.start, site.end).replace(/\s*\n\s*/g, ' ');
    const fixtureName = `mutant ${index + 1}${expression ? ` of ${expression.name}` : ''}, where ${description.replaceAll('`', '')}`;
    const differs = (run: TrialRun, probe: Probe): boolean => !satisfies(run.outcome, trial.run(probe).outcome);
    const search = (): FixtureWitness | undefined => {
      generated ??= [
        ...withRefusedRights(fixtures, original),
        ...generateRequests(policy, fixtures, cluster, GENERATED_REQUESTS),
      ].map((probe) => ({
        probe,
        run: original.run(probe),
      }));
      return firstWitness(fixtureName, generated, original, differs);
    };
    return [
      {
        mutant: { ...mutant, description },
        parts,
        span: site && expression ? sourceOf(expression, site) : policy.source,
        cel,
        fixtureName,
        differs,
        search,
      },
    ];
  });
  return { mutants: mutants.length, survivors };
}
