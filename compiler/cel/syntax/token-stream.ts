import type { Positioned } from '../ast.js';
import { compilationFailed, type CompileError } from '../compile-error.js';
import { tokenise, type Token } from './lexer.js';

/** The parser's place in the tokens, and its errors in the words of the server's parser. */
export class TokenStream {
  readonly #tokens: readonly Token[];
  #position = 0;

  constructor(readonly text: string) {
    this.#tokens = tokenise(text);
  }

  /** Where the last token taken ends. */
  get end(): number {
    return this.#tokens[this.#position - 1]?.end ?? 0;
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#tokens.at(-1)!;
  }

  take(): Token {
    const token = this.peek();
    this.#position++;
    return token;
  }

  accept(kind: string): boolean {
    const found = this.peek().kind === kind;
    if (found) this.#position++;
    return found;
  }

  expect(kind: string): Token {
    if (this.peek().kind === kind) return this.take();
    const isUnclosed = this.peek().kind === '<EOF>' && ')]}'.includes(kind);
    if (isUnclosed) throw this.error(`Syntax error: missing '${kind}' at '<EOF>'`, this.peek());
    throw this.unexpected(/^[<A-Z]/.test(kind) ? kind : `'${kind}'`, (next) => next === kind);
  }

  /** `fits` tells whether the token after this one would have done, which makes this one extraneous. */
  unexpected(wanted: string, fits: (kind: string) => boolean): CompileError {
    const token = this.peek();
    const fault = token.kind !== '<EOF>' && fits(this.peek(1).kind) ? 'extraneous' : 'mismatched';
    return this.error(`Syntax error: ${fault} input '${oneLine(token.text)}' expecting ${wanted}`, token);
  }

  /** The tokens from `start` up to the next one lead nowhere. */
  deadEnd(start: number): CompileError {
    const input = oneLine(this.text.slice(start, this.peek().end));
    return this.error(`Syntax error: no viable alternative at input '${input}'`, this.peek());
  }

  error(message: string, { start, end }: Positioned = {}, at = start): CompileError {
    return compilationFailed([{ message, at, start, end }], this.text);
  }
}

function oneLine(text: string): string {
  return text.replaceAll('\t', '\\t').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
}
