import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import { installedVersion } from '../installation.js';
import { allDiagnostics, displaySpan, fullMessage, type Report } from './report.js';

/** SARIF 2.1.0. Code scanning refuses a result with no place, so such a diagnostic is a notification of the run. */
export function sarifReport(report: Report): string {
  const diagnostics = allDiagnostics(report);
  const placed = diagnostics.filter(({ span }) => span !== undefined);
  const unplaced = diagnostics.filter(({ span }) => span === undefined);
  const ids = [...new Set(placed.map(({ id }) => id))].sort();
  const run = {
    tool: { driver: { name: 'vapc', version: installedVersion(), rules: ids.map((id) => ({ id })) } },
    invocations: [
      {
        executionSuccessful: unplaced.every(({ severity }) => severity !== 'error'),
        toolExecutionNotifications: unplaced.map(notification),
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: placed.map((diagnostic) => result(diagnostic, ids.indexOf(diagnostic.id))),
  };
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, undefined, 2)}\n`;
}

function notification(diagnostic: Diagnostic): object {
  return { descriptor: { id: diagnostic.id }, level: diagnostic.severity, message: plain(fullMessage(diagnostic)) };
}

function result(diagnostic: Diagnostic, ruleIndex: number): object {
  const { id, severity, span, notes = [] } = diagnostic;
  const related = notes.flatMap((note) =>
    note.span ? [{ ...location(note.span), message: plain(note.message) }] : [],
  );
  return {
    ruleId: id,
    ruleIndex,
    level: severity,
    message: plain(fullMessage(diagnostic)),
    locations: span && [location(span)],
    relatedLocations: related.length === 0 ? undefined : related.map((place, index) => ({ id: index + 1, ...place })),
  };
}

/** In SARIF's plain text, `[text](target)` is a link and `{0}` a placeholder. */
function plain(text: string): { text: string } {
  const unlinked = text.includes('](') ? text.replace(/[\\[\]]/g, '\\$&') : text;
  return { text: unlinked.replace(/\{\d+\}/g, '{$&}') };
}

function location(span: Span): object {
  const { file, line, column, endLine, endColumn } = displaySpan(span);
  const segments = Buffer.from(file).toString().split('/'); // A lone surrogate has no URI encoding.
  const uri = isAbsolute(file) ? pathToFileURL(file).href : segments.map(encodeURIComponent).join('/');
  const region = line === undefined ? undefined : { startLine: line, startColumn: column, endLine, endColumn };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}
