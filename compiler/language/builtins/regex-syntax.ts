/** Translates a JavaScript regular expression to RE2, the API server's dialect, or says what RE2 lacks. */
import { parseRegExpLiteral, type AST } from '@eslint-community/regexpp';
import { refusals, type Refusal } from '../lower/refusal.js';
import { isSurrogate, surrogatesIn, triesEmptyEarly } from './regex-analysis.js';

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
  if (regex.sticky) refuse(refusals.regex('flag `y`', 'start the pattern with `^`: `/^a/.test(text)`'));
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
    return alternatives.map(({ elements }) => this.sequence(elements)).join('|');
  }

  private sequence(elements: readonly AST.Element[]): string {
    let written = '';
    for (let i = 0; i < elements.length; i++) {
      const [node, next] = [elements[i]!, elements[i + 1]];
      // Without `u`, the parser reads a character beyond U+FFFF as its two halves.
      const pair =
        !this.isUnicode &&
        node.type === 'Character' &&
        next?.type === 'Character' &&
        String.fromCharCode(node.value, next.value);
      const isWhole = pair && [...pair].length === 1;
      written += isWhole ? pair : this.element(node);
      if (isWhole) i++;
    }
    return written;
  }

  private get isUnicode(): boolean {
    return /[uv]/.test(this.regex.flags);
  }

  private refuseHalf(): never {
    return this.refuse(
      refusals.regex(
        'halves of a character beyond U+FFFF',
        'add the flag `u`, and write whole characters: `/[\\u{1f600}-\\u{1f64f}]/u`',
      ),
    );
  }

  /** Without `u`, a class that has all the surrogates matches every character beyond U+FFFF, by its halves. */
  private astralRange({ elements }: AST.CharacterClass): string {
    const surrogates = this.isUnicode ? 'none' : surrogatesIn(elements);
    if (surrogates === 'some') this.refuseHalf();
    const hasThem = elements.some((member) => member.type === 'CharacterSet' && member.negate);
    return surrogates === 'all' && !hasThem ? String.raw`\x{10000}-\x{10ffff}` : '';
  }

  private element(node: AST.Element): string {
    switch (node.type) {
      case 'Character': {
        if (isSurrogate(node.value)) this.refuseHalf();
        const cases = this.otherCases(node.value, node.value);
        return cases ? `[${escaped(node.value, true)}${cases}]` : escaped(node.value, false);
      }
      case 'CharacterSet':
        if (node.kind === 'any') return this.regex.dotAll ? '(?s:.)' : `[^${LINE_ENDS}]`;
        return node.kind === 'space' ? `[${node.negate ? '^' : ''}${WHITE_SPACE}]` : this.member(node);
      case 'CharacterClass':
        if (node.elements.length === 0) return node.negate ? '(?s:.)' : String.raw`[^\x00-\x{10ffff}]`;
        return `[${node.negate ? '^' : ''}${this.members(node)}]`;
      case 'Group':
        if (node.raw[2] !== ':') this.refuse(refusals.regex('flags on a group', 'put the flag on the whole pattern'));
        return `(?:${this.alternatives(node)})`;
      case 'CapturingGroup':
        return `(${this.alternatives(node)})`;
      case 'Quantifier':
        if (Math.max(node.min, Number.isFinite(node.max) ? node.max : 0) > MOST_REPEATS) {
          this.refuse(
            refusals.regex(
              `counts above ${MOST_REPEATS}`,
              'use `*`, and test the length beside it: `/^a*$/.test(text) && text.length <= 2000`',
            ),
          );
        }
        if (this.use === 'find' && node.max > node.min && triesEmptyEarly(node.element)) {
          this.refuse(
            refusals.regex(
              "rule like JavaScript's for repeating an empty match",
              'make the repeated part match at least one character: `text.match(/(?:a|b)*/)?.[0]`',
            ),
          );
        }
        // RE2 reads `{01}` as text.
        return this.element(node.element) + node.raw.slice(node.element.raw.length).replace(/\b0+(?=\d)/g, '');
      case 'Assertion':
        return this.assertion(node);
      case 'Backreference':
        return this.refuse(
          refusals.regex(
            'back-references',
            "take the text apart, and compare the pieces: `text.split('-')[0] === text.split('-')[1]`",
          ),
        );
      default:
        return this.refuse(refusals.regex('set operations', 'list the characters'));
    }
  }

  private assertion(node: AST.Assertion): string {
    if (node.kind === 'word') {
      // With both flags, JavaScript takes the Kelvin sign and the long s for word characters.
      if (this.isUnicode && this.regex.ignoreCase)
        this.refuse(refusals.regex(`\`${node.raw}\` as it is with the flags \`iu\``, 'drop the `u`'));
      return node.raw;
    }
    if (node.kind !== 'start' && node.kind !== 'end') {
      return this.refuse(
        refusals.regex(
          'look-ahead or look-behind, and this one cannot be written without',
          'match the neighbour too, and read a group: `text.match(/(\\d+)Mi/)?.[1]`',
        ),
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
          "test each line: `text.split('\\n').some((line) => /^a$/.test(line))`",
        ),
      );
    }
    return `(?:${node.raw}|[${LINE_ENDS}])`;
  }

  private members(node: AST.CharacterClass): string {
    const astral = this.astralRange(node);
    const written = node.elements.map((each) => this.member(each)).join('');
    // A `-` is plain only at the start or the end of the class.
    return astral && written.startsWith('-') ? `${astral}\\${written}` : astral + written;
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
    if (node.negate && this.regex.ignoreCase)
      this.refuse(refusals.regex('`\\P` as it is with the flag `i`', 'drop the `i`'));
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
