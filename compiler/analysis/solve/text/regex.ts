/** A regular expression's language, read from the program that re2js compiles it to, so that the two cannot disagree. */
import { compileLinear, ValueError } from '#k8s/values';
import { cutsOf, languageOf, type Language } from './language.js';

interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  readonly runes: ArrayLike<number>;
  matchRune(codePoint: number): boolean;
}

const OP = { alt: 1, altMatch: 2, capture: 3, emptyWidth: 4, match: 6, nop: 7, rune: 8, any: 10, anyButNewline: 11 };
const AT = { lineStart: 1, lineEnd: 2, textStart: 4, textEnd: 8, wordBoundary: 16, noWordBoundary: 32 };
const FOLDS_CASE = 1;
const LAST_CASED = 0x1e943;

type Neighbour = 'edge' | 'newline' | 'word' | 'other';

/** The texts of which some part matches. Undefined if the pattern is not RE2. */
export function matching(pattern: string): Language | undefined {
  try {
    const { inst, start } = compileLinear(pattern).re2().prog as { inst: readonly Instruction[]; start: number };
    return languageOfProgram(pattern, inst, start);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

function languageOfProgram(pattern: string, program: readonly Instruction[], start: number): Language {
  /** The instructions that wait for a character, or true if a match has ended. */
  const advance = (threads: readonly number[], context: number): Instruction[] | true => {
    const reached = new Set([...threads, start]);
    const waiting: Instruction[] = [];
    for (const at of reached) {
      const instruction = program[at]!;
      const { op, out, arg } = instruction;
      if (op === OP.match) return true;
      if (op === OP.alt || op === OP.altMatch) reached.add(out).add(arg);
      else if (op === OP.capture || op === OP.nop || (op === OP.emptyWidth && (arg & ~context) === 0)) reached.add(out);
      else if (op >= OP.rune) waiting.push(instruction);
    }
    return waiting;
  };
  const anywhere = advance([], ~AT.textStart);
  const isAnchored = anywhere !== true && anywhere.length === 0;
  const cuts = [...cutsOf('\n09AZ_az'), ...program.flatMap(cutsOfInstruction)];
  return languageOf<[Neighbour, number[]]>(`matching ${JSON.stringify(pattern)}`, cuts, {
    start: ['edge', []],
    step([previous, threads], point) {
      const next = point === 10 ? 'newline' : /\w/.test(String.fromCodePoint(point)) ? 'word' : 'other';
      const waiting = advance(threads, contextBetween(previous, next));
      if (waiting === true) return true;
      const moved = new Set(waiting.filter((instruction) => takes(instruction, point)).map(({ out }) => out));
      return (moved.size > 0 || !isAnchored) && [next, [...moved].sort((a, b) => a - b)];
    },
    accepts: ([previous, threads]) => advance(threads, contextBetween(previous, 'edge')) === true,
  });
}

function takes(instruction: Instruction, point: number): boolean {
  return instruction.op === OP.anyButNewline ? point !== 10 : instruction.op === OP.any || instruction.matchRune(point);
}

function contextBetween(previous: Neighbour, next: Neighbour): number {
  const starts = previous === 'edge' ? AT.textStart | AT.lineStart : previous === 'newline' ? AT.lineStart : 0;
  const ends = next === 'edge' ? AT.textEnd | AT.lineEnd : next === 'newline' ? AT.lineEnd : 0;
  return starts | ends | ((previous === 'word') === (next === 'word') ? AT.noWordBoundary : AT.wordBoundary);
}

const foldedCuts = new Map<number, number[]>();

function cutsOfInstruction(instruction: Instruction): number[] {
  const runes = Array.from(instruction.runes);
  if (runes.length !== 1) return runes.map((point, i) => point + (i % 2));
  const rune = runes[0]!;
  if ((instruction.arg & FOLDS_CASE) === 0) return [rune, rune + 1];
  if (!foldedCuts.has(rune)) {
    const cuts = [rune, rune + 1];
    for (let point = 0; point <= LAST_CASED; point++) if (instruction.matchRune(point)) cuts.push(point, point + 1);
    foldedCuts.set(rune, cuts);
  }
  return foldedCuts.get(rune)!;
}
