/** Regular languages over code points, as deterministic automata whose states are made when first reached. */
import { checkMemory } from '../logic/limits.js';

/** The states from which nothing, and everything, is accepted. */
export const NOTHING = -1;
export const EVERYTHING = -2;

export interface Language {
  /** Two languages of one name are the same. */
  readonly name: string;
  /** The code points that may behave otherwise than the one before them. */
  readonly cuts: readonly number[];
  readonly start: number;
  /** Set on the language of all texts up to this length. */
  readonly upTo?: number;
  step(state: number, codePoint: number): number;
  accepts(state: number): boolean;
}

/** A state is any JSON but a boolean, which stands for `EVERYTHING` or `NOTHING`. */
interface Machine<S> {
  readonly start: S | boolean;
  step(state: S, codePoint: number): S | boolean;
  accepts(state: S): boolean;
}

export function languageOf<S>(name: string, cuts: Iterable<number>, machine: Machine<S>): Language {
  const states: { readonly state: S; readonly next: Map<number, number> }[] = [];
  const numbers = new Map<string, number>();
  const numberOf = (state: S | boolean): number => {
    if (typeof state === 'boolean') return state ? EVERYTHING : NOTHING;
    const key = JSON.stringify(state);
    if (!numbers.has(key)) numbers.set(key, states.push({ state, next: new Map() }) - 1);
    return numbers.get(key)!;
  };
  return {
    name,
    cuts: [...new Set(cuts)],
    start: numberOf(machine.start),
    step(from, codePoint) {
      if (from < 0) return from;
      checkMemory();
      const { state, next } = states[from]!;
      let to = next.get(codePoint);
      if (to === undefined) next.set(codePoint, (to = numberOf(machine.step(state, codePoint))));
      return to;
    },
    accepts: (state) => (state < 0 ? state === EVERYTHING : machine.accepts(states[state]!.state)),
  };
}

export const codePointsOf = (text: string): number[] => Array.from(text, (character) => character.codePointAt(0)!);
export const cutsOf = (text: string): number[] => codePointsOf(text).flatMap((point) => [point, point + 1]);

export function stateAfter(language: Language, state: number, text: string): number {
  return codePointsOf(text).reduce((from, point) => language.step(from, point), state);
}

export function has(language: Language, text: string): boolean {
  return language.accepts(stateAfter(language, language.start, text));
}

export function oneOf(words: readonly string[]): Language {
  const starts = new Set(words.flatMap((word) => [...word].map((_, i, all) => all.slice(0, i + 1).join(''))));
  return languageOf(`one of ${JSON.stringify(words)}`, words.flatMap(cutsOf), {
    start: '',
    step: (read, point) => starts.has(read + String.fromCodePoint(point)) && read + String.fromCodePoint(point),
    accepts: (read) => words.includes(read),
  });
}

/** The texts that are these pieces in order, with anything between one and the next. */
export function wildcard(pieces: readonly string[]): Language {
  const ANY = -1;
  const pattern = pieces.flatMap((piece, i) => [...(i > 0 ? [ANY] : []), ...codePointsOf(piece)]);
  const closed = (positions: readonly number[]): number[] | boolean => {
    const reached = new Set(positions);
    for (const position of reached) if (pattern[position] === ANY) reached.add(position + 1);
    if (pattern.at(-1) === ANY && reached.has(pattern.length)) return true;
    return reached.size > 0 && [...reached].sort((a, b) => a - b);
  };
  return languageOf(`like ${JSON.stringify(pieces)}`, pieces.flatMap(cutsOf), {
    start: closed([0]),
    step: (positions, point) =>
      closed(positions.flatMap((at) => (pattern[at] === ANY ? [at] : pattern[at] === point ? [at + 1] : []))),
    accepts: (positions) => positions.includes(pattern.length),
  });
}

export function ofLength(least: number, most: number): Language {
  const language = languageOf<number>(`length ${least} to ${most}`, [], {
    start: most >= 0 && 0,
    step: (length) => length < most && length + 1,
    accepts: (length) => length >= least,
  });
  return least === 0 ? { ...language, upTo: most } : language;
}

/** The texts that sort before `word`. */
export function before(word: string): Language {
  const points = codePointsOf(word);
  return languageOf<number>(`before ${JSON.stringify(word)}`, cutsOf(word), {
    start: points.length > 0 && 0,
    step: (at, point) => (point === points[at] ? at + 1 < points.length && at + 1 : point < points[at]!),
    accepts: () => true,
  });
}

/** Whether a state is `EVERYTHING` or `NOTHING`, as a machine says it, or else the state. */
export function decidedOr(state: number): number | boolean {
  return state < 0 ? state === EVERYTHING : state;
}

/** The texts `t` for which `prefix + t + suffix` is in `language`. */
export function between(prefix: string, language: Language, suffix: string): Language {
  return languageOf(`${language.name} between ${JSON.stringify([prefix, suffix])}`, language.cuts, {
    start: decidedOr(stateAfter(language, language.start, prefix)),
    step: (state, point) => decidedOr(language.step(state, point)),
    accepts: (state) => language.accepts(stateAfter(language, state, suffix)),
  });
}
