import { displaySpan, hasErrors, repositoryPath, type Diagnostic, type Report, type ReportedDiagnostic } from '#base';
import type { AuditFinding, Auditor } from './auditor.js';
import type { RuleResult } from './results.js';
import type { PassedOver } from '../sources/audit-log.js';
import type { NoRuleReason } from './tally.js';
import type { AuditMutation } from './mutations.js';

/** The keys that `audit` adds to a JSON report. */
export interface AuditDetails {
  /** The environment whose policies were used, if one was named. */
  readonly environment?: string;
  readonly checked: number;
  readonly findings: readonly AuditFinding[];
  /** What the mutating policies would change. Set if there are any. */
  readonly mutations?: readonly AuditMutation[];
  /** How many of those checked no rule ran on, by reason. */
  readonly noRuleRan: Partial<Record<NoRuleReason, number>>;
  /** How many of those checked lacked a fact that some policy needed. */
  readonly unjudged: number;
  /** For an audit log: how many of its events were not replayed. */
  readonly passedOver?: PassedOver;
  /** False if something could not be read or listed, or under `strict` could not be judged. */
  readonly complete: boolean;
}

export interface AuditReport extends Report {
  readonly details: AuditDetails;
  readonly unit: 'object' | 'request';
  /** The diagnostics that are not findings. */
  readonly remarks: readonly Diagnostic[];
  /** What the audit could not read, list or render. These are among the remarks too. */
  readonly gaps: readonly Diagnostic[];
  /** Set if the auditor kept them. */
  readonly results?: readonly RuleResult[];
  /** Set for an audit of a whole live cluster: all its namespaces, whether or not they have a result. */
  readonly namespaces?: readonly string[];
}

interface Circumstances extends Pick<AuditReport, 'unit' | 'remarks' | 'gaps'> {
  readonly environment?: string;
  readonly passedOver?: PassedOver;
  readonly strict?: boolean;
}

const CONSEQUENCES = { Deny: 'denied', Warn: 'warned of', Audit: 'audited' };

export function reportOf(
  { findings, mutations, tally, results }: Auditor,
  { unit, environment, passedOver, gaps, remarks, strict }: Circumstances,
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
    diagnostics: [...findings.map(diagnosticOfFinding), ...open, ...remarks],
    details: {
      environment,
      checked,
      findings: shown,
      ...changes,
      noRuleRan,
      unjudged,
      passedOver,
      complete: !hasErrors(open),
    },
    unit,
    remarks: [...open, ...remarks],
    gaps,
    results: results?.all,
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

export function diagnosticOfFinding(finding: AuditFinding): ReportedDiagnostic {
  const { context, policy, rule, action, message, span, ruleSpan, description, severity, link } = finding;
  const where = context === undefined ? '' : `context ${context}: `;
  const notes = [
    ...(span ? [{ message: 'the rule', span: ruleSpan }] : []),
    ...(severity ? [{ message: `severity: ${severity}` }] : []),
    ...(description ? [{ message: description }] : []),
  ];
  const { object, makes, user, operation, kustomization } = finding;
  return {
    id: 'violation',
    severity: action === 'Deny' ? 'error' : 'warning',
    message: `${where}${describeRefused(finding)} would be ${CONSEQUENCES[action]} by ${policy}/${rule}: ${message}`,
    span: span ?? ruleSpan,
    notes: notes.length > 0 ? notes : undefined,
    help: link && `see ${link}`,
    // A rule keeps its id when it goes from a policy of its own, where it warns, to the one that denies.
    rule: { id: `${finding.partOf ?? policy}/${rule}`, description, severity, link },
    subject: () => [context, object, makes, user, operation, kustomization && repositoryPath(kustomization)],
  };
}
