import { describeSpan, printable } from '#base';
import { describeRefused, DOUBT_REASONS, type AuditReport } from '#tools/cluster';
import type { FleetAuditReport } from '#commands/audit';
import { fleetLines } from './fleet-report.js';
import { counted } from './check-output.js';
import { painterFor, printDiagnostics, printResult } from './terminal.js';

const NO_RULE_RAN = 'no rule ran on';
const REASONS: Readonly<Record<string, string>> = { ...DOUBT_REASONS, unmatched: 'that no policy matches' };

export function printAudit(report: AuditReport | FleetAuditReport): void {
  const lines = 'contexts' in report ? fleetLines(report.contexts, linesOf, briefly) : linesOf(report);
  printResult(lines.join('\n'));
  printDiagnostics(report.remarks);
}

function briefly(report: AuditReport): string {
  const [counts = '', ...caveats] = summaryOf(report);
  return [counts, ...caveats.filter((line) => !line.startsWith(NO_RULE_RAN))].join('; ');
}

function linesOf(report: AuditReport): string[] {
  const { findings, mutations = [] } = report.details;
  const paint = painterFor(process.stdout);
  const dependent = new Set(
    findings.flatMap(({ policy, rule, dependsOnUser }) => (dependsOnUser ? `${policy}/${rule}` : [])),
  );
  const lines = findings.flatMap((finding, at) => {
    const { policy, rule, action, message, span, severity, description, link } = finding;
    const isFirst = policy !== findings[at - 1]?.policy || rule !== findings[at - 1]?.rule;
    const dependsOnUser = isFirst && dependent.has(`${policy}/${rule}`);
    const marks = [severity && ` [${severity}]`, dependsOnUser && ' (depends on who asks)'].filter(Boolean).join('');
    const heading = [
      paint('bold', printable(`${policy}/${rule}`)) + (marks && paint('dim', marks)),
      ...[description, link].flatMap((text) => (text ? paint('dim', `  ${oneLine(text)}`) : [])),
    ];
    const place = span ? paint('dim', ` ${printable(describeSpan({ ...span, column: undefined }))}`) : '';
    const word = paint(action === 'Deny' ? 'red' : 'yellow', action.toLowerCase().padEnd(5));
    const said = oneLine(`${describeRefused(finding)}: ${message}`);
    return [...(isFirst ? heading : []), `  ${word} ${said}${place}`];
  });
  const changes = mutations.flatMap((mutation) => {
    const { policies, span, diff } = mutation;
    const place = span ? paint('dim', ` ${printable(describeSpan({ ...span, column: undefined }))}`) : '';
    return [
      `${paint('bold', printable(describeRefused(mutation)))} is changed by ${printable(policies.join(', '))}${place}`,
      ...diff.map((line) => `  ${paint(line.startsWith('+') ? 'green' : 'red', printable(line))}`),
    ];
  });
  return [...changes, ...lines, ...summaryOf(report)];
}

function oneLine(text: string): string {
  return printable(text).replace(/\s*\n\s*/g, ' ');
}

function summaryOf({ details, unit }: AuditReport): string[] {
  const { checked, findings, mutations, noRuleRan, unjudged, complete } = details;
  const changed = mutations ? `, ${mutations.length.toLocaleString('en')} changed` : '';
  const denied = findings.filter(({ action }) => action === 'Deny').length;
  const reasons = Object.entries(noRuleRan).map(
    ([reason, count]) => `${count.toLocaleString('en')} ${REASONS[reason]}`,
  );
  const refused = (details.passedOver?.denied ?? 0) + (details.passedOver?.failed ?? 0);
  const total = Object.values(noRuleRan).reduce((sum, count) => sum + count, 0);
  return [
    `${counted(checked, unit)} checked: ${counted(findings.length, 'finding')}, ${denied.toLocaleString('en')} denied${changed}`,
    ...(total > 0 ? [`${NO_RULE_RAN} ${counted(total, unit)}: ${reasons.join(', ')}`] : []),
    ...(unjudged > 0 ? [`${counted(unjudged, unit)} could not be judged in full`] : []),
    ...(refused > 0 ? [`not replayed: ${counted(refused, unit)} that the server refused`] : []),
    ...(complete ? [] : ['the audit is incomplete']),
  ];
}
