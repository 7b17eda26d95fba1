/** RE2 patterns as JavaScript literals, where the two can be made to mean the same. */

const SPACE = String.raw`\t\n\f\r `;
const PIECE = /\\x[\da-f]{2}|\\.|\(\?P?<\w+>|\(\?.|\[\^?\]?|[^]/gi;

const OUTSIDE_CLASS: Readonly<Record<string, string>> = {
  // JavaScript's dot and `\s` cover other characters.
  '.': String.raw`[^\n]`,
  '\\s': `[${SPACE}]`,
  '\\S': `[^${SPACE}]`,
  '\\A': '^',
  '\\z': '$',
  '/': '\\/',
  '(?:': '(?:',
};

export function regexLiteral(pattern: string, flags = ''): string | undefined {
  const ignoresCase = pattern.startsWith('(?i)');
  if (/[^ -~]|\[:|\[\^?\]/.test(pattern)) return undefined;
  let source = '';
  let isInClass = false;
  for (const [piece] of pattern.slice(ignoresCase ? 4 : 0).matchAll(PIECE)) {
    const translated = translate(piece, isInClass);
    if (translated === undefined) return undefined;
    source += translated;
    isInClass = piece.startsWith('[') || (isInClass && piece !== ']');
  }
  return `/${source || '(?:)'}/${flags}${ignoresCase ? 'i' : ''}`;
}

function translate(piece: string, isInClass: boolean): string | undefined {
  if (isInClass && piece === '\\s') return SPACE;
  if (!isInClass && Object.hasOwn(OUTSIDE_CLASS, piece)) return OUTSIDE_CLASS[piece];
  if (piece.startsWith('\\')) return /^\\(?:[dDwWbBtnrfv]|x..|\W)$/.test(piece) ? piece : undefined;
  if (!piece.startsWith('(?')) return piece;
  return !isInClass && piece.endsWith('>') ? '(' : undefined;
}
