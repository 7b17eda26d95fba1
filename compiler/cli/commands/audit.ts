import { stringifyYamlDocuments, VapcError, type ReportFormat } from '#base';
import { policyReportsOf, type AuditReport } from '#tools/cluster';
import type { Command } from '../commander.js';
import { auditReport, policyReportsFor, type AuditOptions, type FleetAuditReport } from '#commands/audit';
import { printAudit } from '../audit-report.js';
import { addFleetOptions, addSourceOptions } from '../cluster-options.js';
import { collect } from '../options.js';
import { withProgressAndWarnings } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { printDiagnostics, printResult } from '../terminal.js';

interface Flags extends AuditOptions {
  readonly output: 'text' | ReportFormat | 'policy-report';
}

type AnyAuditReport = AuditReport | FleetAuditReport;

export function define(command: Command): void {
  command
    .argument('[paths...]', 'files or directories of manifests; - is stdin (default: the live cluster)')
    .option('-p, --policies <path>', "manifests or TypeScript policies (repeatable; default: the project's)", collect);
  addSourceOptions(command, addFleetOptions)
    .option('--strict', 'exit 2 if something could not be judged for lack of facts')
    .addOption(reportOption('policy-report'))
    .action(async (paths: string[], { output, ...flags }: Flags) => {
      const options = { ...flags, paths, policyReports: output === 'policy-report' };
      let isComplete = true;
      const work = async (): Promise<AnyAuditReport> => {
        const report = await withProgressAndWarnings((listeners) => auditReport({ ...options, ...listeners }));
        isComplete = report.details.complete;
        return report;
      };
      if (output === 'policy-report') await runWithPolicyReports(work, options);
      else await runReported('audit', output, work, printAudit);
      if (!isComplete) process.exitCode = 2;
    });
}

/** An audit that cannot start prints a report of its error, so that the last good one does not stay in the cluster. */
async function runWithPolicyReports(work: () => Promise<AnyAuditReport>, options: AuditOptions): Promise<void> {
  const print = (report: AnyAuditReport): void => {
    printResult(stringifyYamlDocuments(policyReportsFor(report, options)));
    printDiagnostics(report.remarks);
  };
  await runReported('audit', 'text', work, print).catch((error: unknown) => {
    if (error instanceof VapcError)
      printResult(
        stringifyYamlDocuments(policyReportsOf({ gaps: error.diagnostics }, { namespace: options.namespace })),
      );
    throw error;
  });
}
