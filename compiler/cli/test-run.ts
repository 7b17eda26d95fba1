/** One run of `vapc test`. */
import { writeCoverage } from '../commands/build/coverage.js';
import { mutate, mutationDiagnostics, type MutationResult } from '../commands/build/mutants.js';
import { loadProject, type Project } from '../commands/build/project.js';
import { selectFixtures, testProject, type TestOptions, type TestResult } from '../commands/build/test.js';
import { InputError } from '../base/diagnostics/diagnostic.js';
import { displayPath } from '../base/diagnostics/paths.js';
import { coverageOf, talliesOf, type PolicyCoverage } from '../analysis/prove/coverage/coverage.js';
import { coverageTable } from '../analysis/prove/coverage/table.js';
import { SourceText } from '../analysis/prove/source-text.js';
import type { ReportFormat } from '../base/reports/index.js';
import { displaySpan } from '../base/reports/report.js';
import type { CommonOptions } from './options.js';
import { startProgress } from './progress.js';
import { counted, printProof, proofDetails } from './proof-output.js';
import { runReported } from './report.js';
import { painterFor, printResult, printStatus } from './terminal.js';

export interface TestRun extends CommonOptions, TestOptions {
  readonly output: 'text' | ReportFormat;
  readonly coverage?: boolean;
  readonly coverageDir: string;
  readonly mutate?: boolean;
}

interface Findings extends TestResult {
  readonly coverage?: readonly PolicyCoverage[];
  readonly mutation?: readonly MutationResult[];
  readonly details: object;
}

export async function runTests(run: TestRun): Promise<void> {
  if (run.mutate && run.name !== undefined) {
    throw new InputError({
      id: 'usage',
      message: "--mutate needs all of a policy's fixtures, so it cannot go with --name",
    });
  }
  await runReported('test', run.output, () => find(run), printFindings);
}

async function find(run: TestRun): Promise<Findings> {
  const project = await loadProject({ kubernetes: run.kubernetes });
  const result = await testProject(project, run);
  const coverage = run.coverage
    ? [...selectFixtures(project, run)].map(([policy, { fixtures }]) => coverageOf(policy, fixtures))
    : undefined;
  if (coverage) printStatus(`wrote ${writeCoverage(run.coverageDir, coverage).map(displayPath).join(' and ')}`);
  const mutation = run.mutate ? await mutateAll(project, result, run) : undefined;
  const details = {
    ...proofDetails(result),
    coverage: coverage?.map((each) => ({ policy: each.policy, ...talliesOf([each]) })),
    mutation: mutation?.map((each) => ({
      ...each,
      survivors: each.survivors.map((one) => ({ ...one, span: displaySpan(one.span) })),
    })),
  };
  return {
    ...result,
    diagnostics: [...result.diagnostics, ...(mutation ?? []).flatMap(mutationDiagnostics)],
    coverage,
    mutation,
    details,
  };
}

/** A fixture that fails anyway would seem to notice every mutant, so its policy is left out. */
async function mutateAll(project: Project, { cases }: TestResult, run: TestRun): Promise<MutationResult[]> {
  const failing = new Set(cases.filter(({ status }) => status === 'failed').map(({ suite }) => suite));
  const progress = startProgress();
  const results: MutationResult[] = [];
  try {
    for (const [policy, fixtures] of selectFixtures(project, run)) {
      if (failing.has(policy.definition.name) || fixtures.fixtures.length === 0) continue;
      progress.update(`mutating ${policy.definition.name}`);
      results.push(await mutate(policy, fixtures, run.solver));
    }
  } finally {
    progress.stop();
  }
  return results;
}

function printFindings(findings: Findings): void {
  const { coverage, mutation, policies } = findings;
  if (coverage) printResult(`${coverageTable(coverage, new SourceText(), painterFor(process.stdout))}\n\n`);
  printProof(findings);
  if (!mutation) return;
  const total = mutation.reduce((sum, { mutants }) => sum + mutants, 0);
  const survivors = mutation.flatMap((result) => result.survivors);
  const count = (wanted: string): number => survivors.filter(({ status }) => status === wanted).length;
  const figures = `${total - survivors.length} noticed, ${count('survived')} survived, ${count('equivalent')} equivalent within the solver's bounds, ${count('undecided')} undecided`;
  const left = policies.length - mutation.length;
  printResult(
    `${counted(total, 'mutant')}: ${figures}${left > 0 ? `; ${counted(left, 'policy', 'policies')} left out until the fixtures hold` : ''}`,
  );
}
