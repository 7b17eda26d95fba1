/** Writes literals so that any text stays text, and nothing in them is invisible. */

const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  '\\': '\\\\',
  "'": "\\'",
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
};

/** Controls, format characters, lone surrogates, unassigned code points, and every space but the plain one. */
const INVISIBLE = /(?! )[\p{C}\p{Z}]/u;
const NEEDS_ESCAPE = new RegExp(`[\\\\']|${INVISIBLE.source}`, 'gu');

const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');

export function quoteString(text: string): string {
  const isRawBetter = text.includes('\\') && !text.includes("'") && !text.endsWith('\\') && !INVISIBLE.test(text);
  return isRawBetter ? `r'${text}'` : `'${text.replace(NEEDS_ESCAPE, escape)}'`;
}

function escape(character: string): string {
  const code = character.codePointAt(0)!;
  // CEL has no lone surrogates; Go reads one from JSON as the replacement character.
  if (code >= 0xd800 && code <= 0xdfff) return '\\ufffd';
  return SHORT_ESCAPES[character] ?? (code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`);
}

export function quoteBytes(bytes: Uint8Array): string {
  const spell = (byte: number): string => {
    const character = String.fromCharCode(byte);
    return SHORT_ESCAPES[character] ?? (byte >= 0x20 && byte < 0x7f ? character : `\\x${hex(byte, 2)}`);
  };
  return `b'${Array.from(bytes, spell).join('')}'`;
}

/** CEL has no literal for a double that is not finite, so that is a conversion. */
export function doubleLiteral(value: number): string {
  if (!Number.isFinite(value)) return `double('${value}')`;
  const text = Object.is(value, -0) ? '-0' : String(value);
  return /[.e]/.test(text) ? text.replace('e+', 'e') : `${text}.0`;
}
