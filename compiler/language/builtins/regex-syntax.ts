/** Translates a JavaScript regular expression to RE2, the API server's dialect, or says what RE2 lacks. */
import { parseRegExpLiteral, type AST } from '@eslint-community/regexpp';
import { refusals, type Refusal } from '../lower/refusal.js';

/** What `\s` and `trim` take for white space. RE2's own `\s` is only five of these. */
export const WHITE_SPACE = String.raw`\t-\r\pZ\x{feff}`;
const NOT_WHITE_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const LINE_ENDS = String.raw`\n\r\x{2028}\x{2029}`;
const MOST_REPEATS = 1000;

/** `test` only asks whether there is a match, so the pattern may consume more than JavaScript's does. */
export type RegexUse = 'test' | 'find';

export function parseRegex(regex: RegExp): AST.Pattern {
  return parseRegExpLiteral(regex).pattern;
}

export function toRe2(regex: RegExp, use: RegexUse, refuse: (refusal: Refusal) => never): string {
  if (regex.sticky) refuse(refusals.regex('flag `y`', 'start the pattern with `^`'));
  // Without `u`, JavaScript does not take the Kelvin sign for `k` or the long s for `s`, and RE2 always does.
  const isUnicode = /[uv]/.test(regex.flags);
  const writer = new Writer(regex, use, regex.ignoreCase && !isUnicode, refuse);
  return (regex.ignoreCase && isUnicode ? '(?i)' : '') + writer.alternatives(parseRegex(regex));
}

class Writer {
  constructor(
    private readonly regex: RegExp,
    private readonly use: RegexUse,
    private readonly spellsOutCase: boolean,
    private readonly refuse: (refusal: Refusal) => never,
  ) {}

  alternatives({ alternatives }: { alternatives: AST.Alternative[] }): string {
    const written = alternatives.map(({ elements }) => elements.map((each) => this.element(each)).join('')).join('|');
    // Without `u`, a character beyond U+FFFF is read as its two halves.
    return written.replace(/\\x\{(d[89ab]..)\}\\x\{(d[c-f]..)\}/g, (_, high: string, low: string) =>
      String.fromCharCode(parseInt(high, 16), parseInt(low, 16)),
    );
  }

  private element(node: AST.Element): string {
    switch (node.type) {
      case 'Character': {
        const cases = this.otherCases(node.value, node.value);
        return cases ? `[${escaped(node.value, true)}${cases}]` : escaped(node.value, false);
      }
      case 'CharacterSet':
        if (node.kind === 'any') return this.regex.dotAll ? '(?s:.)' : `[^${LINE_ENDS}]`;
        return node.kind === 'space' ? `[${node.negate ? '^' : ''}${WHITE_SPACE}]` : this.member(node);
      case 'CharacterClass':
        if (node.elements.length === 0) return node.negate ? '(?s:.)' : String.raw`[^\x00-\x{10ffff}]`;
        return `[${node.negate ? '^' : ''}${node.elements.map((each) => this.member(each)).join('')}]`;
      case 'Group':
        if (node.raw[2] !== ':') this.refuse(refusals.regex('flags on a group', 'put the flag on the whole pattern'));
        return `(?:${this.alternatives(node)})`;
      case 'CapturingGroup':
        return `(${this.alternatives(node)})`;
      case 'Quantifier':
        if (Math.max(node.min, Number.isFinite(node.max) ? node.max : 0) > MOST_REPEATS) {
          this.refuse(refusals.regex(`counts above ${MOST_REPEATS}`, 'use `*`, and test `length` beside the pattern'));
        }
        return this.element(node.element) + node.raw.slice(node.element.raw.length);
      case 'Assertion':
        return this.assertion(node);
      case 'Backreference':
        return this.refuse(refusals.regex('back-references', 'split the text, and compare the pieces with `===`'));
      default:
        return this.refuse(refusals.regex('set operations', 'list the characters'));
    }
  }

  private assertion(node: AST.Assertion): string {
    if (node.kind === 'word') return node.raw;
    if (node.kind !== 'start' && node.kind !== 'end') {
      return this.refuse(
        refusals.regex('look-ahead or look-behind', 'test two patterns, and join the results with `&&`'),
      );
    }
    if (!this.regex.multiline) return node.raw;
    const { parent } = node;
    const isOutermost =
      parent.type === 'Alternative' &&
      parent.parent.type === 'Pattern' &&
      parent.elements.at(node.kind === 'start' ? 0 : -1) === node;
    if (this.use !== 'test' || !isOutermost) {
      this.refuse(
        refusals.regex(
          "flag `m` with JavaScript's line ends",
          "split the text with `split('\\n')`, and test each line",
        ),
      );
    }
    return `(?:${node.raw}|[${LINE_ENDS}])`;
  }

  private member(node: AST.CharacterClassElement): string {
    if (node.type === 'Character')
      return escaped(node.value, true, isAtEdgeOfClass(node)) + this.otherCases(node.value, node.value);
    if (node.type === 'CharacterClassRange') {
      return `${escaped(node.min.value, true)}-${escaped(node.max.value, true)}${this.otherCases(node.min.value, node.max.value)}`;
    }
    if (node.type !== 'CharacterSet') return this.refuse(refusals.regex('set operations', 'list the characters'));
    if (node.kind === 'space') return node.negate ? NOT_WHITE_SPACE : WHITE_SPACE;
    if (node.kind !== 'property') return node.raw;
    const name = node.value ?? node.key;
    const isKnown = /^(Script|sc)$/.test(node.key)
      ? name.length > 4 || name === 'Han' || name === 'Thai'
      : /^([LMNPSZ][a-z]?|C[cfos]|Any)$/.test(name);
    if (!isKnown)
      this.refuse(
        refusals.regex(`property \`${name}\``, 'use a short category such as `\\p{L}`, or a script by its full name'),
      );
    return `\\${node.negate ? 'P' : 'p'}{${name}}`;
  }

  /** The characters outside `from..to` that match it when case is ignored, as the inside of a class. */
  private otherCases(from: number, to: number): string {
    if (!this.spellsOutCase) return '';
    const range = new RegExp(
      `[${[from, to].map((code) => `\\u${code.toString(16).padStart(4, '0')}`).join('-')}]`,
      'i',
    );
    const runs: [number, number][] = [];
    for (let code = 0x41; code <= (to < 0x80 ? 0x7a : 0xffff); code++) {
      if ((code >= from && code <= to) || !range.test(String.fromCharCode(code))) continue;
      if (runs.at(-1)?.[1] === code - 1) runs.at(-1)![1] = code;
      else runs.push([code, code]);
    }
    return runs.map(([a, b]) => (a === b ? escaped(a, true) : `${escaped(a, true)}-${escaped(b, true)}`)).join('');
  }
}

function isAtEdgeOfClass(node: AST.Character): boolean {
  return node.parent.type === 'CharacterClass' && [node.parent.elements[0], node.parent.elements.at(-1)].includes(node);
}

function escaped(code: number, isInClass: boolean, isAtEdge = false): string {
  const character = String.fromCodePoint(code);
  const named = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }[character];
  if (named) return named;
  if (!/[\p{L}\p{N}\p{P}\p{S} ]/u.test(character)) return `\\x{${code.toString(16)}}`;
  const special = isInClass ? (isAtEdge ? '\\[]^' : '\\[]^-') : '\\.+*?()|[]{}^$';
  return special.includes(character) ? `\\${character}` : character;
}
