/**
 * Translates a plain subset of RE2 to a JavaScript RegExp that finds the same matches. The subset is literals, classes,
 * groups, alternatives, `^`, `$`, a leading `(?i)`, and repetition of what cannot be empty. All of it is valid RE2.
 *
 * JavaScript backtracks, so each piece also carries a bound on the steps that this can take. The RegExp serves only
 * texts so short that the bound is under a fixed budget, which keeps matching as a whole linear.
 */
export interface NativeRegex {
  readonly regExp: RegExp;
  readonly longestText: number;
}

/** From one position in a text: at most how many ways there are to match, and how many steps it takes to try them all. */
interface Effort {
  readonly ways: number;
  readonly steps: number;
}

interface Piece {
  readonly source: string;
  readonly canBeEmpty: boolean;
  /** The product of nested repeat counts, which RE2 limits. */
  readonly copies: number;
  readonly effort: (length: number) => Effort;
}

const STEP_BUDGET = 100_000;
const TEXT_LENGTHS = [16_384, 4096, 1024, 256, 128, 64, 32];
const LONGEST_PATTERN = 500;
const MOST_COPIES = 1000;

const CHARACTER = /[^\\^$.|?*+()[\]{}]|\\[!-/:-@[-^`{-~nrt]/uy;
const CLASS_CHARACTER = /[^\\[\]-]|\\[!-/:-@[-^`{-~nrt]/uy;
const QUANTIFIER = /(?:[*+?]|\{(0|[1-9]\d{0,2})(,(0|[1-9]\d{0,2})?)?\})\??/y;
const CLASSES: Readonly<Record<string, string>> = { d: '0-9', w: '0-9A-Za-z_', s: '\\t\\n\\f\\r ' };
const CONTROLS: Readonly<Record<string, string>> = { '\\n': '\n', '\\r': '\r', '\\t': '\t' };

export function nativeEquivalent(pattern: string): NativeRegex | undefined {
  const ignoresCase = pattern.startsWith('(?i)');
  // The two engines know different versions of Unicode, and so fold other letters.
  if (pattern.length > LONGEST_PATTERN || (ignoresCase && /[^ -~]/.test(pattern))) return undefined;
  const whole = new Translator(pattern.slice(ignoresCase ? 4 : 0)).translate();
  if (whole === undefined) return undefined;
  const longestText = TEXT_LENGTHS.find((length) => whole.steps(length) <= STEP_BUDGET);
  return longestText ? { regExp: new RegExp(whole.source, ignoresCase ? 'iu' : 'u'), longestText } : undefined;
}

class Translator {
  private at = 0;

  constructor(private readonly pattern: string) {}

  translate(): { source: string; steps: (length: number) => number } | undefined {
    const options = this.alternatives();
    if (options === undefined || this.at < this.pattern.length) return undefined;
    // A search starts anew at each position, where an anchored alternative fails at once.
    const stepsOf = ({ source, effort }: Piece, length: number): number =>
      source.startsWith('^') ? effort(length).steps + length : effort(length).steps * (length + 1);
    return { source: choice(options).source, steps: (length) => sum(options.map((each) => stepsOf(each, length))) };
  }

  private alternatives(): Piece[] | undefined {
    const options: Piece[] = [];
    do {
      const pieces: Piece[] = [];
      while (!['', '|', ')'].includes(this.pattern.charAt(this.at))) {
        const piece = this.term();
        if (piece === undefined) return undefined;
        pieces.push(piece);
      }
      options.push(sequence(pieces));
    } while (this.take(/\|/y));
    return options;
  }

  private term(): Piece | undefined {
    const atom = this.atom();
    const quantifier = atom && this.take(QUANTIFIER);
    if (!atom || !quantifier) return atom;
    const [written, from, comma, to] = quantifier;
    const least = Number(from ?? written.startsWith('+'));
    const most = from === undefined ? (written.startsWith('?') ? 1 : Infinity) : comma ? Number(to ?? Infinity) : least;
    const piece = repetition(atom, written, least, most);
    return atom.canBeEmpty || least > most || piece.copies > MOST_COPIES ? undefined : piece;
  }

  private atom(): Piece | undefined {
    if (this.take(/\((?:\?:|(?!\?))/y)) {
      const options = this.alternatives();
      return options && this.take(/\)/y) ? choice(options) : undefined;
    }
    const anchor = this.take(/[$^]/y);
    if (anchor) return single(anchor[0], true);
    if (this.take(/\./y)) return single('[^\\n]');
    const named = this.take(/\\([dws])/y);
    if (named) return single(`[${CLASSES[named[1] ?? '']}]`);
    if (this.take(/\\S/y)) return single(`[^${CLASSES['s']}]`);
    const opening = this.take(/\[\^?/y);
    if (opening) return this.characterClass(opening[0]);
    const code = this.character(CHARACTER);
    return code === undefined ? undefined : single(escaped(code));
  }

  /** A dash is taken for itself only at either end. */
  private characterClass(opening: string): Piece | undefined {
    let members = this.take(/-/y) ? '\\-' : '';
    while (members === '' || !this.take(/\]/y)) {
      const member = this.take(/-(?=\])/y) ? '\\-' : this.classMember();
      if (member === undefined) return undefined;
      members += member;
    }
    return single(`${opening}${members}]`);
  }

  private classMember(): string | undefined {
    const named = this.take(/\\([dws])/y);
    if (named) return CLASSES[named[1] ?? ''];
    const low = this.character(CLASS_CHARACTER);
    const high = this.take(/-(?!\])/y) ? this.character(CLASS_CHARACTER) : low;
    return low === undefined || high === undefined || low > high ? undefined : `${escaped(low)}-${escaped(high)}`;
  }

  private character(syntax: RegExp): number | undefined {
    const written = this.take(syntax)?.[0];
    return written === undefined ? undefined : (CONTROLS[written] ?? written.replace(/^\\/, '')).codePointAt(0);
  }

  private take(syntax: RegExp): RegExpExecArray | null {
    syntax.lastIndex = this.at;
    const match = syntax.exec(this.pattern);
    this.at += match?.[0].length ?? 0;
    return match;
  }
}

const escaped = (code: number): string => `\\u{${code.toString(16)}}`;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);
const mostCopies = (pieces: readonly Piece[]): number => Math.max(1, ...pieces.map(({ copies }) => copies));

function single(source: string, canBeEmpty = false): Piece {
  return { source, canBeEmpty, copies: 1, effort: () => ({ ways: 1, steps: 1 }) };
}

function followedBy(first: Effort, second: Effort): Effort {
  return { ways: first.ways * second.ways, steps: first.steps + first.ways * second.steps };
}

function sequence(pieces: readonly Piece[]): Piece {
  return {
    source: pieces.map(({ source }) => source).join(''),
    canBeEmpty: pieces.every(({ canBeEmpty }) => canBeEmpty),
    copies: mostCopies(pieces),
    effort: (length) => pieces.map(({ effort }) => effort(length)).reduce(followedBy, { ways: 1, steps: 1 }),
  };
}

function choice(options: readonly Piece[]): Piece {
  return {
    source: `(?:${options.map(({ source }) => source).join('|')})`,
    canBeEmpty: options.some(({ canBeEmpty }) => canBeEmpty),
    copies: mostCopies(options),
    effort: (length) => {
      const efforts = options.map(({ effort }) => effort(length));
      return { ways: sum(efforts.map(({ ways }) => ways)), steps: sum(efforts.map(({ steps }) => steps)) };
    },
  };
}

/** The body takes at least a character a round, so there are no more rounds than characters. */
function repetition(body: Piece, quantifier: string, least: number, most: number): Piece {
  return {
    source: body.source + quantifier,
    canBeEmpty: least === 0,
    copies: body.copies * Math.max(1, most === Infinity ? least : most),
    effort: (length) => {
      const { ways, steps } = body.effort(length);
      const rounds = Math.max(1, Math.min(most, length + 1));
      return { ways: ways ** rounds * Math.max(1, rounds - least + 1), steps: ways ** (rounds - 1) * steps * rounds };
    },
  };
}
