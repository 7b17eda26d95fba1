/** Finds a text that is in some languages and outside others, or shows that there is none. */
import { EVERYTHING, has, NOTHING, type Language } from './language.js';

export interface Constraint {
  readonly language: Language;
  readonly isMember: boolean;
}

/** Neither, where the search reached its limit. `conflict` holds constraints that no text meets together. */
interface Sample<C> {
  readonly text?: string;
  readonly conflict?: readonly C[];
}

const MOST_STEPS = 3_000_000;
const READABLE = [...'abcdefghijklmnopqrstuvwxyz0123456789-./:_ABCDEFGHIJKLMNOPQRSTUVWXYZ'].map((c) => c.charCodeAt(0));
const [SPACE, FIRST_SURROGATE, AFTER_SURROGATES, END] = [0x20, 0xd800, 0xe000, 0x110000];

export function meets(text: string, { language, isMember }: Constraint): boolean {
  return has(language, text) === isMember;
}

/** A constraint joins the product only once a candidate breaks it, which keeps automata and conflicts small. */
export function sample<C extends Constraint>(constraints: readonly C[]): Sample<C> {
  const active: C[] = [];
  for (;;) {
    const text = shortest(active);
    if (text === undefined) return {};
    if (text === null) return { conflict: minimalConflict(active) };
    const broken = constraints.find((constraint) => !meets(text, constraint));
    if (broken === undefined) return { text };
    active.push(broken);
  }
}

function minimalConflict<C extends Constraint>(conflict: readonly C[]): readonly C[] {
  return conflict.slice(0, -1).reduce((kept, constraint) => {
    const others = kept.filter((other) => other !== constraint);
    return shortest(others) === null ? others : kept;
  }, conflict);
}

/** Null if there is no such text, and undefined at the limit. */
function shortest(constraints: readonly Constraint[]): string | null | undefined {
  const alphabet = alphabetOf(constraints.flatMap(({ language }) => language.cuts));
  const queue = [{ states: constraints.map(({ language }) => language.start), text: '' }];
  const seen = new Set<string>();
  let steps = 0;
  for (const { states, text } of queue) {
    if (constraints.every(({ language, isMember }, i) => language.accepts(states[i]!) === isMember)) return text;
    if ((steps += alphabet.length * (constraints.length + 8)) > MOST_STEPS) return undefined;
    for (const point of alphabet) {
      const next = constraints.map(({ language }, i) => language.step(states[i]!, point));
      if (next.some((state, i) => state === (constraints[i]!.isMember ? NOTHING : EVERYTHING))) continue;
      const key = next.join();
      if (!seen.has(key)) queue.push({ states: next, text: text + String.fromCodePoint(point) });
      seen.add(key);
    }
  }
  return null;
}

/** One code point of each range between two cuts, the most readable first. */
function alphabetOf(cuts: readonly number[]): number[] {
  const bounds = [...new Set([0, SPACE, FIRST_SURROGATE, AFTER_SURROGATES, END, ...cuts])].sort((a, b) => a - b);
  const rank = (point: number): number =>
    READABLE.includes(point) ? READABLE.indexOf(point) : point + (point < SPACE ? END : READABLE.length);
  return bounds
    .slice(0, -1)
    .map((from, i) => READABLE.find((point) => from <= point && point < bounds[i + 1]!) ?? from)
    .filter((point) => point < FIRST_SURROGATE || point >= AFTER_SURROGATES)
    .sort((a, b) => rank(a) - rank(b));
}
