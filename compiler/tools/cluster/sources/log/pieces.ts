/** Cuts a log into pieces that can each be parsed alone, so that a log of any length is read in flat memory. */
import { MAX_TEXT_BYTES } from '#base';

export interface LogPiece {
  readonly bytes: Buffer;
  readonly line: number;
  /** In bytes, from 1. */
  readonly column: number;
}

export interface Splitter {
  /** The pieces that `chunk` completes. */
  split(chunk: Buffer): LogPiece[];
  /** What is left at the end of the file. */
  finish(): LogPiece[];
  /** The line that has been reached. */
  readonly line: number;
  /** Whether a list of records, or the object around it, has begun and not ended. */
  readonly isInList: boolean;
}

/** Thrown for a piece of more than `MAX_TEXT_BYTES`. */
export class PieceTooLarge extends Error {}

/** The keys under which exports hold their list of records. */
export const RECORD_LISTS = ['items', 'events', 'logEvents', 'results', 'records', 'Records', 'entries'];

const LIST_KEY = new RegExp(`"(?:${RECORD_LISTS.join('|')})"\\s*:\\s*$`);
const PLAIN_EVENT = Buffer.from('{"kind":"Event",');
const [NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** The bytes of the piece that is being read, which may span chunks. */
class HeldBytes {
  private parts: Buffer[] = [];
  private length = 0;

  add(part: Buffer): void {
    this.parts.push(part);
    this.length += part.length;
    if (this.length > MAX_TEXT_BYTES) throw new PieceTooLarge();
  }

  /** The text that `last` ends, as far back as a key can begin. */
  endWith(last: Buffer): string {
    return Buffer.concat([...this.parts.slice(-64), last].map((part) => part.subarray(-64))).toString('latin1');
  }

  take(last: Buffer = Buffer.alloc(0)): Buffer {
    const whole = this.parts.length === 0 ? last : Buffer.concat([...this.parts, last]);
    [this.parts, this.length] = [[], 0];
    return whole;
  }
}

/**
 * A piece is a JSON value at the top level, an item of an array there or of an export's list of records, or else a line.
 * It only counts brackets, and leaves it to the parser to find faults. A line that is cut short costs only that line.
 */
export class JsonSplitter implements Splitter {
  line = 1;
  private state: 'between' | 'line' | 'value' = 'between';
  private readonly held = new HeldBytes();
  /** Where the line begins, counted from the start of the current chunk. */
  private lineStart = 0;
  private start = { line: 1, column: 1 };
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private isAfterNewline = false;
  /** The list whose items are being read. `isMember` says that it lies in an object, which goes on after it. */
  private list?: { readonly line: number; readonly isMember: boolean };
  /** The value is only the rest of an object whose list has been read. */
  private isRemainder = false;
  private pieces: LogPiece[] = [];

  get isInList(): boolean {
    return this.list !== undefined || this.isRemainder;
  }

  split(chunk: Buffer): LogPiece[] {
    for (let at = 0; at < chunk.length;) {
      if (this.state === 'between') at = this.findStart(chunk, at);
      else at = this.state === 'line' ? this.readLine(chunk, at) : this.readValue(chunk, at);
    }
    this.lineStart -= chunk.length;
    return this.pieces.splice(0);
  }

  finish(): LogPiece[] {
    if (this.state !== 'between') this.emit();
    return this.pieces.splice(0);
  }

  private findStart(chunk: Buffer, at: number): number {
    const byte = chunk[at]!;
    if (byte === NEWLINE) this.countLine(at);
    if (byte <= SPACE || BYTE_ORDER_MARK.includes(byte) || (this.list && byte === COMMA)) return at + 1;
    if (byte === OPEN_LIST && !this.list && this.opensList(chunk, at)) {
      this.list = { line: this.line, isMember: false };
      return at + 1;
    }
    this.start = { line: this.line, column: at - this.lineStart + 1 };
    if (byte === CLOSE_LIST && this.list) {
      if (this.list.isMember) [this.state, this.depth, this.isRemainder] = ['value', 1, true];
      this.list = undefined;
      return at + 1;
    }
    // The server's own lines are the bulk of most logs, and need no counting.
    const isPlain = !this.list && PLAIN_EVENT.equals(chunk.subarray(at, at + PLAIN_EVENT.length));
    const isValue = byte === OPEN_MAP || (this.list && (byte === OPEN_LIST || byte === QUOTE));
    this.state = isValue && !isPlain ? 'value' : 'line';
    return at;
  }

  /** Not so for the end of a line such as `["10.0.0.1"],"userAgent":…`, with which a log from `tail -c` may begin. */
  private opensList(chunk: Buffer, at: number): boolean {
    return /^\[\s*(?:[[{\]]|"\{|"?$)/.test(chunk.toString('latin1', at, at + 256));
  }

  private readLine(chunk: Buffer, from: number): number {
    const end = chunk.indexOf(NEWLINE, from);
    if (end < 0) this.held.add(chunk.subarray(from));
    else this.emit(chunk.subarray(from, end));
    return end < 0 ? chunk.length : end;
  }

  private readValue(chunk: Buffer, from: number): number {
    for (let at = from; at < chunk.length; at++) {
      const byte = chunk[at]!;
      if (byte === NEWLINE) {
        if (this.isInString) return this.giveUp(chunk, from, at);
        this.countLine(at);
        this.isAfterNewline = true;
        continue;
      }
      if (this.isInString) {
        this.isInString = this.isEscaped || byte !== QUOTE;
        this.isEscaped = !this.isEscaped && byte === BACKSLASH;
      } else if (byte === QUOTE) {
        this.isInString = true;
      } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
        // Inside a value, a writer indents. So this is the next line of JSON Lines.
        if (byte === OPEN_MAP && this.isAfterNewline && this.line === this.start.line + 1)
          return this.giveUp(chunk, from, at);
        const isTopMember = byte === OPEN_LIST && this.depth === 1 && !this.list;
        if (isTopMember && LIST_KEY.test(this.held.endWith(chunk.subarray(from, at)))) {
          this.reset();
          this.held.take();
          this.list = { line: this.line, isMember: true };
          return at + 1;
        }
        this.depth++;
      } else if (byte === CLOSE_MAP || byte === CLOSE_LIST) {
        this.depth--;
      }
      this.isAfterNewline = false;
      if (this.depth === 0 && !this.isInString) {
        this.emit(chunk.subarray(from, at + 1));
        return at + 1;
      }
    }
    this.held.add(chunk.subarray(from));
    return chunk.length;
  }

  /** The value's line was cut short. So was its list, if that began on the same line. */
  private giveUp(chunk: Buffer, from: number, at: number): number {
    if (this.list?.line === this.start.line) this.list = undefined;
    this.emit(chunk.subarray(from, at));
    return at;
  }

  private emit(last?: Buffer): void {
    const bytes = this.held.take(last);
    if (!this.isRemainder) this.pieces.push({ bytes, ...this.start });
    this.reset();
  }

  private reset(): void {
    [this.state, this.depth] = ['between', 0];
    this.isInString = this.isEscaped = this.isAfterNewline = this.isRemainder = false;
  }

  private countLine(newline: number): void {
    this.line++;
    this.lineStart = newline + 1;
  }
}

/** A piece is a YAML document. `gcloud logging read` prints these unless it is told otherwise. */
export class YamlSplitter implements Splitter {
  readonly isInList = false;
  line = 1;
  private firstLine = 1;
  private readonly document = new HeldBytes();
  private readonly lastLine = new HeldBytes();

  split(chunk: Buffer): LogPiece[] {
    const pieces: LogPiece[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end, this.line++) {
      const line = this.lastLine.take(chunk.subarray(start, end));
      if (/^---\s/.test(line.toString('latin1', 0, 4))) pieces.push(...this.finish());
      this.document.add(line);
    }
    this.lastLine.add(chunk.subarray(start));
    return pieces;
  }

  finish(): LogPiece[] {
    const piece = { bytes: this.document.take(this.lastLine.take()), line: this.firstLine, column: 1 };
    this.firstLine = this.line;
    return [piece];
  }
}
