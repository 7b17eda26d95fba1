import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import { stringifyJson } from '../input/json.js';
import { countOf, diagnosticsOf, displaySpan, isSuccess, type Report, type TestCase } from './report.js';

/** A diagnostic as JSON has it: its place is not nested, and the path starts at the working directory. */
export interface DiagnosticData extends Omit<Diagnostic, 'span' | 'notes'>, Partial<Span> {
  readonly notes?: readonly ({ readonly message: string } & Partial<Span>)[];
}

export interface CaseData extends Omit<TestCase, 'span' | 'diagnostics'>, Partial<Span> {
  readonly diagnostics: readonly DiagnosticData[];
}

/** What `--output json` prints. Each command adds keys of its own. */
export interface ReportData {
  readonly command: string;
  readonly ok: boolean;
  readonly summary?: Readonly<Record<TestCase['status'], number>>;
  readonly diagnostics: readonly DiagnosticData[];
  readonly cases?: readonly CaseData[];
}

export function jsonReport(report: Report): string {
  return `${stringifyJson(documentOf(report), 2)}\n`;
}

/** The JSON report as a value, for a program that calls a command as a function. */
export function reportData<Details extends object>(
  report: Report & { readonly details?: Details },
): ReportData & Details {
  return JSON.parse(jsonReport(report)) as ReportData & Details;
}

function documentOf(report: Report): ReportData {
  const { command, diagnostics, cases, details } = report;
  return {
    command,
    ok: isSuccess(report),
    summary: cases && {
      passed: countOf(cases, 'passed'),
      failed: countOf(cases, 'failed'),
      skipped: countOf(cases, 'skipped'),
    },
    diagnostics: diagnostics.map(flatten),
    cases: cases?.map((testCase) => ({
      suite: testCase.suite,
      name: testCase.name,
      status: testCase.status,
      ...(testCase.span && displaySpan(testCase.span)),
      reason: testCase.reason,
      diagnostics: diagnosticsOf(testCase).map(flatten),
    })),
    ...details,
  };
}

function flatten({ id, severity, span, message, notes, help }: Diagnostic): DiagnosticData {
  return {
    id,
    severity,
    ...(span && displaySpan(span)),
    message,
    notes: notes?.map((note) => ({ ...(note.span && displaySpan(note.span)), message: note.message })),
    help,
  };
}
