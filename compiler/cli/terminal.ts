import { once } from 'node:events';
import { styleText } from 'node:util';
import { codeLinesOf, renderDiagnostic, type Diagnostic, type Paint } from '#base';

/** Colours only for a terminal, and never when NO_COLOR is set. */
export function painterFor(stream: NodeJS.WriteStream): Paint {
  const coloured = stream.isTTY && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb';
  return coloured ? (style, text) => styleText(style, text, { validateStream: false }) : (_, text) => text;
}

/** Prints a result, which goes to stdout. */
export function printResult(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

/** Prints a part of a long result, and waits while the reader is behind. */
export async function printStreamed(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** Prints what is not a result, which goes to stderr. */
export function printStatus(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** Passes on what a credential plugin says. No newline is added, since it may be a prompt. */
export function printPluginOutput(text: string): void {
  process.stderr.write(text);
}

export function printWarning(warning: Diagnostic): void {
  printDiagnostics([warning]);
}

export function printDiagnostics(
  diagnostics: readonly Diagnostic[],
  stream: NodeJS.WriteStream = process.stderr,
): void {
  const files = new Map<string, readonly string[]>();
  const sourceLine = (file: string, line: number): string | undefined => {
    if (!files.has(file)) files.set(file, codeLinesOf(file));
    return files.get(file)?.[line - 1];
  };
  const paint = painterFor(stream);
  for (const diagnostic of diagnostics) stream.write(`${renderDiagnostic(diagnostic, { sourceLine, paint })}\n\n`);
}
