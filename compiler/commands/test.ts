import { displaySpan, InputError, reportData, type Diagnostic, type ReportData } from '#base';
import type { SolverLimits } from '#authoring';
import { environmentGroupsOf, type CompiledPolicy } from '#targets';
import { coverageOf, talliesOf, type PolicyCoverage } from '#analysis/checks';
import { writeCoverage } from './build/coverage.js';
import { resultDetails, type ResultDetails } from './build/details.js';
import { mutate, mutationDiagnostics, type MutationResult } from './build/mutants.js';
import { loadProject, type Project } from './build/project.js';
import { selectFixtures, solverLimitsOf, testProject, type Selection, type TestResult } from './build/test.js';
import type { ProjectCommandOptions } from './options.js';

export type { TestResult };

export interface TestCommandOptions extends ProjectCommandOptions, Selection, SolverLimits {
  /** False skips the invariants, and all else that needs the solver. */
  readonly solver?: boolean;
  readonly coverage?: boolean;
  /** Where `lcov.info` and `index.html` go. They are not written unless this is given. */
  readonly coverageDir?: string;
  readonly mutate?: boolean;
}

export interface TestDetails extends ResultDetails {
  readonly coverage?: readonly ({ readonly policy: string } & ReturnType<typeof talliesOf>)[];
  readonly mutation?: readonly MutationResult[];
}

export interface TestReport extends TestResult {
  readonly command: 'test';
  readonly coverage?: readonly PolicyCoverage[];
  readonly coverageFiles?: readonly string[];
  readonly mutation?: readonly MutationResult[];
  readonly details: TestDetails;
}

export async function test(options: TestCommandOptions = {}): Promise<ReportData & TestDetails> {
  return reportData(await testReport(options));
}

export async function testReport(options: TestCommandOptions): Promise<TestReport> {
  if (options.mutate && options.name !== undefined) {
    throw new InputError({
      id: 'usage',
      message: "--mutate needs all of a policy's fixtures, so it cannot go with --name",
    });
  }
  const { coverageDir } = options;
  const project = await loadProject(options);
  const result = await testProject(project, options);
  const coverage = options.coverage
    ? [...selectFixtures(project, options)].map(([policy, { fixtures }]) => coverageOf(policy, fixtures))
    : undefined;
  const coverageFiles = coverage && coverageDir !== undefined ? writeCoverage(coverageDir, coverage) : undefined;
  const mutation = options.mutate ? await mutateAll(project, result, options) : undefined;
  const details = {
    ...resultDetails(result),
    coverage: coverage?.map((each) => ({ policy: each.policy, ...talliesOf([each]) })),
    mutation: mutation?.map((each) => ({
      ...each,
      survivors: each.survivors.map((one) => ({ ...one, span: displaySpan(one.span) })),
    })),
  };
  const diagnostics = [...result.diagnostics, ...(mutation ?? []).flatMap(mutationDiagnostics)];
  if (coverage ?? mutation) diagnostics.push(...result.policies.flatMap(unmeasuredExceptions));
  return { ...result, command: 'test', diagnostics, coverage, coverageFiles, mutation, details };
}

function unmeasuredExceptions({ definition, source }: CompiledPolicy): Diagnostic[] {
  const names = environmentGroupsOf(definition).flat().join(' and ');
  if (names === '') return [];
  const message = `${definition.name}: coverage and mutants leave out its exceptions for ${names}, and the fixtures with \`exceptionsOf\``;
  return [{ id: 'environment-left-out', severity: 'warning', message, span: source }];
}

/** A fixture that fails anyway would seem to notice every mutant, so its policy is left out. */
async function mutateAll(
  project: Project,
  { cases }: TestResult,
  options: TestCommandOptions,
): Promise<MutationResult[]> {
  const failing = new Set(cases.filter(({ status }) => status === 'failed').map(({ suite }) => suite));
  const results: MutationResult[] = [];
  for (const [policy, fixtures] of selectFixtures(project, options)) {
    if (failing.has(policy.definition.name) || fixtures.fixtures.length === 0) continue;
    options.onProgress?.(`mutating ${policy.definition.name}`);
    results.push(await mutate(policy, fixtures, solverLimitsOf(project, options)));
  }
  return results;
}
