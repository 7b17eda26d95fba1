import type { Literal } from '../ast.js';
import type { Token } from './lexer.js';

const SHORT_ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 };
const ESCAPE = /(\\(?:[0-3]..|[xX]..|u.{4}|U.{8}|.))/;

/** The literal that a token spells, or the server's reason for refusing it. */
export function readLiteral({ kind, text }: Token, negative: boolean): Literal | string {
  switch (kind) {
    case 'NUM_INT': {
      const value = negative ? -BigInt(text) : BigInt(text);
      return BigInt.asIntN(64, value) === value ? { kind: 'literal', type: 'int', value } : 'invalid int literal';
    }
    case 'NUM_UINT': {
      const value = BigInt(text.slice(0, -1));
      return BigInt.asUintN(64, value) === value ? { kind: 'literal', type: 'uint', value } : 'invalid uint literal';
    }
    case 'NUM_FLOAT': {
      const value = negative ? -Number(text) : Number(text);
      return Number.isFinite(value) ? { kind: 'literal', type: 'double', value } : 'invalid double literal';
    }
    case 'STRING':
      return readString(piecesOf(text));
    case 'BYTES':
      return readBytes(piecesOf(text.slice(1)));
    case 'null':
      return { kind: 'literal', type: 'null', value: null };
    default:
      return { kind: 'literal', type: 'bool', value: kind === 'true' };
  }
}

/** What lies between the quotes: plain text at the even places, and an escape at each odd one. */
function piecesOf(literal: string): string[] {
  const isRaw = /^r/i.test(literal);
  const quoted = (isRaw ? literal.slice(1) : literal).replace(/\r\n?/g, '\n');
  const quotes = /^("""|''')/.test(quoted) ? 3 : 1;
  const inner = quoted.slice(quotes, -quotes);
  return isRaw ? [inner] : inner.split(ESCAPE);
}

function codeOf(escape: string): number {
  const letter = escape[1]!;
  if (escape.length === 2) return SHORT_ESCAPES[letter] ?? letter.charCodeAt(0);
  return letter <= '3' ? parseInt(escape.slice(1), 8) : parseInt(escape.slice(2), 16);
}

function readString(pieces: readonly string[]): Literal | string {
  let value = '';
  for (const [i, piece] of pieces.entries()) {
    const code = i % 2 === 1 ? codeOf(piece) : undefined;
    if (code !== undefined && (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))) {
      return 'invalid unicode code point';
    }
    value += code === undefined ? piece : String.fromCodePoint(code);
  }
  return { kind: 'literal', type: 'string', value };
}

function readBytes(pieces: readonly string[]): Literal | string {
  if (pieces.some((piece, i) => i % 2 === 1 && /^\\u/i.test(piece))) return 'unable to unescape string';
  const parts = pieces.map((piece, i) => (i % 2 === 1 ? Buffer.of(codeOf(piece)) : Buffer.from(piece)));
  return { kind: 'literal', type: 'bytes', value: new Uint8Array(Buffer.concat(parts)) };
}
