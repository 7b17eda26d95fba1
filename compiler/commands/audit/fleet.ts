/** Joins the audits of several clusters into one report. */
import { isSuccess, type Diagnostic, type Report } from '#base';
import { diagnosticOfFinding, type AuditDetails, type AuditReport } from '#tools/cluster';
import {
  diagnosticsOfContexts,
  summaryOfContext,
  type ContextResult,
  type ContextSummary,
} from '../cluster/contexts.js';

/** The counts are absent for a cluster that gave no result. */
export interface AuditedContext extends ContextSummary {
  readonly checked?: number;
  readonly findings?: number;
  readonly denied?: number;
  readonly unjudged?: number;
}

export interface FleetAuditReport extends Report {
  readonly details: AuditDetails & { readonly contexts: readonly AuditedContext[] };
  readonly contexts: readonly ContextResult<AuditReport>[];
  /** The diagnostics that are not findings. */
  readonly remarks: readonly Diagnostic[];
}

export function fleetReportOf(contexts: readonly ContextResult<AuditReport>[]): FleetAuditReport {
  const audited = contexts.flatMap(({ context, report }) => (report ? [{ context, ...report.details }] : []));
  const findings = audited.flatMap(({ context, findings: own }) => own.map((finding) => ({ context, ...finding })));
  const mutations = audited.flatMap(({ context, mutations: own = [] }) => own.map((each) => ({ context, ...each })));
  const noRuleRan: Record<string, number> = {};
  for (const [reason, count] of audited.flatMap((details) => Object.entries(details.noRuleRan)))
    noRuleRan[reason] = (noRuleRan[reason] ?? 0) + count;
  const total = (key: 'checked' | 'unjudged'): number => audited.reduce((sum, details) => sum + details[key], 0);

  const summaries = contexts.map(summaryOf);
  const remarks = diagnosticsOfContexts(contexts, (report) => report.remarks);
  return {
    command: 'audit',
    diagnostics: [...findings.map(diagnosticOfFinding), ...remarks],
    details: {
      checked: total('checked'),
      findings,
      ...(audited.some((details) => details.mutations) && { mutations }),
      noRuleRan,
      unjudged: total('unjudged'),
      complete: summaries.every(({ complete }) => complete),
      contexts: summaries,
    },
    contexts,
    remarks,
  };
}

function summaryOf(result: ContextResult<AuditReport>): AuditedContext {
  if (result.report === undefined) return summaryOfContext(result);
  const { checked, findings, unjudged, complete } = result.report.details;
  return {
    ...summaryOfContext(result, { ok: isSuccess(result.report), complete }),
    checked,
    findings: findings.length,
    denied: findings.filter(({ action }) => action === 'Deny').length,
    unjudged,
  };
}
