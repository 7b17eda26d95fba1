import type { ReportFormat } from '#base';
import type { AuditReport } from '#tools/cluster';
import type { Command } from '../commander.js';
import { auditReport, type AuditOptions } from '#commands/audit';
import { printAudit } from '../audit-report.js';
import { addSourceOptions } from '../cluster-options.js';
import { collect } from '../options.js';
import { withProgressAndWarnings } from '../progress.js';
import { reportOption, runReported } from '../report.js';

interface Flags extends AuditOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  command
    .argument('[paths...]', 'files or directories of manifests; - is stdin (default: the live cluster)')
    .option('-p, --policies <path>', "manifests or TypeScript policies (repeatable; default: the project's)", collect);
  addSourceOptions(command)
    .option('--strict', 'exit 2 if something could not be judged for lack of facts')
    .addOption(reportOption())
    .action(async (paths: string[], flags: Flags) => {
      let isComplete = true;
      const work = async (): Promise<AuditReport> => {
        const report = await withProgressAndWarnings((listeners) => auditReport({ ...flags, ...listeners, paths }));
        isComplete = report.details.complete;
        return report;
      };
      await runReported('audit', flags.output, work, printAudit);
      if (!isComplete) process.exitCode = 2;
    });
}
