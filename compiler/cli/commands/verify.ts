import { countOf, printable, type ReportFormat } from '#base';
import { Option, type Command } from '../commander.js';
import { verifyReport, type VerifyOptions, type VerifyReport } from '#commands/verify';
import { interruptibly } from '../interrupt.js';
import { withProgressAndWarnings } from '../progress.js';
import { counted } from '../check-output.js';
import { reportOption, runReported } from '../report.js';
import { painterFor, printDiagnostics, printResult } from '../terminal.js';

interface Flags extends VerifyOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  command
    .argument('[policies...]', 'only the policies of these names')
    .option('--server-bin <directory>', 'where kube-apiserver and etcd are (default: KUBEBUILDER_ASSETS, then PATH)')
    .addOption(
      new Option(
        '--write-to-context <name>',
        'use this cluster of yours, and write to it, in place of a throwaway server',
      ).conflicts('serverBin'),
    )
    .option('--kubeconfig <file>', 'the kubeconfig that has that context (default: KUBECONFIG or ~/.kube/config)')
    .addOption(new Option('--context <name>').hideHelp())
    .option('--fail-on-skip', 'fail if a fixture cannot be sent')
    .option('--clean-up', 'only remove what killed runs have left in the cluster of --write-to-context')
    .addOption(reportOption())
    .action((policies: string[], flags: Flags) => {
      const work = (): Promise<VerifyReport> =>
        interruptibly((signal) =>
          withProgressAndWarnings((listeners) => verifyReport({ ...flags, ...listeners, policies, signal })),
        );
      return runReported('verify', flags.output, work, flags.cleanUp ? printRemoved : printText);
    });
}

function printRemoved({ diagnostics, details: { removed = [] } }: VerifyReport): void {
  printDiagnostics(diagnostics);
  printResult(
    [...removed.map((name) => `removed ${printable(name)}`), `${counted(removed.length, 'object')} removed`].join('\n'),
  );
}

function printText({ cases, diagnostics, details }: VerifyReport): void {
  const paint = painterFor(process.stdout);
  const all = [...cases.flatMap((each) => each.diagnostics ?? []), ...diagnostics];
  printDiagnostics([...new Map(all.map((each) => [JSON.stringify(each), each])).values()]);
  for (const { suite, name, status, reason } of cases.filter((each) => each.status !== 'passed')) {
    const word = paint(status === 'failed' ? 'red' : 'yellow', status.padEnd(7));
    printResult(`${word} ${printable(`${suite}: ${name}${reason ? `\n        ${reason}` : ''}`)}`);
  }
  const [passed, failed, skipped] = (['passed', 'failed', 'skipped'] as const).map((status) => countOf(cases, status));
  printResult(`${passed} agree, ${failed} failed, ${skipped} skipped, on Kubernetes ${printable(details.server)}`);
}
