/**
 * Regular expressions with RE2's syntax and meaning, in time linear in the text.
 * Most patterns meet only short texts, which JavaScript's own engine matches faster; re2js loads when one does not.
 */
import { createRequire } from 'node:module';
import type * as Re2js from 're2js';
import { ValueError } from '../value-error.js';
import { nativeEquivalent, type NativeRegex } from './native.js';

const MOST_CACHED = 1000;
const cache = new Map<string, Regex>();

export class Regex {
  private readonly native: NativeRegex | undefined;
  private linear: Re2js.RE2JS | undefined;

  private constructor(private readonly pattern: string) {
    this.native = nativeEquivalent(pattern);
    if (this.native === undefined) this.linear = compileLinear(pattern);
  }

  /** Fails with the server's message if `pattern` is not RE2. */
  static compile(pattern: string): Regex {
    let regex = cache.get(pattern);
    if (regex === undefined) {
      if (cache.size === MOST_CACHED) cache.clear();
      cache.set(pattern, (regex = new Regex(pattern)));
    }
    return regex;
  }

  /** Whether any part of `text` matches. */
  test(text: string): boolean {
    return (this.nativeFor(text) ?? this.engine()).test(text);
  }

  /** The leftmost match, or `''`. */
  find(text: string): string {
    const native = this.nativeFor(text);
    return (native ? native.exec(text)?.[0] : this.findAll(text, 1)[0]) ?? '';
  }

  /** A negative limit is none. An empty match directly after another match does not count. */
  findAll(text: string, limit = -1): string[] {
    const found: string[] = [];
    const matcher = this.engine().matcher(text);
    for (let from = 0, previousEnd = -1; found.length !== limit && from <= text.length && matcher.find(from);) {
      const [start, end] = [matcher.start(), matcher.end()];
      if (end !== previousEnd) found.push(text.slice(start, end));
      from = end > from ? end : from + ((text.codePointAt(from) ?? 0) > 0xffff ? 2 : 1);
      previousEnd = end;
    }
    return found;
  }

  private nativeFor(text: string): RegExp | undefined {
    return this.native !== undefined && text.length <= this.native.longestText ? this.native.regExp : undefined;
  }

  private engine(): Re2js.RE2JS {
    return (this.linear ??= compileLinear(this.pattern));
  }
}

export function compileLinear(pattern: string): Re2js.RE2JS {
  const { RE2JS, RE2JSSyntaxException } = createRequire(import.meta.url)('re2js') as typeof Re2js;
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    throw new ValueError(`error parsing regexp: ${error.error}: \`${error.input ?? ''}\``);
  }
}
