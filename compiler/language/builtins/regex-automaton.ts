/**
 * Decides a question about patterns for every text at once, such as "does this pattern find just what group 2 of that
 * one holds?". The patterns run side by side, as lists of threads in order of preference, on one character of each kind
 * that they tell apart. There are only so many such lists, so trying them all is a proof.
 *
 * Two places in the text, "open" and "close", are guessed along the way. A pattern says where it puts them with the
 * empty groups `OPEN` and `CLOSE`, and a thread that passes one of these anywhere else is marked as misplaced.
 */
import type { AST } from '@eslint-community/regexpp';
import { parseRegex } from './regex-syntax.js';

export const OPEN = '(?<$open>)';
export const CLOSE = '(?<$close>)';
export const ANYTHING = '[^]*';
/** The least text before a match, which is how a search finds the leftmost one. */
export const SKIPPED = '[^]*?';

/** A pattern that matches a whole text wherever `source` matches a part of it. */
export const searchFor = (source: string): string => `${SKIPPED}(?:${source})${ANYTHING}`;

/** Beyond these the answer is "not proved". */
const MOST_STATES = 20_000;
const MOST_INSTRUCTIONS = 5000;

export interface PatternQuestion {
  readonly flags: string;
  /** Each has to match the whole text. The first says where the two places really are. */
  readonly sources: readonly string[];
  /** Whether the first pattern sees the text as part of a longer one, so that `^`, `$` and `\b` may go either way. */
  readonly isExcerpt?: boolean;
  /** For each pattern, the marks that it is given and does not have to find: it can pass them only at the guessed place. */
  readonly givenMarks?: readonly (readonly string[])[];
  /** Asked for each way in which the first pattern can match. */
  readonly holds: (results: readonly PatternResult[]) => boolean;
}

export interface PatternResult {
  readonly matches: boolean;
  readonly hasMarks: boolean;
  readonly isMisplaced: boolean;
}

type Neighbour = 'edge' | 'word' | 'other';
type Instruction =
  | { readonly kind: 'character'; readonly source: string; readonly next: number }
  | { readonly kind: 'fork'; readonly options: number[] }
  | { readonly kind: 'assertion'; readonly source: string; readonly next: number }
  | { readonly kind: 'mark'; readonly source: string; readonly next: number }
  | { readonly kind: 'end' };

/** A thread is the number of its instruction times 4, plus these bits. */
const [HAS_MARKS, MISPLACED] = [1, 2];
const END = 0;

/** Threads in order of preference. Equal lists are one object, which remembers the steps that were taken from it. */
interface ThreadList {
  readonly id: number;
  readonly threads: readonly number[];
  readonly steps: Map<string | CharacterKind, ThreadList>;
}

function stepFrom(list: ThreadList, by: string | CharacterKind, take: () => ThreadList): ThreadList {
  if (!list.steps.has(by)) list.steps.set(by, take());
  return list.steps.get(by)!;
}

class Program {
  readonly instructions: Instruction[] = [{ kind: 'end' }];
  readonly start: ThreadList;
  private readonly lists = new Map<string, ThreadList>();

  constructor(source: string, flags: string) {
    this.start = this.listOf([this.alternatives(parseRegex(new RegExp(source, flags)).alternatives, END) * 4]);
  }

  get isTooLarge(): boolean {
    return this.instructions.length > MOST_INSTRUCTIONS;
  }

  private listOf(threads: readonly number[]): ThreadList {
    const key = threads.join();
    if (!this.lists.has(key)) this.lists.set(key, { id: this.lists.size, threads, steps: new Map() });
    return this.lists.get(key)!;
  }

  private add(instruction: Instruction): number {
    return this.instructions.push(instruction) - 1;
  }

  private alternatives(alternatives: readonly AST.Alternative[], next: number): number {
    const options = alternatives.map(({ elements }) =>
      elements.reduceRight((after, node) => this.element(node, after), next),
    );
    return options.length === 1 ? options[0]! : this.add({ kind: 'fork', options });
  }

  private element(node: AST.Element, next: number): number {
    if (this.isTooLarge) return next;
    if (node.raw === OPEN || node.raw === CLOSE) return this.add({ kind: 'mark', source: node.raw, next });
    if (node.type === 'Assertion') return this.add({ kind: 'assertion', source: node.raw, next });
    if (node.type === 'Group' || node.type === 'CapturingGroup') return this.alternatives(node.alternatives, next);
    if (node.type !== 'Quantifier') return this.add({ kind: 'character', source: node.raw, next });
    const inOrder = (again: number): number[] => (node.greedy ? [again, next] : [next, again]);
    let start = next;
    if (node.max === Infinity) {
      const options: number[] = [];
      start = this.add({ kind: 'fork', options });
      options.push(...inOrder(this.element(node.element, start)));
    } else {
      for (let n = node.min; n < node.max; n++)
        start = this.add({ kind: 'fork', options: inOrder(this.element(node.element, start)) });
    }
    for (let n = 0; n < node.min; n++) start = this.element(node.element, start);
    return start;
  }

  /** Follows each thread up to the next character. Of two that meet, the preferred one goes on. */
  advance({ threads }: ThreadList, here: TextPosition, given: readonly string[]): ThreadList {
    const [seen, waiting] = [new Set<number>(), [] as number[]];
    const follow = (at: number, bits: number): void => {
      if (seen.has(at)) return;
      seen.add(at);
      const instruction = this.instructions[at]!;
      if (instruction.kind === 'fork') {
        for (const option of instruction.options) follow(option, bits);
      } else if (instruction.kind === 'assertion') {
        if (isMet(instruction.source, here)) follow(instruction.next, bits);
      } else if (instruction.kind !== 'mark') {
        waiting.push(at * 4 + bits);
      } else if (here.marks.includes(instruction.source)) {
        follow(instruction.next, bits | HAS_MARKS);
      } else if (!given.includes(instruction.source)) {
        follow(instruction.next, bits | HAS_MARKS | MISPLACED);
      }
    };
    for (const thread of threads) follow(thread >> 2, thread & 3);
    return this.listOf(waiting);
  }

  read({ threads }: ThreadList, { accepting }: CharacterKind): ThreadList {
    const moved: number[] = [];
    for (const thread of threads) {
      const instruction = this.instructions[thread >> 2]!;
      if (instruction.kind === 'character' && accepting.has(instruction.source))
        moved.push(instruction.next * 4 + (thread & 3));
    }
    return this.listOf(moved);
  }
}

interface TextPosition {
  readonly before: Neighbour;
  readonly after: Neighbour;
  readonly marks: readonly string[];
}

function isMet(assertion: string, { before, after }: TextPosition): boolean {
  if (assertion === '^') return before === 'edge';
  if (assertion === '$') return after === 'edge';
  return ((before === 'word') !== (after === 'word')) === (assertion === '\\b');
}

/** The characters that the patterns do not tell apart. */
interface CharacterKind {
  readonly accepting: ReadonlySet<string>;
  readonly neighbour: Neighbour;
}

/** Unless a pattern names a character beyond ASCII, each such character behaves as one of these. */
const BEYOND_ASCII = [0xa0, 0xe9, 0x17f, 0x2028, 0x212a];

function characterKinds(programs: readonly Program[], flags: string): CharacterKind[] {
  const instructions = programs.flatMap((program) => program.instructions);
  const sources = [...new Set(instructions.flatMap((each) => (each.kind === 'character' ? [each.source] : [])))];
  const seesWords = instructions.some((each) => each.kind === 'assertion' && /b/i.test(each.source));
  const tests = sources.map((source) => new RegExp(`^${source}$`, flags));
  const isAscii = !sources.some((source) => /[^ -~]|\\[pPux]/.test(source));
  const count = isAscii ? 0x80 : /[uv]/.test(flags) ? 0x110000 : 0x10000;
  const kinds = new Map<string, CharacterKind>();
  for (let i = 0; i < count + BEYOND_ASCII.length; i++) {
    const character = String.fromCodePoint(i < count ? i : BEYOND_ASCII[i - count]!);
    const neighbour = seesWords && /\w/.test(character) ? 'word' : 'other';
    const key = tests.reduce((bits, test) => bits + Number(test.test(character)), neighbour as string);
    if (!kinds.has(key))
      kinds.set(key, { neighbour, accepting: new Set(sources.filter((_, at) => tests[at]!.test(character))) });
  }
  return [...kinds.values()];
}

interface SearchState {
  readonly lists: readonly ThreadList[];
  /** How many of the two places lie behind. */
  readonly placed: number;
  /** What the first pattern has just read, and what the others have. They differ only at the start of an excerpt. */
  readonly before: readonly [Neighbour, Neighbour];
}

/** Whether the question's `holds` is proved for every text that its first pattern matches. */
export function holdsForEveryText({ flags, sources, isExcerpt, givenMarks, holds }: PatternQuestion): boolean {
  const programs = sources.map((source) => new Program(source, flags));
  if (programs.some(({ isTooLarge }) => isTooLarge)) return false;
  const kinds = characterKinds(programs, flags);
  const sides: Neighbour[] = /\\b/i.test(sources[0]!) ? ['edge', 'word', 'other'] : ['edge', 'other'];
  const outside = isExcerpt ? sides : sides.slice(0, 1);
  const lists = programs.map(({ start }) => start);
  const states = outside.map((first): SearchState => ({ lists, placed: 0, before: [first, 'edge'] }));
  const seen = new Set<string>();
  for (const state of states) {
    if (states.length > MOST_STATES) return false;
    for (let placed = state.placed; placed <= 2; placed++) {
      const marks = [OPEN, CLOSE].slice(state.placed, placed);
      const isRight = (thread: number): boolean => (thread & 3) === (placed > 0 ? HAS_MARKS : 0);
      const advanced = (i: number, after: Neighbour): ThreadList => {
        const [list, before] = [state.lists[i]!, state.before[Math.min(i, 1)]!];
        return stepFrom(list, `${before}${after}${state.placed}${placed}`, () =>
          programs[i]!.advance(list, { before, after, marks }, givenMarks?.[i] ?? []),
        );
      };
      for (const last of placed === 1 ? [] : outside) {
        const winner = winnerOf(advanced(0, last));
        if (winner === undefined || !isRight(winner)) continue;
        if (!holds(programs.map((_, i) => resultOf(advanced(i, i === 0 ? last : 'edge'))))) return false;
      }
      const waiting: Partial<Record<Neighbour, ThreadList>>[] = programs.map(() => ({}));
      for (const kind of kinds) {
        const { neighbour } = kind;
        const after = (i: number): ThreadList => {
          const list = (waiting[i]![neighbour] ??= advanced(i, neighbour));
          return stepFrom(list, kind, () => programs[i]!.read(list, kind));
        };
        if (!after(0).threads.some(isRight)) continue;
        const next = programs.map((_, i) => after(i));
        const key = `${placed} ${neighbour} ${next.map(({ id }) => id).join()}`;
        if (seen.has(key)) continue;
        seen.add(key);
        states.push({ lists: next, placed, before: [neighbour, neighbour] });
      }
    }
  }
  return true;
}

function winnerOf({ threads }: ThreadList): number | undefined {
  return threads.find((thread) => thread >> 2 === END);
}

function resultOf(list: ThreadList): PatternResult {
  const winner = winnerOf(list);
  const bits = winner ?? 0;
  return { matches: winner !== undefined, hasMarks: (bits & HAS_MARKS) > 0, isMisplaced: (bits & MISPLACED) > 0 };
}
