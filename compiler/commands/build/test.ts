/** Tests a project: each policy by itself, and then each against the others. */
import { InputError, keyOf, suggestName, type Diagnostic, type TestCase } from '#base';
import type { SolverLimits } from '#authoring';
import type { CompiledPolicy } from '#targets';
import { nameIncludes, type Fixture, type PolicyFixtures } from '#analysis/fixtures';
import type { JointResult, Overlap, OverlapCheck } from '#analysis/checks';
import { sumOfTallies, type SecondOpinion, type SecondOpinionTally } from '#analysis/second-opinion';
import { checkRollout } from '#tools/emit';
import { variantsOf } from './environments.js';
import { dataText, policiesKey } from './keys.js';
import { Neighbourhoods } from './neighbours.js';
import type { Project } from './project.js';
import type { InvariantCase, PolicyResults } from './policy-results.js';
import type { SolverSettings } from './solver.js';
import { JointResults } from './together.js';
import { overlapWarnings } from './overlaps.js';

export interface Selection {
  /** Parts of the names of the policies to test; all unless given. */
  readonly policies?: readonly string[];
  /** Part of the names of the fixtures to run; all unless given. */
  readonly name?: string;
}

export interface TestOptions extends Selection, SolverLimits {
  readonly solver?: boolean;
}

export interface TestResult {
  readonly policies: readonly CompiledPolicy[];
  /** The fixtures, and then the invariants. */
  readonly cases: readonly TestCase[];
  readonly invariants: readonly InvariantCase[];
  readonly diagnostics: readonly Diagnostic[];
  readonly generated: number;
  /** Absent where the config turns it off. */
  readonly secondOpinion?: SecondOpinionTally;
}

type ResultsWithOpinion = PolicyResults & { readonly secondOpinion?: SecondOpinion };

/** The flags' limits, or else the config's. Undefined where the solver is switched off. */
export function solverLimitsOf({ config, cache }: Project, options: TestOptions): SolverSettings | undefined {
  const { solver = true, bound = config.solver.bound, timeout = config.solver.timeout } = options;
  return solver ? { bound, timeout, cache } : undefined;
}

export async function testProject(project: Project, options: TestOptions): Promise<TestResult> {
  const { cache, namedRelease } = project;
  const { secondOpinion } = project.config;
  const solver = solverLimitsOf(project, options);
  const fixturesOnly = options.name !== undefined;
  const allVariants = variantsOf(project);
  const neighbourhoods = new Neighbourhoods(project.policies);
  const jointResults = new JointResults(project);
  const policyNames = project.policies.map(({ definition }) => definition.name);
  const tasks = selectPolicies(project.policies, options.policies ?? []).map((policy) => {
    const { name } = policy.definition;
    const variants = allVariants.get(name) ?? [];
    const inputs = fixturesOnly ? undefined : jointResults.inputsOf(policy);
    const resultsEntry = [
      `results ${name} ${solver !== undefined}`,
      keyOf(inputs, dataText({ variants, secondOpinion, solver, namedRelease })),
    ] as const;
    const overlapEntry = [`overlap ${name}`, keyOf(inputs, policiesKey(neighbourhoods.of(policy)))] as const;
    const known = {
      results: cache.get<ResultsWithOpinion>(...resultsEntry),
      overlaps: cache.get<Overlap[]>(...overlapEntry),
    };
    return { policy, variants, resultsEntry, overlapEntry, known };
  });
  const unknown = tasks.filter(({ known }) => !known.results || !known.overlaps).map(({ policy }) => policy);
  const read = namedFixtures(project, unknown, options.name);

  // The evaluator is loaded only for what is not remembered.
  let overlap: OverlapCheck | undefined;
  const done: { policy: CompiledPolicy; results: ResultsWithOpinion; overlaps: Overlap[]; joint: JointResult }[] = [];
  for (const { policy, variants, resultsEntry, overlapEntry, known } of tasks) {
    if (fixturesOnly && !read.has(policy)) continue;
    const fixtures = read.get(policy) ?? { fixtures: [], cluster: [] };
    let { results, overlaps } = known;
    if (!results) {
      const { resultsOf } = await import('./policy-results.js');
      const fresh = await resultsOf(policy, fixtures, { solver, fixturesOnly, variants, namedRelease, policyNames });
      const opinion = secondOpinion
        ? await (await import('#analysis/second-opinion')).secondOpinionOn(policy, fixtures)
        : undefined;
      results = { ...fresh, secondOpinion: opinion };
      // On a less busy machine the solver may finish in time.
      if (!fresh.invariants.some(({ isCutShort }) => isCutShort)) cache.set(...resultsEntry, results);
    }
    if (!overlaps) {
      overlap ??= new (await import('#analysis/checks')).OverlapCheck(project.policies);
      overlaps = overlap.check(fixtures.fixtures);
      // A fixture that fails may be of a kind that its policy does not match, and so meet others than the neighbours.
      if (results.cases.every(({ status }) => status === 'passed')) cache.set(...overlapEntry, overlaps);
    }
    const joint = await jointResults.of(policy, results.statesChains, fixturesOnly ? fixtures : undefined);
    done.push({ policy, results, overlaps, joint });
  }
  const allResults = done.map(({ results }) => results);
  const invariants = allResults.flatMap((results) => results.invariants);
  return {
    policies: done.map(({ policy }) => policy),
    cases: [
      ...done.flatMap(({ results, joint }) => results.cases.map((each, at) => withFailures(each, joint.failures[at]))),
      ...invariants,
    ],
    invariants,
    diagnostics: [
      ...checkRollout(project.policies, project.config),
      ...allResults.flatMap(({ diagnostics }) => diagnostics),
      ...allResults.flatMap((results) => results.secondOpinion?.diagnostics ?? []),
      ...overlapWarnings(done.flatMap(({ overlaps }) => overlaps)),
      ...withoutRepeats(done.flatMap(({ joint }) => joint.diagnostics)),
    ],
    generated: allResults.reduce((sum, { generated }) => sum + generated, 0),
    secondOpinion: secondOpinion
      ? sumOfTallies(allResults.flatMap((results) => results.secondOpinion?.tally ?? []))
      : undefined,
  };
}

function withFailures(testCase: TestCase, failures: readonly Diagnostic[] = []): TestCase {
  if (failures.length === 0) return testCase;
  return {
    ...testCase,
    status: 'failed',
    span: failures[0]?.span,
    diagnostics: [...(testCase.diagnostics ?? []), ...failures],
  };
}

/** Each of two mutations can find that their order matters. */
function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const seen = new Set<string>();
  return diagnostics.filter(({ message }) => seen.size < seen.add(message).size);
}

export function selectFixtures(
  project: Project,
  { policies = [], name }: Selection,
): Map<CompiledPolicy, PolicyFixtures> {
  return namedFixtures(project, selectPolicies(project.policies, policies), name);
}

/** A filter that matches nothing is an error, so that a misspelt one cannot pass. */
function namedFixtures(
  project: Project,
  policies: readonly CompiledPolicy[],
  name?: string,
): Map<CompiledPolicy, PolicyFixtures> {
  const read = project.fixtureFiles.read(policies);
  const selected = policies.flatMap((policy): [CompiledPolicy, PolicyFixtures][] => {
    const all = read.get(policy.definition.name);
    const named = (list: readonly Fixture[] = []): Fixture[] =>
      list.filter((fixture) => name === undefined || nameIncludes(fixture.name, name));
    const [fixtures, ofEnvironments] = [named(all?.fixtures), named(all?.ofEnvironments)];
    if (name !== undefined && fixtures.length + ofEnvironments.length === 0) return [];
    return [[policy, { fixtures, ofEnvironments, cluster: all?.cluster ?? [] }]];
  });
  if (name !== undefined && selected.length === 0)
    throw new InputError({ id: 'no-match', message: `no fixture has "${name}" in its name` });
  return new Map(selected);
}

function selectPolicies(all: readonly CompiledPolicy[], patterns: readonly string[]): CompiledPolicy[] {
  const names = all.map(({ definition }) => definition.name);
  const idle = patterns.find((pattern) => !names.some((name) => nameIncludes(name, pattern)));
  if (idle !== undefined)
    throw new InputError({
      id: 'no-match',
      message: `no policy has \`${idle}\` in its name`,
      help: suggestName(idle, names),
    });
  return all.filter(
    ({ definition }) => patterns.length === 0 || patterns.some((pattern) => nameIncludes(definition.name, pattern)),
  );
}
