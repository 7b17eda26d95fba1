import { printable, type ReportFormat } from '#base';
import type { Command } from '../commander.js';
import { statusReport, type StatusOptions, type StatusReport } from '#commands/status';
import { addClusterOptions } from '../cluster-options.js';
import { withProgressAndWarnings } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { painterFor, printDiagnostics, printResult } from '../terminal.js';

interface Flags extends StatusOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  addClusterOptions(command)
    .argument('[directory]', "the emitted manifests (default: the project's)")
    .option('-e, --environment <name>', "compare with this environment's overlay")
    .addOption(reportOption())
    .action((directory: string | undefined, flags: Flags) => {
      const work = (): Promise<StatusReport> =>
        withProgressAndWarnings((listeners) => statusReport({ ...flags, ...listeners, directory }));
      return runReported('status', flags.output, work, printText);
    });
}

function printText({ cases, details: { context, objects } }: StatusReport): void {
  const paint = painterFor(process.stdout);
  const lines = objects.map(({ kind, name, state }) => {
    const word = paint(state === 'in-sync' ? 'green' : 'red', state.replace('-', ' ').padEnd(8));
    return `${word} ${printable(`${kind} ${name}`)}`;
  });
  const inSync = objects.filter(({ state }) => state === 'in-sync').length;
  printResult([...lines, `${inSync} of ${objects.length} objects in sync in context ${printable(context)}`].join('\n'));
  printDiagnostics(cases.flatMap(({ diagnostics = [] }) => diagnostics));
}
