import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import { printable } from '../diagnostics/render.js';
import { allDiagnostics, countOf, fullMessage, type Report } from './report.js';
import { repositoryPath } from './repository.js';

/** GitHub Actions' workflow commands. A note's place is marked too, so a failed fixture shows beside its rule. */
export function githubReport(report: Report): string {
  const lines = allDiagnostics(report).flatMap((diagnostic) => [
    annotation(diagnostic.severity, diagnostic, diagnostic.span),
    ...(diagnostic.notes ?? []).flatMap(({ span }) => (span ? [annotation('notice', diagnostic, span)] : [])),
  ]);
  const { cases } = report;
  if (cases) {
    const counts = (['passed', 'failed', 'skipped'] as const).map((status) => `${countOf(cases, status)} ${status}`);
    lines.push(counts.join(', '));
  }
  return lines.map((line) => `${line}\n`).join('');
}

function annotation(level: string, diagnostic: Diagnostic, span: Span | undefined): string {
  const isOneLine = (span?.endLine ?? span?.line) === span?.line; // GitHub takes columns for no other span.
  const properties = Object.entries({
    file: span && repositoryPath(span.file),
    line: span?.line,
    endLine: span?.endLine,
    col: isOneLine ? span?.column : undefined,
    endColumn: isOneLine ? span?.endColumn : undefined,
    title: `vapc ${diagnostic.id}`,
  }).flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${escape(String(value), /[%\n:,]/g)}`]));
  return `::${level} ${properties.join(',')}::${escape(fullMessage(diagnostic), /[%\n]/g)}`;
}

function escape(text: string, special: RegExp): string {
  return printable(text).replace(special, encodeURIComponent);
}
