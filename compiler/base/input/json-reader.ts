import type { InputError } from '../diagnostics/diagnostic.js';
import { setOwn, WholeDouble, type Json, type JsonObject } from '../json.js';
import { MAX_JSON_DEPTH } from './limits.js';
import type { Outline, Source } from './source.js';

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?/y;
// eslint-disable-next-line no-control-regex -- JSON forbids these characters in a string.
const STRING_STOP = /["\\\0-\x1f]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const WORDS = [true, false, null];

interface OpenCollection {
  readonly value: Json[] | JsonObject;
  readonly outline?: Outline;
  key: string;
  keyOutline?: Outline;
}

/**
 * Reads JSON where `JSON.parse` will not do: it keeps every number as the server does, says where an error is, and
 * can outline the text. It does not recurse, so that the limit of nesting is the only one.
 */
export class JsonReader {
  /** That of the value that was last read, if outlines were asked for. */
  outline?: Outline;
  private readonly text: string;

  constructor(
    private readonly source: Source,
    public offset = 0,
    /** Asks for an outline this many levels deep. Values below that are read, but not kept. */
    private readonly outlineDepth?: number,
  ) {
    this.text = source.text;
  }

  /** Reads one value, and stops right after it. */
  read(): Json {
    const open: OpenCollection[] = [];
    for (;;) {
      const first = this.peek();
      let outline = open.length <= (this.outlineDepth ?? -1) ? { start: this.offset, end: this.offset } : undefined;
      let value: Json;
      if (first === '{' || first === '[') {
        if (open.length >= MAX_JSON_DEPTH) throw this.tooDeep();
        this.offset++;
        value = first === '{' ? {} : [];
        if (!this.take(first === '{' ? '}' : ']')) {
          open.push(this.beginMember({ value, outline, key: '' }));
          continue;
        }
      } else {
        value = first === '"' ? this.string() : this.numberOrWord();
      }

      for (;;) {
        if (outline) outline.end = this.offset;
        const parent = open.at(-1);
        if (parent === undefined) {
          this.outline = outline;
          return value;
        }
        if (outline || this.outlineDepth === undefined) addMember(parent, value, outline);
        if (this.take(',')) {
          this.beginMember(parent);
          break;
        }
        const closer = Array.isArray(parent.value) ? ']' : '}';
        if (!this.take(closer)) throw this.expected(`\`,\` or \`${closer}\``);
        ({ value, outline } = open.pop()!);
      }
    }
  }

  /** Fails unless only white space is left. */
  finish(): void {
    if (this.peek() !== undefined) throw this.expected('nothing after the value');
  }

  private beginMember(parent: OpenCollection): OpenCollection {
    if (Array.isArray(parent.value)) return parent;
    if (this.peek() !== '"') throw this.expected('a key in double quotes');
    const start = this.offset;
    parent.key = this.string();
    if (parent.outline) parent.keyOutline = { start, end: this.offset };
    if (!this.take(':')) throw this.expected('`:`');
    return parent;
  }

  private string(): string {
    const start = this.offset++;
    for (let hasEscapes = false; ; hasEscapes = true) {
      STRING_STOP.lastIndex = this.offset;
      this.offset = STRING_STOP.test(this.text) ? STRING_STOP.lastIndex - 1 : this.text.length;
      if (this.text[this.offset] === '"') {
        const spelling = this.text.slice(start, ++this.offset);
        return hasEscapes ? (JSON.parse(spelling) as string) : spelling.slice(1, -1);
      }
      if (this.text[this.offset] !== '\\') throw this.expected('the `"` that ends the string');
      ESCAPE.lastIndex = this.offset++;
      if (!ESCAPE.test(this.text)) throw this.expected('an escape such as `\\n` or `\\\\`');
      this.offset = ESCAPE.lastIndex;
    }
  }

  private numberOrWord(): Json {
    NUMBER.lastIndex = this.offset;
    const match = NUMBER.exec(this.text);
    if (match === null) {
      const word = WORDS.find((known) => this.text.startsWith(String(known), this.offset));
      if (word === undefined) throw this.expected('a value');
      this.offset += String(word).length;
      return word;
    }
    const [spelling, fraction, exponent] = match;
    const value = Number(spelling);
    if (!Number.isFinite(value)) throw this.source.error('bad-json', 'this number is too large', this.offset);
    this.offset += spelling.length;
    if (fraction === undefined && exponent === undefined) return integerValue(BigInt(spelling));
    return Number.isInteger(value) ? new WholeDouble(value) : value;
  }

  /** Skips white space, and gives the next character. */
  private peek(): string | undefined {
    let next = this.text[this.offset];
    while (next === ' ' || next === '\n' || next === '\t' || next === '\r') next = this.text[++this.offset];
    return next;
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.offset++;
    return true;
  }

  private expected(what: string): InputError {
    const next = this.text.codePointAt(this.offset);
    const offset = next === undefined ? this.text.trimEnd().length : this.offset;
    return this.source.error('bad-json', `this is not JSON: expected ${what}, but ${describeNext(next)}`, offset);
  }

  private tooDeep(): InputError {
    return this.source.error('too-deep', `this is nested more than ${MAX_JSON_DEPTH} levels deep`, this.offset);
  }
}

function describeNext(code: number | undefined): string {
  if (code === undefined) return 'the text ends';
  if (code === 10) return 'the line ends';
  const character = String.fromCodePoint(code);
  const isVisible = /[^\p{C}\p{Z}]/u.test(character);
  return `found ${isVisible ? `\`${character}\`` : `U+${code.toString(16).toUpperCase().padStart(4, '0')}`}`;
}

function addMember(parent: OpenCollection, value: Json, outline: Outline | undefined): void {
  if (parent.outline && outline) {
    outline.key = parent.keyOutline;
    const key = Array.isArray(parent.value) ? String(parent.value.length) : parent.key;
    (parent.outline.members ??= new Map()).set(key, outline);
  }
  if (Array.isArray(parent.value)) parent.value.push(value);
  else setOwn(parent.value, parent.key, value);
}

/** The server reads an integer that does not fit in 64 bits as a double. */
export function integerValue(integer: bigint): Json {
  const near = Number(integer);
  if (Number.isSafeInteger(near)) return near;
  return BigInt.asIntN(64, integer) === integer ? integer : new WholeDouble(near);
}
