import { displayPath, isSuccess, printable, type ReportFormat } from '#base';
import { EMIT_FORMATS } from '#analysis/project';
import { Option, type Command } from '../commander.js';
import { buildReport, type BuildOptions, type BuildReport } from '#commands/build';
import { tuneForBuilding } from '../engine.js';
import { counted, noSolverOption, printResults } from '../check-output.js';
import { reportOption, runReported } from '../report.js';
import { boundOption, timeoutOption } from '../solver-options.js';
import { printResult, printWarning } from '../terminal.js';

interface Options extends BuildOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  command
    .option('--check', 'write nothing, and fail if the emitted files are not those that a build would write')
    .addOption(noSolverOption())
    .addOption(boundOption())
    .addOption(timeoutOption())
    .addOption(
      new Option('--format <format>', "what to emit (default: the config's, or kustomize)").choices(EMIT_FORMATS),
    )
    .addOption(reportOption())
    .action(async (options: Options) => {
      tuneForBuilding();
      await runReported(
        'build',
        options.output,
        () => buildReport({ ...options, onWarning: printWarning }),
        printBuild,
      );
    });
}

function printBuild(report: BuildReport): void {
  printResults(report);
  printResult(`${displayPath(report.emitted)}/ ${describeOutput(report)}`);
  for (const caution of report.details.cautions ?? []) printResult(`  note: ${printable(caution)} (docs/gitops.md)`);
}

function describeOutput(result: BuildReport): string {
  if (result.diagnostics.some(({ id }) => id === 'drift')) return 'is out of date';
  if (!isSuccess(result)) return 'is left as it was';
  const changes = Object.entries(result.files ?? {}).flatMap(([verb, files]: [string, string[]]) =>
    files.length === 0 ? [] : `${files.length <= 3 ? files.join(', ') : counted(files.length, 'file')} ${verb}`,
  );
  return changes.length === 0 ? 'is up to date' : `is updated: ${changes.join('; ')}`;
}
