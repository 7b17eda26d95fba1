/** Boolean TypeScript, and what it tells of the values that it tests. */
import { conditional, logical, oneLine, prefixed, word, type Code } from './code.js';
import type { Kind } from './kinds.js';

/** Rules out some of what one value could be. */
export interface Narrowing {
  readonly id: string;
  readonly keeps: (kind: Kind) => boolean;
  /** How far TypeScript follows: a name stays narrowed inside callbacks, a path does not, and a call never is. */
  readonly reach: 'name' | 'path' | 'none';
}

export interface Atom {
  readonly form: 'atom';
  readonly code: Code;
  readonly opposite: Code;
  readonly whenTrue: readonly Narrowing[];
  readonly whenFalse: readonly Narrowing[];
}

export type Test = boolean | Atom | { readonly form: '&&' | '||'; readonly operands: readonly Test[] };

export function atom(code: Code, more: Partial<Atom> = {}): Atom {
  return { form: 'atom', code, opposite: prefixed('!', code), whenTrue: [], whenFalse: [], ...more };
}

export function not(test: Test): Test {
  if (typeof test === 'boolean') return !test;
  if (test.form !== 'atom') return { form: test.form === '&&' ? '||' : '&&', operands: test.operands.map(not) };
  return { ...test, code: test.opposite, opposite: test.code, whenTrue: test.whenFalse, whenFalse: test.whenTrue };
}

/** No test can throw, so one that decides the chain makes the others needless. */
export function chain(form: '&&' | '||', tests: readonly Test[]): Test {
  const decisive = form === '||';
  if (tests.includes(decisive)) return decisive;
  const operands = tests.flatMap((test) =>
    typeof test === 'boolean' ? [] : test.form === form ? test.operands : test,
  );
  return operands.length > 1 ? { form, operands } : (operands[0] ?? !decisive);
}

export const and = (...tests: Test[]): Test => chain('&&', tests);
export const or = (...tests: Test[]): Test => chain('||', tests);

export function either(condition: Test, then: Test, otherwise: Test): Test {
  if (typeof condition === 'boolean') return condition ? then : otherwise;
  if (typeof then === 'boolean') return then ? or(condition, otherwise) : and(not(condition), otherwise);
  if (typeof otherwise === 'boolean') return otherwise ? or(not(condition), then) : and(condition, then);
  return atom(conditional(codeOfTest(condition), codeOfTest(then), codeOfTest(otherwise)));
}

export function codeOfTest(test: Test): Code {
  if (typeof test === 'boolean') return word(String(test));
  return test.form === 'atom' ? test.code : logical(test.form, test.operands.map(codeOfTest));
}

export const textOfTest = (test: Test): string => oneLine(codeOfTest(test));

function narrowingsOf(test: Test): readonly Narrowing[] {
  if (typeof test === 'boolean') return [];
  if (test.form === 'atom') return test.whenTrue;
  const [first = [], ...others] = test.operands.map(narrowingsOf);
  if (test.form === '&&') return [first, ...others].flat();
  // One of several holds, so a value is narrowed only if each of them narrows it.
  const shared = first.filter(({ id }) => others.every((other) => other.some((one) => one.id === id)));
  return shared.map(({ id, reach }) => ({
    id,
    reach,
    keeps: (kind) => [first, ...others].some((side) => side.every((one) => one.id !== id || one.keeps(kind))),
  }));
}

/** What is known at a point of the code, from the tests that lead there. */
export class Facts {
  constructor(
    private readonly narrowings: readonly Narrowing[] = [],
    private readonly truths: readonly string[] = [],
  ) {}

  /** `isWritten` is false for what is true here though no test in the code says so. */
  assume(test: Test, isWritten = true): Facts {
    const parts = typeof test === 'object' && test.form === '&&' ? test.operands : [test];
    const truths = parts.filter((part) => typeof part === 'object' && part.form === 'atom').map(textOfTest);
    const added = narrowingsOf(test).map((one): Narrowing => (isWritten ? one : { ...one, reach: 'none' }));
    return new Facts([...this.narrowings, ...added], [...this.truths, ...truths]);
  }

  proves(test: Test): boolean {
    return typeof test === 'boolean' ? test : this.truths.includes(textOfTest(test));
  }

  /** The same facts, of which TypeScript forgets those about paths. */
  inCallback(): Facts {
    const forget = (one: Narrowing): Narrowing => (one.reach === 'path' ? { ...one, reach: 'none' } : one);
    return new Facts(this.narrowings.map(forget), this.truths);
  }

  /** What is left of `kinds` for the value `id`: in truth, or as far as TypeScript can tell. */
  narrow(id: string, kinds: readonly Kind[], asTypeScript: boolean): readonly Kind[] {
    const relevant = this.narrowings.filter((one) => one.id === id && !(asTypeScript && one.reach === 'none'));
    return kinds.filter((kind) => relevant.every(({ keeps }) => keeps(kind)));
  }
}
