/** `vapc audit` as a function. */
import { hasErrors, InputError, reportData, STDIN, type Diagnostic, type ReportData } from '#base';
import { policyReportsOf, readManifests, type AuditDetails, type AuditReport, type PolicyReport } from '#tools/cluster';
import { fleetReportOf, type AuditedContext, type FleetAuditReport } from './audit/fleet.js';
import { judge, readingInto, type AuditInput } from './audit/judge.js';
import { auditedPolicies } from './audit/policies.js';
import {
  chooseContexts,
  inContext,
  inEachContext,
  isFleet,
  type ContextRun,
  type FleetOptions,
} from './cluster/contexts.js';
import { checkSources, userOf, type RequestSourceOptions } from './cluster/sources.js';

export type { FleetAuditReport };

export interface AuditOptions extends Omit<RequestSourceOptions, 'context'>, FleetOptions {
  /** Files or directories of manifests. With neither these nor `auditLog`, the live cluster is audited. */
  readonly paths?: readonly string[];
  /** Manifests or TypeScript policies. The default is the project's. */
  readonly policies?: readonly string[];
  /** Makes it an error that something could not be judged for lack of facts. */
  readonly strict?: boolean;
  /** Adds `policyReports` to the result: the objects that `--output policy-report` prints. */
  readonly policyReports?: boolean;
}

export interface AuditData extends ReportData, AuditDetails {
  /** Set where several contexts were asked for. */
  readonly contexts?: readonly AuditedContext[];
  readonly policyReports?: readonly PolicyReport[];
}

/** What the policies would refuse. `complete` is false if an input or a cluster could not be read. */
export async function audit(options: AuditOptions = {}): Promise<AuditData> {
  const report = await auditReport(options);
  const data = reportData<AuditDetails>(report);
  return options.policyReports ? { ...data, policyReports: policyReportsFor(report, options) } : data;
}

export async function auditReport(options: AuditOptions): Promise<AuditReport | FleetAuditReport> {
  checkUsage(options);
  const choices = chooseContexts(options);
  const environments = choices.map(({ environment }) => environment);
  const input = { ...readAudited(options), policiesFor: await auditedPolicies(options, environments) };
  const work = (run: ContextRun): Promise<AuditReport> =>
    judge(input, { ...options, ...run, keepsResults: options.policyReports });
  return isFleet(options)
    ? fleetReportOf(await inEachContext(choices, options, work))
    : inContext(choices[0]!, options, work);
}

/** The report has to have been made with the option `policyReports`. */
export function policyReportsFor(report: AuditReport | FleetAuditReport, options: AuditOptions): PolicyReport[] {
  const { namespace } = options;
  if (!('contexts' in report)) return policyReportsOf(report, { namespace });
  return report.contexts.flatMap(({ context, report: own, errors }) =>
    policyReportsOf(own ?? { gaps: errors }, { namespace, context }),
  );
}

function checkUsage(options: AuditOptions): void {
  const { paths = [], policies = [], cluster = [], auditLog } = options;
  const refuse = (message: string): never => {
    throw new InputError({ id: 'usage', message });
  };
  if (paths.length > 0 && auditLog) refuse('give either manifests or --audit-log');
  checkSources([...paths, ...policies], { auditLog, cluster });
  if (!isFleet(options)) return;
  if (auditLog) refuse("an audit log is one cluster's, so it takes one --context");
  if ([...policies, ...cluster].includes(STDIN))
    refuse('with several contexts, --policies and --cluster need files, and cannot be `-`');
  userOf({ as: options.as }); // A mistake in `--as` is no fault of any one cluster.
}

function readAudited({ paths = [], onWarning }: AuditOptions): Pick<AuditInput, 'groups' | 'gaps'> {
  const gaps: Diagnostic[] = [];
  if (paths.length === 0) return { gaps };
  const groups = readManifests(paths, readingInto(gaps, onWarning));
  if (groups.some(({ documents }) => documents.length > 0)) return { groups, gaps };
  // A failed `helm template` leaves an empty pipe, which must not pass for a clean audit.
  const nothing = { id: 'no-objects' as const, message: `there is no Kubernetes object in ${paths.join(', ')}` };
  throw new InputError(hasErrors(gaps) ? gaps : [nothing, ...gaps]);
}
