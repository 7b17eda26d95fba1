import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { PolicyError, type Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { readDocuments } from '../../base/input/read.js';
import { lint } from '../../analysis/lint/index.js';
import { loadConfig } from '../../analysis/project/config.js';
import { loadPolicySet } from '../../analysis/project/policy-set.js';
import type { ReportFormat } from '../../base/reports/index.js';
import type { CommonOptions } from '../options.js';
import { reportOption, runReported } from '../report.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';

interface Options extends CommonOptions {
  readonly cluster?: readonly string[];
  readonly output: 'text' | ReportFormat;
  readonly strict?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[paths...]', "policies, as TypeScript or manifests (default: the project's)")
    .option(
      '--cluster <path>',
      'CRDs, Namespaces and params to take into account (repeatable)',
      (path, paths: string[] = []) => [...paths, path],
    )
    .option('--strict', 'fail on warnings too')
    .addOption(reportOption())
    .action(async (paths: string[], options: Options) => {
      const work = async (): Promise<{ diagnostics: readonly Diagnostic[] }> => ({
        diagnostics: await findingsOf(paths, options),
      });
      // This JSON is a plain array, and not the report that other commands print.
      if (options.output === 'json') await runReported('lint', 'text', work, printJson);
      else await runReported('lint', options.output, work, printText);
    });
}

async function findingsOf(paths: readonly string[], options: Options): Promise<readonly Diagnostic[]> {
  const config = paths.length === 0 ? await loadConfig() : undefined;
  const kubernetes = options.kubernetes ?? config?.kubernetes;
  const found: Diagnostic[] = [];
  const warn = (warning: Diagnostic): void => void found.push(warning);
  try {
    const set = await loadPolicySet(config?.policies ?? paths, { kubernetes, warn, validate: false });
    const cluster = options.cluster ?? (config && existsSync(config.fixtures) ? [config.fixtures] : []);
    found.push(...lint({ ...set, objects: [...set.objects, ...readDocuments(cluster, { warn })] }));
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    found.push(...error.diagnostics); // What does not compile is a finding like any other.
  }
  return options.strict ? found.map((finding) => ({ ...finding, severity: 'error' })) : found;
}

function printJson({ diagnostics }: { diagnostics: readonly Diagnostic[] }): void {
  const findings = diagnostics.map(({ id, severity, span, message, help }) => ({
    id,
    severity,
    file: displayPath(span?.file ?? ''),
    line: span?.line ?? 1,
    column: span?.column,
    message,
    help,
  }));
  printResult(JSON.stringify(findings, null, 2));
}

function printText({ diagnostics }: { diagnostics: readonly Diagnostic[] }): void {
  printDiagnostics(diagnostics, process.stdout);
  const count = (severity: string): string => {
    const { length } = diagnostics.filter((one) => one.severity === severity);
    return `${length} ${severity}${length === 1 ? '' : 's'}`;
  };
  printStatus(diagnostics.length === 0 ? 'no findings' : `${count('error')}, ${count('warning')}`);
}
