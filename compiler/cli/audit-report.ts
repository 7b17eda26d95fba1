import { describeSpan, printable } from '#base';
import { describeRefused, DOUBT_REASONS, type AuditReport } from '#tools/cluster';
import { counted } from './proof-output.js';
import { painterFor, printDiagnostics, printResult } from './terminal.js';

const REASONS: Readonly<Record<string, string>> = { ...DOUBT_REASONS, unmatched: 'that no policy matches' };

export function printAudit(report: AuditReport): void {
  const { findings, mutations = [] } = report.details;
  const paint = painterFor(process.stdout);
  const lines = findings.flatMap((finding, at) => {
    const { policy, rule, action, message, span, dependsOnUser } = finding;
    const isFirst = policy !== findings[at - 1]?.policy || rule !== findings[at - 1]?.rule;
    const heading =
      paint('bold', printable(`${policy}/${rule}`)) + (dependsOnUser ? paint('dim', ' (depends on who asks)') : '');
    const place = span ? paint('dim', ` ${printable(describeSpan({ ...span, column: undefined }))}`) : '';
    const word = paint(action === 'Deny' ? 'red' : 'yellow', action.toLowerCase().padEnd(5));
    const said = printable(`${describeRefused(finding)}: ${message}`).replace(/\s*\n\s*/g, ' ');
    return [...(isFirst ? [heading] : []), `  ${word} ${said}${place}`];
  });
  const changes = mutations.flatMap((mutation) => {
    const { policies, span, diff } = mutation;
    const place = span ? paint('dim', ` ${printable(describeSpan({ ...span, column: undefined }))}`) : '';
    return [
      `${paint('bold', printable(describeRefused(mutation)))} is changed by ${printable(policies.join(', '))}${place}`,
      ...diff.map((line) => `  ${paint(line.startsWith('+') ? 'green' : 'red', printable(line))}`),
    ];
  });
  printResult([...changes, ...lines, ...summaryOf(report)].join('\n'));
  printDiagnostics(report.remarks);
}

function summaryOf({ details, unit }: AuditReport): string[] {
  const { checked, findings, mutations, noRuleRan, unjudged, complete } = details;
  const changed = mutations ? `, ${mutations.length.toLocaleString('en')} changed` : '';
  const denied = findings.filter(({ action }) => action === 'Deny').length;
  const reasons = Object.entries(noRuleRan).map(
    ([reason, count]) => `${count.toLocaleString('en')} ${REASONS[reason]}`,
  );
  const total = Object.values(noRuleRan).reduce((sum, count) => sum + count, 0);
  return [
    `${counted(checked, unit)} checked: ${counted(findings.length, 'finding')}, ${denied.toLocaleString('en')} denied${changed}`,
    ...(total > 0 ? [`no rule ran on ${counted(total, unit)}: ${reasons.join(', ')}`] : []),
    ...(unjudged > 0 ? [`${counted(unjudged, unit)} could not be judged in full`] : []),
    ...(complete ? [] : ['the audit is incomplete']),
  ];
}
