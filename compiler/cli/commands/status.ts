import { allDiagnostics, printable, type ReportFormat } from '#base';
import type { Command } from '../commander.js';
import { statusReport, type StatusOptions, type StatusReport } from '#commands/status';
import { addFleetOptions } from '../cluster-options.js';
import { fleetLines } from '../fleet-report.js';
import { withProgressAndWarnings } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { painterFor, printDiagnostics, printResult } from '../terminal.js';

interface Flags extends StatusOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  addFleetOptions(command)
    .argument('[directory]', "the emitted manifests (default: the project's)")
    .addOption(reportOption())
    .action(async (directory: string | undefined, flags: Flags) => {
      let isComplete = true;
      const work = async (): Promise<StatusReport> => {
        const report = await withProgressAndWarnings((listeners) =>
          statusReport({ ...flags, ...listeners, directory }),
        );
        isComplete = report.details.complete ?? true;
        return report;
      };
      await runReported('status', flags.output, work, printText);
      if (!isComplete) process.exitCode = 2;
    });
}

function printText(report: StatusReport): void {
  // Of many clusters, only what is out of sync is listed.
  const lines = report.contexts
    ? fleetLines(report.contexts, (own) => linesOf(own, true), countOf)
    : linesOf(report, false);
  printResult(lines.join('\n'));
  printDiagnostics(allDiagnostics(report));
}

function linesOf(report: StatusReport, isBrief: boolean): string[] {
  const { context, objects } = report.details;
  const paint = painterFor(process.stdout);
  const lines = objects
    .filter(({ state }) => !isBrief || state !== 'in-sync')
    .map(({ kind, name, state }) => {
      const word = paint(state === 'in-sync' ? 'green' : 'red', state.replace('-', ' ').padEnd(8));
      return `${word} ${printable(`${kind} ${name}`)}`;
    });
  return [...lines, `${countOf(report)} in context ${printable(context)}`];
}

function countOf({ details: { objects } }: StatusReport): string {
  return `${objects.filter(({ state }) => state === 'in-sync').length} of ${objects.length} objects in sync`;
}
