import type { Diagnostic, ReportFormat } from '#base';
import { abridged } from '#analysis/lint';
import type { Command } from '../commander.js';
import { lintDiagnostics, lintResultOf } from '#commands/lint';
import { collect, type CommonOptions } from '../options.js';
import { reportOption, runReported } from '../report.js';
import { printDiagnostics, printResult, printStatus, printWarning } from '../terminal.js';

interface Options extends CommonOptions {
  readonly cluster?: readonly string[];
  readonly output: 'text' | ReportFormat;
  readonly strict?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[paths...]', "policies, as TypeScript or manifests (default: the project's)")
    .option('--cluster <path>', 'CRDs, Namespaces and params to take into account (repeatable)', collect)
    .option('--strict', 'fail on warnings too')
    .addOption(reportOption())
    .action(async (paths: string[], options: Options) => {
      const work = async (): Promise<{ diagnostics: readonly Diagnostic[] }> => ({
        diagnostics: await lintDiagnostics({ ...options, paths, onWarning: printWarning }),
      });
      // This JSON is a plain array, and not the report that other commands print.
      if (options.output === 'json') await runReported('lint', 'text', work, printJson);
      else await runReported('lint', options.output, work, printText);
    });
}

function printJson({ diagnostics }: { diagnostics: readonly Diagnostic[] }): void {
  printResult(JSON.stringify(diagnostics.map(lintResultOf), null, 2));
}

function printText({ diagnostics }: { diagnostics: readonly Diagnostic[] }): void {
  printDiagnostics(diagnostics.map(abridged), process.stdout);
  const count = (severity: string): string => {
    const { length } = diagnostics.filter((one) => one.severity === severity);
    return `${length} ${severity}${length === 1 ? '' : 's'}`;
  };
  printStatus(diagnostics.length === 0 ? 'no findings' : `${count('error')}, ${count('warning')}`);
}
