import type { DiagnosticId } from '../diagnostics/ids.js';
import { InputError, type Span } from '../diagnostics/diagnostic.js';
import { valueAt, type Document, type Part, type Path } from './document.js';
import type { Json } from '../json.js';

/** A whole outline takes many times the memory of its text, so a longer text is outlined only as deep as is asked. */
const LARGEST_OUTLINED_WHOLE = 2 ** 20;

/** Where a value stands in a text, and where its members do. */
export interface Outline {
  start: number;
  end: number;
  key?: Outline;
  members?: Map<string, Outline>;
}

/** A text with `\n` line ends, which turns offsets into places in its file. */
export class Source {
  private lineStarts?: number[];

  constructor(
    readonly text: string,
    readonly file: string,
    private readonly firstLine = 1,
  ) {}

  upTo(end: number): Source {
    return new Source(this.text.slice(0, end), this.file, this.firstLine);
  }

  span(start: number, end = start): Span {
    const [line, column] = this.position(start);
    if (end <= start) return { file: this.file, line, column };
    const [endLine, endColumn] = this.position(end);
    return { file: this.file, line, column, endLine, endColumn };
  }

  /** The text of a line, or '' if there is no such line. */
  lineAt(line: number): string {
    const starts = (this.lineStarts ??= lineStartsOf(this.text));
    const start = starts[line - this.firstLine];
    return start === undefined ? '' : this.text.slice(start, starts[line - this.firstLine + 1]).trimEnd();
  }

  error(id: DiagnosticId, message: string, offset: number, help?: string): InputError {
    return new InputError({ id, message, span: this.span(offset), ...(help !== undefined && { help }) });
  }

  private position(offset: number): [line: number, column: number] {
    const starts = (this.lineStarts ??= lineStartsOf(this.text));
    let low = 0;
    for (let high = starts.length - 1; low < high;) {
      const middle = Math.ceil((low + high) / 2);
      if (starts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return [this.firstLine + low, offset - starts[low]! + 1];
  }
}

/** A document whose places are worked out only when one is asked for, which most runs never do. */
export class SourceDocument implements Document {
  readonly file: string;
  private outline?: { readonly root: Outline; readonly depth: number };

  constructor(
    readonly value: Json,
    private readonly source: Source,
    private readonly readOutline: (depth: number) => Outline,
    /** A cheaper way to one of a `List`'s items, where there is one. */
    private readonly outlineItem?: (index: number) => Outline | undefined,
  ) {
    this.file = source.file;
  }

  span(path: Path = [], part: Part = 'value'): Span {
    const [field, index] = path;
    const item = this.isLong && field === 'items' && typeof index === 'number' && this.outlineItem?.(index);
    let place = item || this.outlineTo(path.length);
    for (const step of path.slice(item ? 2 : 0)) {
      const member = place.members?.get(String(step));
      if (member === undefined) return this.source.span(...bounds(place.key ?? place));
      place = member;
    }
    if (part === 'key' || place.end <= place.start) return this.source.span(...bounds(place.key ?? place));
    const value = valueAt(this.value, path);
    if (part === 'value' || typeof value !== 'string') return this.source.span(...bounds(place));
    const spelling = this.source.text.slice(...bounds(place));
    const last = Math.max(part.start, (part.end ?? 0) - 1);
    return this.source.span(
      place.start + offsetInSpelling(spelling, value, part.start),
      place.start + offsetInSpelling(spelling, value, last) + 1,
    );
  }

  commentAbove(path: Path): string | undefined {
    if (valueAt(this.value, path) === undefined) return undefined;
    return /^\s*# ?(.*)/.exec(this.source.lineAt(this.span(path).line! - 1))?.[1];
  }

  private get isLong(): boolean {
    return this.source.text.length > LARGEST_OUTLINED_WHOLE;
  }

  private outlineTo(wanted: number): Outline {
    const depth = this.isLong || wanted === 0 ? wanted : Infinity;
    if (this.outline === undefined || this.outline.depth < depth)
      this.outline = { root: this.readOutline(depth), depth };
    return this.outline.root;
  }
}

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

function bounds({ start, end }: Outline): [number, number] {
  return [start, end];
}

/** Quoting and folding add characters and change white space, but keep the others in their order. */
function offsetInSpelling(spelling: string, value: string, index: number): number {
  let next = /^(?:[|>].*\n|["'])/.exec(spelling)?.[0].length ?? 0;
  let found = next;
  for (let i = 0; i < value.length; i++) {
    const at = /\s/.test(value[i]!) ? -1 : spelling.indexOf(value[i]!, next);
    if (at < 0) continue;
    [found, next] = [at, at + 1];
    if (i >= index) break;
  }
  return found;
}
