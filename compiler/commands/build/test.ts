/** Proves a project: each policy by itself, and then each against the others. */
import { InputError, keyOf, suggestName, type Diagnostic, type TestCase } from '#base';
import type { SolverLimits } from '#authoring';
import type { CompiledPolicy } from '#targets';
import { nameIncludes, type Fixture, type PolicyFixtures } from '#analysis/fixtures';
import type { JointProof, Overlap, OverlapCheck } from '#analysis/prove';
import { sumOfTallies, type SecondOpinion, type SecondOpinionTally } from '#analysis/second-opinion';
import { checkRollout } from '#tools/emit';
import { variantsOf } from './environments.js';
import { dataText, policiesKey } from './keys.js';
import { Neighbourhoods } from './neighbours.js';
import type { Project } from './project.js';
import type { InvariantCase, Proof } from './proof.js';
import type { SolverSettings } from './solver.js';
import { JointProofs } from './together.js';
import { overlapWarnings } from './overlaps.js';

export interface Selection {
  /** Parts of the names of the policies to prove; all unless given. */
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

type CheckedProof = Proof & { readonly secondOpinion?: SecondOpinion };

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
  const jointProofs = new JointProofs(project);
  const policyNames = project.policies.map(({ definition }) => definition.name);
  const tasks = selectPolicies(project.policies, options.policies ?? []).map((policy) => {
    const { name } = policy.definition;
    const variants = allVariants.get(name) ?? [];
    const inputs = fixturesOnly ? undefined : jointProofs.inputsOf(policy);
    const proofEntry = [
      `proof ${name} ${solver !== undefined}`,
      keyOf(inputs, dataText({ variants, secondOpinion, solver, namedRelease })),
    ] as const;
    const overlapEntry = [`overlap ${name}`, keyOf(inputs, policiesKey(neighbourhoods.of(policy)))] as const;
    const known = { proof: cache.get<CheckedProof>(...proofEntry), overlaps: cache.get<Overlap[]>(...overlapEntry) };
    return { policy, variants, proofEntry, overlapEntry, known };
  });
  const unknown = tasks.filter(({ known }) => !known.proof || !known.overlaps).map(({ policy }) => policy);
  const read = namedFixtures(project, unknown, options.name);

  // The evaluator is loaded only for what is not remembered.
  let overlap: OverlapCheck | undefined;
  const done: { policy: CompiledPolicy; proof: CheckedProof; overlaps: Overlap[]; joint: JointProof }[] = [];
  for (const { policy, variants, proofEntry, overlapEntry, known } of tasks) {
    if (fixturesOnly && !read.has(policy)) continue;
    const fixtures = read.get(policy) ?? { fixtures: [], cluster: [] };
    let { proof, overlaps } = known;
    if (!proof) {
      const { proofOf } = await import('./proof.js');
      const proved = await proofOf(policy, fixtures, { solver, fixturesOnly, variants, namedRelease, policyNames });
      const opinion = secondOpinion
        ? await (await import('#analysis/second-opinion')).secondOpinionOn(policy, fixtures.fixtures)
        : undefined;
      proof = { ...proved, secondOpinion: opinion };
      // On a less busy machine the solver may finish in time.
      if (!proved.invariants.some(({ isCutShort }) => isCutShort)) cache.set(...proofEntry, proof);
    }
    if (!overlaps) {
      overlap ??= new (await import('#analysis/prove')).OverlapCheck(project.policies);
      overlaps = overlap.check(fixtures.fixtures);
      // A fixture that fails may be of a kind that its policy does not match, and so meet others than the neighbours.
      if (proof.cases.every(({ status }) => status === 'passed')) cache.set(...overlapEntry, overlaps);
    }
    const joint = await jointProofs.of(policy, proof.statesChains, fixturesOnly ? fixtures : undefined);
    done.push({ policy, proof, overlaps, joint });
  }
  const proofs = done.map(({ proof }) => proof);
  const invariants = proofs.flatMap((proof) => proof.invariants);
  return {
    policies: done.map(({ policy }) => policy),
    cases: [
      ...done.flatMap(({ proof, joint }) => proof.cases.map((each, at) => withFailures(each, joint.failures[at]))),
      ...invariants,
    ],
    invariants,
    diagnostics: [
      ...checkRollout(project.policies, project.config),
      ...proofs.flatMap(({ diagnostics }) => diagnostics),
      ...proofs.flatMap((proof) => proof.secondOpinion?.diagnostics ?? []),
      ...overlapWarnings(done.flatMap(({ overlaps }) => overlaps)),
      ...withoutRepeats(done.flatMap(({ joint }) => joint.diagnostics)),
    ],
    generated: proofs.reduce((sum, { generated }) => sum + generated, 0),
    secondOpinion: secondOpinion
      ? sumOfTallies(proofs.flatMap((proof) => proof.secondOpinion?.tally ?? []))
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
