/** One run of `vapc test`. */
import { displayPath, type ReportFormat } from '#base';
import { coverageTable, SourceText } from '#analysis/checks';
import { testReport, type TestCommandOptions, type TestReport } from '#commands/test';
import { withProgress } from './progress.js';
import { counted, printResults } from './check-output.js';
import { runReported } from './report.js';
import { painterFor, printResult, printStatus, printWarning } from './terminal.js';

export interface TestRun extends TestCommandOptions {
  readonly output: 'text' | ReportFormat;
  readonly coverageDir: string;
}

export async function runTests(run: TestRun): Promise<void> {
  const work = async (): Promise<TestReport> => {
    const report = await withProgress((onProgress) => testReport({ ...run, onProgress, onWarning: printWarning }));
    if (report.coverageFiles) printStatus(`wrote ${report.coverageFiles.map(displayPath).join(' and ')}`);
    return report;
  };
  await runReported('test', run.output, work, printFindings);
}

function printFindings(findings: TestReport): void {
  const { coverage, mutation, policies } = findings;
  if (coverage) printResult(`${coverageTable(coverage, new SourceText(), painterFor(process.stdout))}\n\n`);
  printResults(findings);
  if (!mutation) return;
  const total = mutation.reduce((sum, { mutants }) => sum + mutants, 0);
  const survivors = mutation.flatMap((result) => result.survivors);
  const count = (wanted: string): number => survivors.filter(({ status }) => status === wanted).length;
  const figures = `${total - survivors.length} noticed, ${count('survived')} survived, ${count('equivalent')} equivalent, ${count('undecided')} undecided`;
  const left = policies.length - mutation.length;
  printResult(
    `${counted(total, 'mutant')}: ${figures}${left > 0 ? `; ${counted(left, 'policy', 'policies')} left out until the fixtures hold` : ''}`,
  );
}
