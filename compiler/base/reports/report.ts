import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import { displayPath } from '../diagnostics/paths.js';

export interface TestCase {
  /** The policy's name. */
  readonly suite: string;
  readonly name: string;
  readonly status: 'passed' | 'failed' | 'skipped';
  readonly span?: Span;
  /** Why it was skipped. */
  readonly reason?: string;
  /** Why it failed. */
  readonly diagnostics?: readonly Diagnostic[];
}

/** A rule of a policy, for formats that list the rules apart from their findings. */
export interface ReportedRule {
  /** `policy/rule` */
  readonly id: string;
  readonly description?: string;
  readonly severity?: string;
  readonly link?: string;
}

export interface ReportedDiagnostic extends Diagnostic {
  /** Set if it says that an object breaks this rule. */
  readonly rule?: ReportedRule;
  /** What it is about, such as an object's name. By this it is known again in a later run, wherever it then stands. */
  readonly subject?: () => readonly (string | undefined)[];
}

/** What a command found, whatever form it is printed in. */
export interface Report {
  readonly command: string;
  /** Those that belong to no case. */
  readonly diagnostics: readonly ReportedDiagnostic[];
  readonly cases?: readonly TestCase[];
  /** More top-level keys, for JSON alone. */
  readonly details?: object;
}

/** A case's diagnostics. A failure has at least one, so that no format can lose it. */
export function diagnosticsOf({ suite, name, status, span, diagnostics = [] }: TestCase): readonly Diagnostic[] {
  if (status !== 'failed' || diagnostics.length > 0) return diagnostics;
  return [{ id: 'failed', severity: 'error', message: `${suite}: ${name} failed`, span }];
}

export function allDiagnostics({ diagnostics, cases = [] }: Report): Diagnostic[] {
  return [...diagnostics, ...cases.flatMap(diagnosticsOf)];
}

export function isSuccess({ diagnostics, cases = [] }: Report): boolean {
  return diagnostics.every(({ severity }) => severity !== 'error') && cases.every(({ status }) => status !== 'failed');
}

export function countOf(cases: readonly TestCase[], status: TestCase['status']): number {
  return cases.filter((testCase) => testCase.status === status).length;
}

/** A span with its path from the working directory. */
export function displaySpan({ file, line, column, endLine, endColumn }: Span): Span {
  return { file: displayPath(file), line, column, endLine, endColumn };
}

/** The message with its notes and help, for formats that show the place by themselves. */
export function fullMessage({ message, notes = [], help }: Diagnostic): string {
  const placed = notes.map(({ span, message: note }) =>
    span ? `${[displayPath(span.file), span.line].filter(Boolean).join(':')} ${note}` : note,
  );
  return [message, ...placed, ...(help === undefined ? [] : [`help: ${help}`])].join('\n');
}
