import { displaySpan, hasErrors, type Diagnostic, type Report } from '#base';
import type { AuditFinding, Auditor } from './auditor.js';
import type { NoRuleReason } from './tally.js';
import type { AuditMutation } from './mutations.js';

/** The keys that `audit` adds to a JSON report. */
export interface AuditDetails {
  readonly checked: number;
  readonly findings: readonly AuditFinding[];
  /** What the mutating policies would change. Set if there are any. */
  readonly mutations?: readonly AuditMutation[];
  /** How many of those checked no rule ran on, by reason. */
  readonly noRuleRan: Partial<Record<NoRuleReason, number>>;
  /** How many of those checked lacked a fact that some policy needed. */
  readonly unjudged: number;
  /** False if something could not be read or listed, or under `strict` could not be judged. */
  readonly complete: boolean;
}

export interface AuditReport extends Report {
  readonly details: AuditDetails;
  readonly unit: 'object' | 'request';
  /** The diagnostics that are not findings. */
  readonly remarks: readonly Diagnostic[];
}

interface Circumstances extends Pick<AuditReport, 'unit' | 'remarks'> {
  /** What the audit could not read, list or render. */
  readonly gaps: readonly Diagnostic[];
  readonly strict?: boolean;
}

const CONSEQUENCES = { Deny: 'denied', Warn: 'warned of', Audit: 'audited' };

export function reportOf(
  { findings, mutations, tally }: Auditor,
  { unit, gaps, remarks, strict }: Circumstances,
): AuditReport {
  // Several overlays can include one file, and so meet the same fault.
  const distinct = new Map([...gaps, ...tally.warnings(unit)].map((gap) => [JSON.stringify(gap), gap]));
  const open = [...distinct.values()].map((gap): Diagnostic => (strict ? { ...gap, severity: 'error' } : gap));
  const shown = findings.map(({ span, ruleSpan, ...finding }) => ({
    ...finding,
    span: span && displaySpan(span),
    ruleSpan: displaySpan(ruleSpan),
  }));
  const changes = mutations && {
    mutations: mutations.map((each) => ({ ...each, span: each.span && displaySpan(each.span) })),
  };
  const { checked, noRuleRan, unjudged } = tally;
  return {
    command: 'audit',
    diagnostics: [...findings.map(diagnosticOf), ...open, ...remarks],
    details: { checked, findings: shown, ...changes, noRuleRan, unjudged, complete: !hasErrors(open) },
    unit,
    remarks: [...open, ...remarks],
  };
}

/** `Pod of Deployment shop/web`, or for a past request `alice: CREATE Pod shop/web (2 times)`. */
export function describeRefused({
  user,
  operation,
  object,
  makes,
  kustomization,
  count,
}: AuditFinding | AuditMutation): string {
  if (user !== undefined) return `${user}: ${operation} ${object}${count > 1 ? ` (${count} times)` : ''}`;
  return `${operation === 'UPDATE' ? 'an update of ' : ''}${makes ? `${makes} of ` : ''}${object}${kustomization ? ` (${kustomization})` : ''}`;
}

function diagnosticOf(finding: AuditFinding): Diagnostic {
  const { policy, rule, action, message, span, ruleSpan } = finding;
  return {
    id: 'violation',
    severity: action === 'Deny' ? 'error' : 'warning',
    message: `${describeRefused(finding)} would be ${CONSEQUENCES[action]} by ${policy}/${rule}: ${message}`,
    span: span ?? ruleSpan,
    notes: span && [{ message: 'the rule', span: ruleSpan }],
  };
}
