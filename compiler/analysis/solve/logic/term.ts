/**
 * Terms are hash-consed: two that are built alike are one object. So the parts that two policies share cancel as they
 * are built, and many questions are settled before Z3 is loaded.
 */
import type { Language } from '../text/language.js';
import { checkMemory } from './limits.js';

export type Sort = 'Bool' | 'Int' | 'Real' | 'Text';

/** An Int is a bigint, and a Real a number. */
export type Constant = boolean | bigint | number | string;

export interface Term {
  readonly id: number;
  readonly sort: Sort;
  readonly args: readonly Term[];
  readonly value?: Constant;
  readonly unknown?: Unknown;
  readonly operator?: Operator;
}

export interface Unknown {
  /** Its value where nothing demands another. */
  readonly example: Constant;
  readonly range?: readonly [bigint, bigint];
  /** The texts that are tried first, because a real object could hold them. */
  readonly realistic?: Language;
}

export interface Operator {
  /** Two operators of one name are the same. */
  readonly name: string;
  /** Its name in SMT-LIB. Without one it is an uninterpreted function to Z3, and a model has to be checked. */
  readonly smt?: string;
  /** The simplified term for these arguments: a constant, if they are. */
  readonly build: (args: readonly Term[]) => Term;
  /** Set on the test that a text is in this language. */
  readonly language?: Language;
  /** Something true of every application. */
  readonly axiom?: (application: Term) => Term;
  /** The test that an application is at most `bound`, where there is an exact form of it. */
  readonly atMost?: (args: readonly Term[], bound: bigint) => Term;
  /** The same for a Real, which is to be at most or at least `bound`. */
  readonly against?: (args: readonly Term[], side: 'most' | 'least', bound: number) => Term;
  /** The texts whose image under the operator is in `language`. */
  readonly preimage?: (language: Language) => Language;
  /** Arguments that may give this result. */
  readonly suggest?: (result: Constant | undefined) => readonly (string | Language)[];
}

/** Thrown for what the encoding does not cover. The message is the reason that "unknown" gives. */
export class Unsupported extends Error {}

const MOST_TERMS = 1_500_000;

export const FALSE: Term = { id: 0, sort: 'Bool', args: [], value: false };
export const TRUE: Term = { id: 1, sort: 'Bool', args: [], value: true };

const table = new Map<string, Term>();
let lastQuestion: Promise<unknown> = Promise.resolve();

/** Runs `work` alone and on an empty table, so that no answer depends on what was asked before. */
export function withFreshTerms<T>(work: () => Promise<T>): Promise<T> {
  const result = lastQuestion.then(work).finally(() => table.clear());
  lastQuestion = result.catch(() => undefined);
  return result;
}

function intern(key: string, parts: Omit<Term, 'id'>): Term {
  let term = table.get(key);
  if (term === undefined) {
    if (table.size >= MOST_TERMS) throw new Unsupported(`the encoding needs more than ${MOST_TERMS} terms`);
    checkMemory();
    const { sort, args, value, unknown, operator } = parts;
    table.set(key, (term = { id: table.size + 2, sort, args, value, unknown, operator }));
  }
  return term;
}

export function constant(value: Constant): Term {
  if (typeof value === 'boolean') return value ? TRUE : FALSE;
  const sort = typeof value === 'string' ? 'Text' : typeof value === 'bigint' ? 'Int' : 'Real';
  return intern(`=${sort} ${value}`, { sort, args: [], value });
}

/** The name is the identity, and the example gives the sort. */
export function variable(name: string, unknown: Unknown = { example: false }): Term {
  const { sort } = constant(unknown.example);
  return intern(`?${sort} ${name}`, { sort, args: [], unknown });
}

/** An application just as given, with no simplification. */
export function application(operator: Operator, sort: Sort, args: readonly Term[]): Term {
  return intern(`${args.map(({ id }) => id).join()}:${operator.name}`, { sort, args, operator });
}

export function isConstant(term: Term): boolean {
  return term.value !== undefined;
}

export function isUninterpreted({ operator }: Term): boolean {
  return operator !== undefined && operator.smt === undefined;
}

/** Every term under `roots` once, each after its arguments. Those in `seen` are left out, and the rest added to it. */
export function subterms(roots: readonly Term[], seen = new Set<Term>()): Term[] {
  const found: Term[] = [];
  const visit = (term: Term): void => {
    if (seen.has(term)) return;
    seen.add(term);
    term.args.forEach(visit);
    found.push(term);
  };
  roots.forEach(visit);
  return found;
}

/** A function that replaces variables and simplifies. It remembers its results. */
export function substitution(valueOf: (variable: Term) => Constant | undefined): (term: Term) => Term {
  const done = new Map<Term, Term>();
  const replace = (term: Term): Term => {
    if (term.operator === undefined) {
      const value = term.unknown && valueOf(term);
      return value === undefined ? term : constant(value);
    }
    let result = done.get(term);
    if (result === undefined) {
      const args = term.args.map(replace);
      result = args.every((arg, i) => arg === term.args[i]) ? term : term.operator.build(args);
      done.set(term, result);
    }
    return result;
  };
  return replace;
}
