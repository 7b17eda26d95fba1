/** Text as Go's standard library treats it, which shows in the API server's results and messages. */
import { isUtf8 } from 'node:buffer';

const NAMED_ESCAPES: Readonly<Record<string, string>> = {
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
  '"': '\\"',
  '\\': '\\\\',
};

const SPACE = /\p{White_Space}/u;

/** The two-character escape of a control character, a double quote or a backslash. */
export function namedEscape(character: string): string | undefined {
  return NAMED_ESCAPES[character];
}

/** Go's `%q`. */
export function goQuote(text: string): string {
  return `"${escapeUnprintable(text)}"`;
}

/** Go's `%q` for bytes that need not be UTF-8. */
export function goQuoteBytes(bytes: Uint8Array): string {
  let quoted = '';
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    const unit = Buffer.from(bytes.subarray(at, (at += length ?? 1)));
    quoted += length === undefined ? `\\x${unit.toString('hex')}` : escapeUnprintable(unit.toString());
  }
  return `"${quoted}"`;
}

function escapeUnprintable(text: string): string {
  return text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return namedEscape(character) ?? `\\${letter}${code.toString(16).padStart(digits, '0')}`;
  });
}

/** Go's `strings.TrimSpace`. Unlike JavaScript's `trim`, it takes U+0085 and leaves U+FEFF. */
export function trimSpace(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** The text before and after the first `separator`. There is no second part if there is no separator. */
export function cut(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + separator.length)];
}

/** Go's `strings.SplitN`: the last part holds the rest, and a negative limit is none. */
export function splitAtMost(text: string, separator: string, limit: number): string[] {
  if (limit === 0) return [];
  const parts = separator === '' ? Array.from(text) : text.split(separator);
  if (limit > 0 && parts.length > limit) parts.push(parts.splice(limit - 1).join(separator));
  return parts;
}

/** The shortest decimal that reads back as `value`, with no exponent. */
export function plainDecimal(value: number): string {
  const match = /^(-?)(\d)\.?(\d*)e([+-]\d+)$/.exec(String(value));
  if (match === null) return String(value);
  const [, sign = '', first = '', rest = ''] = match;
  const exponent = Number(match[4]);
  return sign + (exponent < 0 ? `0.${'0'.repeat(-exponent - 1)}${first}${rest}` : first + rest.padEnd(exponent, '0'));
}
