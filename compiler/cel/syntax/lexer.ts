import { compilationFailed } from '../compile-error.js';
import { KEYWORDS } from '../names.js';

export interface Token {
  /** Punctuation and keywords are their own kind; the others are in the capitals that the server's messages use. */
  readonly kind: string;
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const ESCAPE = String.raw`\\(?:[abfnrtv"'\\?\x60]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})`;
const quoted = (q: string): string =>
  String.raw`[rR]${q}{3}[^]*?${q}{3}|[rR]${q}[^${q}\n\r]*${q}|` +
  String.raw`${q}{3}(?:${ESCAPE}|[^\\])*?${q}{3}|${q}(?:${ESCAPE}|[^\\${q}\n\r])*${q}`;
const STRING = `${quoted('"')}|${quoted("'")}`;

/** Ordered so that the first pattern to match is the longest. */
const PATTERNS = {
  SPACE: String.raw`[\t \r\n\f]+|//[^\n]*`,
  STRING,
  BYTES: `[bB](?:${STRING})`,
  IDENTIFIER: String.raw`[A-Za-z_]\w*`,
  NUM_FLOAT: String.raw`\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+`,
  NUM_UINT: String.raw`(?:0x[\da-fA-F]+|\d+)[uU]`,
  NUM_INT: String.raw`0x[\da-fA-F]+|\d+`,
  ESC_IDENTIFIER: String.raw`\x60[\w./ -]+\x60`,
  PUNCTUATION: String.raw`[=!<>]=|&&|\|\||[-<>[\]{}().,!?:+*/%]`,
};
const KINDS = Object.keys(PATTERNS);
const TOKEN = new RegExp(`(${Object.values(PATTERNS).join(')|(')})`, 'y');

/** As much as could have begun a token, and the character that ruled it out. */
const NEAR_TOKEN = new RegExp(String.raw`(?:(["'])(?:${ESCAPE}|[^\\\n\r])*\\?|[=&|]|\x60[\w./ -]*)?[^]?`, 'uy');

/** The tokens of `text`, and then one of the kind `<EOF>`. */
export function tokenise(text: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < text.length;) {
    TOKEN.lastIndex = start;
    const match = TOKEN.exec(text);
    if (match === null) throw unrecognised(text, start);
    const [spelling] = match;
    const kind = KINDS[match.indexOf(spelling, 1) - 1]!;
    const end = start + spelling.length;
    const isOwnKind = kind === 'PUNCTUATION' || KEYWORDS.has(spelling);
    if (kind !== 'SPACE') tokens.push({ kind: isOwnKind ? spelling : kind, text: spelling, start, end });
    start = end;
  }
  tokens.push({ kind: '<EOF>', text: '<EOF>', start: text.length, end: text.length });
  return tokens;
}

function unrecognised(text: string, start: number): Error {
  NEAR_TOKEN.lastIndex = start;
  const [spelling] = NEAR_TOKEN.exec(text)!;
  const message = `Syntax error: token recognition error at: '${spelling}'`;
  return compilationFailed([{ message, at: start, start, end: start + spelling.length }], text);
}
