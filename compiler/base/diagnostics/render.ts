import { describeSpan, type Diagnostic, type Span } from './diagnostic.js';
import { displayPath } from './paths.js';

export type Paint = (style: 'red' | 'yellow' | 'green' | 'cyan' | 'bold' | 'dim', text: string) => string;

export interface RenderOptions {
  /** The text of a line of a file, for code frames. */
  readonly sourceLine?: (file: string, line: number) => string | undefined;
  readonly paint?: Paint;
}

const FRAME_WIDTH = 160;

/** Escapes control characters, so that text from a user's file cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function renderDiagnostic(diagnostic: Diagnostic, options: RenderOptions = {}): string {
  const { id, severity, message, span, notes = [], help } = diagnostic;
  const paint: Paint = options.paint ?? ((_, text) => text);
  const colour = severity === 'error' ? 'red' : 'yellow';
  const place = (at?: Span): string => (at ? `${printable(describeSpan({ ...at, file: displayPath(at.file) }))} ` : '');
  const frame = (at?: Span): string[] => codeFrame(at, options, (marks) => paint(colour, marks));
  return [
    `${place(span)}${paint(colour, `${severity}[${id}]`)}: ${hanging(message)}`,
    ...frame(span),
    ...notes.flatMap((note) => [`  ${place(note.span)}${hanging(note.message)}`, ...frame(note.span)]),
    ...(help === undefined ? [] : [`  ${paint('cyan', 'help')}: ${hanging(help)}`]),
  ].join('\n');
}

function hanging(text: string): string {
  return printable(text).replaceAll('\n', '\n    ');
}

function codeFrame(span: Span | undefined, options: RenderOptions, mark: (marks: string) => string): string[] {
  const whole = span?.line === undefined ? undefined : options.sourceLine?.(span.file, span.line);
  if (span === undefined || whole === undefined || whole.trim() === '') return [];

  // A line of JSON or minified code can be megabytes long, so only the part around the column is shown.
  const column = (span.column ?? 1) - 1;
  const from = column < FRAME_WIDTH - 20 ? 0 : column - FRAME_WIDTH / 2;
  const text = whole.slice(from, from + FRAME_WIDTH).replace(/\p{Cc}/gu, ' ');
  const gutter = `  ${span.line} | `;
  const source = `${gutter}${text.trimEnd()}${whole.length > from + FRAME_WIDTH ? '…' : ''}`;
  if (span.column === undefined) return [source];

  const end = (span.endLine ?? span.line) === span.line ? (span.endColumn ?? span.column + 1) - 1 : whole.length;
  const width = Math.max(1, Math.min(end - from, text.trimEnd().length) - (column - from));
  return [source, ' '.repeat(gutter.length + column - from) + mark('^'.repeat(width))];
}
