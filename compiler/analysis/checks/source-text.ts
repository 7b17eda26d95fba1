import { readText, VapcError, type Span } from '#base';

/** Looks up the source code at a span. Each file is read once, and one that cannot be read counts as empty. */
export class SourceText {
  private readonly files = new Map<string, readonly string[]>();

  linesOf(file: string): readonly string[] {
    const lines = this.files.get(file) ?? readLines(file);
    this.files.set(file, lines);
    return lines;
  }

  /** The code at a span, joined into one line. */
  at({ file, line = 0, column = 1, endLine = line, endColumn }: Span): string {
    const lines = line === 0 ? [] : this.linesOf(file).slice(line - 1, endLine);
    const cut = lines.map((text, index) =>
      text.slice(index === 0 ? column - 1 : 0, index === lines.length - 1 && endColumn ? endColumn - 1 : undefined),
    );
    return oneLine(cut.join('\n'));
  }
}

export function oneLine(text: string): string {
  const lines = text.split('\n').map((line) => line.trim());
  return lines
    .reduce(
      (joined, line) => joined + (/[([]$/.test(joined.slice(-1)) || /^[.)\]]|^\?\./.test(line) ? '' : ' ') + line,
      '',
    )
    .trim();
}

export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
}

function readLines(file: string): string[] {
  try {
    return readText(file).split(/\r\n|\r|\n/);
  } catch (error) {
    if (error instanceof VapcError) return [];
    throw error;
  }
}
