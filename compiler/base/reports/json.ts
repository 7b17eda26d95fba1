import type { Diagnostic } from '../diagnostics/diagnostic.js';
import { stringifyJson } from '../input/json.js';
import { countOf, diagnosticsOf, displaySpan, isSuccess, type Report } from './report.js';

export function jsonReport(report: Report): string {
  const { command, diagnostics, cases, details } = report;
  const document = {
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
  return `${stringifyJson(document, 2)}\n`;
}

function flatten({ id, severity, span, message, notes, help }: Diagnostic): object {
  return {
    id,
    severity,
    ...(span && displaySpan(span)),
    message,
    notes: notes?.map((note) => ({ ...(note.span && displaySpan(note.span)), message: note.message })),
    help,
  };
}
