import type { DiagnosticId } from './ids.js';

/** A place in a file. Lines and columns count from 1, and the end is exclusive. */
export interface Span {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  readonly endLine?: number;
  readonly endColumn?: number;
}

export interface Note {
  readonly message: string;
  readonly span?: Span;
}

/** The one shape of everything that vapc has to say about a user's file: where, what, and what to write instead. */
export interface Diagnostic {
  readonly id: DiagnosticId;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly span?: Span;
  readonly notes?: readonly Note[];
  readonly help?: string;
}

/** A diagnostic that is an error unless it says otherwise. */
export type Problem = Omit<Diagnostic, 'severity'> & Partial<Pick<Diagnostic, 'severity'>>;

/** A failure that the user can mend. The command line shows its diagnostics, and no stack trace. */
export abstract class VapcError extends Error {
  abstract readonly exitCode: 1 | 2;
  readonly diagnostics: readonly Diagnostic[];

  constructor(problems: Problem | readonly Problem[]) {
    const diagnostics = [problems].flat().map((problem): Diagnostic => ({ severity: 'error', ...problem }));
    super(diagnostics.map(({ span, message }) => (span ? `${describeSpan(span)} ${message}` : message)).join('\n'));
    this.name = new.target.name;
    this.diagnostics = diagnostics;
  }
}

/** A policy, test or check failed. */
export class PolicyError extends VapcError {
  readonly exitCode = 1;
}

/** Bad usage or unreadable input. */
export class InputError extends VapcError {
  readonly exitCode = 2;
}

/** `file:line:column`, as far as these are known. */
export function describeSpan({ file, line, column }: Span): string {
  return [file, line, line && column].filter(Boolean).join(':');
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}

/** The message of whatever was thrown. */
export function causeOf(thrown: unknown): string {
  const message = (thrown as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(thrown);
}
