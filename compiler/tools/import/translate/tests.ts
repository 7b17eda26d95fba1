/** Boolean TypeScript, and what it tells of the values that it tests. */
import { conditional, logical, oneLine, prefixed, word, type TypeScriptCode } from './code.js';
import type { ValueKind } from './kinds.js';

/** Rules out some of what one value could be. */
export interface Narrowing {
  readonly id: string;
  readonly keeps: (kind: ValueKind) => boolean;
  /** How far TypeScript follows: a name stays narrowed inside callbacks, a path does not, and a call never is. */
  readonly reach: 'name' | 'path' | 'none';
}

export interface AtomicTest {
  readonly form: 'atom';
  readonly code: TypeScriptCode;
  readonly opposite: TypeScriptCode;
  readonly whenTrue: readonly Narrowing[];
  readonly whenFalse: readonly Narrowing[];
}

export type BooleanTest =
  boolean | AtomicTest | { readonly form: '&&' | '||'; readonly operands: readonly BooleanTest[] };

export function atom(code: TypeScriptCode, more: Partial<AtomicTest> = {}): AtomicTest {
  return { form: 'atom', code, opposite: prefixed('!', code), whenTrue: [], whenFalse: [], ...more };
}

export function not(test: BooleanTest): BooleanTest {
  if (typeof test === 'boolean') return !test;
  if (test.form !== 'atom') return { form: test.form === '&&' ? '||' : '&&', operands: test.operands.map(not) };
  return { ...test, code: test.opposite, opposite: test.code, whenTrue: test.whenFalse, whenFalse: test.whenTrue };
}

/** No test can throw, so one that decides the chain makes the others needless. */
export function chain(form: '&&' | '||', tests: readonly BooleanTest[]): BooleanTest {
  const decisive = form === '||';
  if (tests.includes(decisive)) return decisive;
  const operands = tests.flatMap((test) =>
    typeof test === 'boolean' ? [] : test.form === form ? test.operands : test,
  );
  return operands.length > 1 ? { form, operands } : (operands[0] ?? !decisive);
}

export const and = (...tests: BooleanTest[]): BooleanTest => chain('&&', tests);
export const or = (...tests: BooleanTest[]): BooleanTest => chain('||', tests);

export function either(condition: BooleanTest, then: BooleanTest, otherwise: BooleanTest): BooleanTest {
  if (typeof condition === 'boolean') return condition ? then : otherwise;
  if (typeof then === 'boolean') return then ? or(condition, otherwise) : and(not(condition), otherwise);
  if (typeof otherwise === 'boolean') return otherwise ? or(not(condition), then) : and(condition, then);
  return atom(conditional(codeOfTest(condition), codeOfTest(then), codeOfTest(otherwise)));
}

export function codeOfTest(test: BooleanTest): TypeScriptCode {
  if (typeof test === 'boolean') return word(String(test));
  return test.form === 'atom' ? test.code : logical(test.form, test.operands.map(codeOfTest));
}

export const textOfTest = (test: BooleanTest): string => oneLine(codeOfTest(test));

function narrowingsOf(test: BooleanTest): readonly Narrowing[] {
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
export class KnownFacts {
  constructor(
    private readonly narrowings: readonly Narrowing[] = [],
    private readonly truths: readonly string[] = [],
  ) {}

  /** `isWritten` is false for what is true here though no test in the code says so. */
  assume(test: BooleanTest, isWritten = true): KnownFacts {
    const parts = typeof test === 'object' && test.form === '&&' ? test.operands : [test];
    const truths = parts.filter((part) => typeof part === 'object' && part.form === 'atom').map(textOfTest);
    const added = narrowingsOf(test).map((one): Narrowing => (isWritten ? one : { ...one, reach: 'none' }));
    return new KnownFacts([...this.narrowings, ...added], [...this.truths, ...truths]);
  }

  proves(test: BooleanTest): boolean {
    return typeof test === 'boolean' ? test : this.truths.includes(textOfTest(test));
  }

  /** The same facts, of which TypeScript forgets those about paths. */
  inCallback(): KnownFacts {
    const forget = (one: Narrowing): Narrowing => (one.reach === 'path' ? { ...one, reach: 'none' } : one);
    return new KnownFacts(this.narrowings.map(forget), this.truths);
  }

  /** What is left of `kinds` for the value `id`: in truth, or as far as TypeScript can tell. */
  narrow(id: string, kinds: readonly ValueKind[], asTypeScript: boolean): readonly ValueKind[] {
    const relevant = this.narrowings.filter((one) => one.id === id && !(asTypeScript && one.reach === 'none'));
    return kinds.filter((kind) => relevant.every(({ keeps }) => keeps(kind)));
  }
}
