import type { Auditor, Finding } from '../tools/cluster/audit/auditor.js';
import { describeSpan, type Diagnostic } from '../base/diagnostics/diagnostic.js';
import { printable } from '../base/diagnostics/render.js';
import { displaySpan } from '../base/reports/report.js';
import { counted } from './proof-output.js';
import { painterFor, printDiagnostics, printResult } from './terminal.js';

export interface AuditReport {
  readonly diagnostics: readonly Diagnostic[];
  readonly details: { readonly checked: number; readonly findings: readonly Finding[] };
  readonly unit: 'object' | 'request';
  /** What the audit could not look at. */
  readonly gaps: readonly Diagnostic[];
}

const CONSEQUENCES = { Deny: 'denied', Warn: 'warned of', Audit: 'audited' };

export function auditReport(
  { findings, checked, lacking }: Auditor,
  unit: AuditReport['unit'],
  unread: readonly Diagnostic[],
): AuditReport {
  const gaps = [...unread];
  const help = 'log these resources at level RequestResponse';
  if (lacking.object > 0) {
    const message = `the log has no object for ${counted(lacking.object, 'request')}, so policies that read one were not tried there`;
    gaps.push({ id: 'log-lacks-object', severity: 'warning', message, help });
  }
  if (lacking.oldObject > 0) {
    const message = `the log has no earlier state for ${counted(lacking.oldObject, 'update')}, which counted as changing nothing`;
    gaps.push({ id: 'log-lacks-old-object', severity: 'warning', message });
  }
  const shown = findings.map(({ span, ruleSpan, ...finding }) => ({
    ...finding,
    span: span && displaySpan(span),
    ruleSpan: displaySpan(ruleSpan),
  }));
  return { diagnostics: [...findings.map(diagnosticOf), ...gaps], details: { checked, findings: shown }, unit, gaps };
}

function diagnosticOf(finding: Finding): Diagnostic {
  const { policy, rule, action, message, span, ruleSpan } = finding;
  return {
    id: 'violation',
    severity: action === 'Deny' ? 'error' : 'warning',
    message: `${subjectOf(finding)} would be ${CONSEQUENCES[action]} by ${policy}/${rule}: ${message}`,
    span: span ?? ruleSpan,
    notes: span && [{ message: 'the rule', span: ruleSpan }],
  };
}

function subjectOf({ user, operation, object, count }: Finding): string {
  return user === undefined ? object : `${user}: ${operation} ${object}${count > 1 ? ` (${count} times)` : ''}`;
}

export function printAudit({ details: { checked, findings }, unit, gaps }: AuditReport): void {
  const paint = painterFor(process.stdout);
  const lines = findings.flatMap((finding, at) => {
    const { policy, rule, action, message, span, dependsOnUser } = finding;
    const isFirst = policy !== findings[at - 1]?.policy || rule !== findings[at - 1]?.rule;
    const heading =
      paint('bold', printable(`${policy}/${rule}`)) + (dependsOnUser ? paint('dim', ' (depends on who asks)') : '');
    const place = span ? paint('dim', ` ${printable(describeSpan({ ...span, column: undefined }))}`) : '';
    const word = paint(action === 'Deny' ? 'red' : 'yellow', action.toLowerCase().padEnd(5));
    const said = printable(`${subjectOf(finding)}: ${message}`).replace(/\s*\n\s*/g, ' ');
    return [...(isFirst ? [heading] : []), `  ${word} ${said}${place}`];
  });
  const denied = findings.filter(({ action }) => action === 'Deny').length;
  printResult(
    [
      ...lines,
      `${counted(checked, unit)} checked: ${counted(findings.length, 'finding')}, ${denied.toLocaleString('en')} denied`,
    ].join('\n'),
  );
  printDiagnostics(gaps);
}
