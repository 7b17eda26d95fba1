/** An audit as PolicyReports and ClusterPolicyReports of wgpolicyk8s.io/v1alpha2: one for each namespace, and one for the rest. */
import { createHash } from 'node:crypto';
import { describeSpan, displaySpan, type Diagnostic } from '#base';
import type { Details } from '#authoring';
import type { AuditReport } from './report.js';
import { AUDIT_ITSELF, RULE_VERDICTS, type ObjectReference, type RuleResult, type RuleVerdict } from './results.js';

export interface PolicyReport {
  readonly apiVersion: 'wgpolicyk8s.io/v1alpha2';
  readonly kind: 'PolicyReport' | 'ClusterPolicyReport';
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly summary: Readonly<Record<RuleVerdict, number>>;
  readonly results: readonly PolicyReportResult[];
}

export interface PolicyReportResult {
  readonly source: string;
  readonly policy: string;
  readonly rule: string;
  readonly result: RuleVerdict;
  readonly scored: boolean;
  readonly severity?: Details['severity'];
  readonly message?: string;
  readonly resources?: readonly ObjectReference[];
  readonly properties?: Readonly<Record<string, string>>;
}

interface ReportPlace {
  /** The one namespace that was asked for. Its user may have no right to write a ClusterPolicyReport. */
  readonly namespace?: string;
  /** Given where the reports of several contexts come together, which then need names of their own. */
  readonly context?: string;
}

/**
 * etcd takes 1.5 MiB. But `kubectl apply` copies the whole object into an annotation, and all of an object's
 * annotations may have only 256 KiB.
 */
const LARGEST_REPORT_BYTES = 200 * 1024;
const LONGEST_TEXT = 2048;

const NAME = 'vapc-audit';
/** Not `vapc/generated`, by which people prune the emitted policies. */
const REPORT_LABEL = 'vapc/report';
const CONTEXT_LABEL = 'vapc/context';

/** A team that reads only its own namespace's report has to learn that objects may be missing from it. */
const INCOMPLETE: PolicyReportResult = {
  source: AUDIT_ITSELF,
  policy: AUDIT_ITSELF,
  rule: 'incomplete',
  result: 'error',
  scored: true,
  message: 'not judged: the audit could not read everything, so objects may be missing from this report',
};

/**
 * A report can be empty. It then replaces the one of an earlier run, which `kubectl apply --prune` would miss, as it
 * looks only in the namespaces that it is given objects for.
 */
export function policyReportsOf(
  { results = [], gaps, namespaces = [] }: Pick<AuditReport, 'results' | 'gaps' | 'namespaces'>,
  place: ReportPlace = {},
): PolicyReport[] {
  const byNamespace = new Map([[place.namespace ?? '', gaps.map(resultOfGap)]]);
  const resultsIn = (namespace: string): PolicyReportResult[] => {
    if (!byNamespace.has(namespace)) byNamespace.set(namespace, gaps.length > 0 ? [INCOMPLETE] : []);
    return byNamespace.get(namespace)!;
  };
  namespaces.forEach(resultsIn);
  for (const result of results) resultsIn(result.object.namespace ?? '').push(resultOfRule(result));
  return [...byNamespace.keys()]
    .sort()
    .flatMap((namespace) =>
      inParts(byNamespace.get(namespace)!).map((part, index) => reportOf(part, index, { ...place, namespace })),
    );
}

/** The gravest results come first, so the report with the plain name shows whether anything is wrong. */
function inParts(results: readonly PolicyReportResult[]): PolicyReportResult[][] {
  const parts: PolicyReportResult[][] = [[]];
  let bytes = 0;
  for (const result of RULE_VERDICTS.flatMap((verdict) => results.filter((each) => each.result === verdict))) {
    const size = sizeOf(result);
    if (bytes + size > LARGEST_REPORT_BYTES) [bytes, parts[parts.length]] = [0, []];
    parts.at(-1)!.push(result);
    bytes += size;
  }
  return parts;
}

/** As Go writes JSON, which spells each `<`, `>` and `&` with six characters. */
function sizeOf(result: PolicyReportResult): number {
  return Buffer.byteLength(JSON.stringify(result).replace(/[<>&\u2028\u2029]/g, '\\u0000')) + 1;
}

function reportOf(results: PolicyReportResult[], part: number, { namespace, context }: ReportPlace): PolicyReport {
  const slug = context === undefined ? undefined : slugOf(context);
  const count = (verdict: RuleVerdict): number => results.filter(({ result }) => result === verdict).length;
  return {
    apiVersion: 'wgpolicyk8s.io/v1alpha2',
    kind: namespace ? 'PolicyReport' : 'ClusterPolicyReport',
    metadata: {
      // A slug has no dot, so the second part of `prod` is never taken for the first of `prod-2`.
      name: `${NAME}${slug ? `-${slug}` : ''}${part > 0 ? `.${part + 1}` : ''}`,
      ...(namespace && { namespace }),
      labels: { [REPORT_LABEL]: 'audit', ...(slug && { [CONTEXT_LABEL]: slug }) },
      ...(context !== undefined && { annotations: { [CONTEXT_LABEL]: context } }),
    },
    summary: {
      pass: count('pass'),
      fail: count('fail'),
      warn: count('warn'),
      error: count('error'),
      skip: count('skip'),
    },
    results,
  };
}

/** A context's name as a label's value. One that has to be changed, such as an ARN, gets a hash to keep it distinct. */
function slugOf(context: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(context)) return context;
  const words =
    context
      .toLowerCase()
      .slice(-50)
      .match(/[a-z\d]+/g) ?? [];
  return [...words, createHash('sha256').update(context).digest('hex').slice(0, 10)].join('-');
}

function resultOfRule({
  rule,
  verdict,
  message,
  action,
  object,
  makes,
  kustomization,
  user,
}: RuleResult): PolicyReportResult {
  const { description, severity, link, partOf } = rule;
  // A report has many passes, and they need no advice.
  const more =
    verdict === 'pass' ? { kustomization } : { action, description, link, partOf, makes, kustomization, user };
  const properties = Object.entries(more).flatMap(([key, text]) => (text ? [[key, shortened(text)] as const] : []));
  return {
    source: AUDIT_ITSELF,
    policy: rule.policy,
    rule: shortened(rule.rule),
    result: verdict,
    scored: verdict !== 'warn',
    ...(severity && { severity }),
    ...(message && { message: shortened(message) }),
    resources: [Object.fromEntries(Object.entries(object).filter(([, part]) => part)) as ObjectReference],
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
  };
}

function resultOfGap({ id, message, span }: Diagnostic): PolicyReportResult {
  const text = shortened(`not judged: ${span ? `${describeSpan(displaySpan(span))}: ` : ''}${message}`);
  return { source: AUDIT_ITSELF, policy: AUDIT_ITSELF, rule: id, result: 'error', scored: true, message: text };
}

/** Going through a buffer replaces half a surrogate pair, which kubectl's YAML parser refuses. */
function shortened(text: string): string {
  return Buffer.from(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text).toString();
}
