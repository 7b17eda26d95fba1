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
  readonly path?: PathTest;
  /** Set for a loop over a path. It is written with `?? []` where that replaces a guard. */
  readonly loop?: PathTest;
}

/** A test of one path whose result is known where the path is absent, so that it can take over a guard before it. */
export interface PathTest {
  readonly id: string;
  /** The test is false where the path is absent if this is true, and the other way round. */
  readonly holds: boolean;
  /** Set if the test is itself a guard: what was known before it. */
  readonly guardedFrom?: KnownFacts;
  /** The code where only `facts` are known. */
  readonly write: (facts: KnownFacts, holds: boolean) => TypeScriptCode;
}

export type BooleanTest =
  boolean | AtomicTest | { readonly form: '&&' | '||'; readonly operands: readonly BooleanTest[] };

export function atom(code: TypeScriptCode, more: Partial<AtomicTest> = {}): AtomicTest {
  return { form: 'atom', code, opposite: prefixed('!', code), whenTrue: [], whenFalse: [], ...more };
}

export function not(test: BooleanTest): BooleanTest {
  if (typeof test === 'boolean') return !test;
  if (test.form !== 'atom') return { form: test.form === '&&' ? '||' : '&&', operands: test.operands.map(not) };
  const { code, opposite, whenTrue, whenFalse, path, loop } = test;
  return {
    ...atom(opposite, { opposite: code, whenTrue: whenFalse, whenFalse: whenTrue }),
    path: path && { ...path, holds: !path.holds },
    loop: loop && { ...loop, holds: !loop.holds },
  };
}

/** `a !== undefined && a.b === 1` as `a?.b === 1`, and likewise for `||`. */
function mergedGuard(form: '&&' | '||', guard: BooleanTest | undefined, next: BooleanTest): BooleanTest | undefined {
  if (guard === undefined) return undefined;
  if (form === '||') {
    const merged = mergedGuard('&&', not(guard), not(next));
    return merged && not(merged);
  }
  if (!isAtom(guard) || !isAtom(next) || !guard.path?.holds || !next.path?.holds) return undefined;
  const [{ id, guardedFrom: facts }, path] = [guard.path, next.path];
  const isCovered = path.id.startsWith(`${id}[`) || (path.id === id && !path.guardedFrom);
  if (!facts || !isCovered) return undefined;
  return atom(path.write(facts, true), {
    opposite: path.write(facts, false),
    whenTrue: [...guard.whenTrue, ...next.whenTrue],
    path: { ...path, guardedFrom: path.guardedFrom && facts },
  });
}

/** `a === undefined || a.every(f)` as `(a ?? []).every(f)`, at the end of a chain, where nothing else relies on the guard. */
export function withDefaultedLoop(test: BooleanTest): BooleanTest {
  if (typeof test === 'boolean' || test.form === 'atom') return test;
  if (test.form === '||') return not(withDefaultedLoop(not(test)));
  const [guard, last] = test.operands.slice(-2) as [BooleanTest, BooleanTest];
  if (!isAtom(guard) || !isAtom(last) || !guard.path?.holds || !last.loop?.holds) return test;
  const { id, guardedFrom: facts } = guard.path;
  // What the guard shows of a name also holds inside the callback, which may rely on it.
  if (!facts || id !== last.loop.id || guard.whenTrue.some(({ reach }) => reach === 'name')) return test;
  return and(
    ...test.operands.slice(0, -2),
    atom(last.loop.write(facts, true), { opposite: last.loop.write(facts, false) }),
  );
}

const isAtom = (test: BooleanTest): test is AtomicTest => typeof test === 'object' && test.form === 'atom';

/** Joins tests with `&&` or `||`. None can throw, so a constant that decides the result replaces them all. */
export function chain(form: '&&' | '||', tests: readonly BooleanTest[]): BooleanTest {
  const decisive = form === '||';
  if (tests.includes(decisive)) return decisive;
  const operands: BooleanTest[] = [];
  for (let test of tests.flatMap((one) => (typeof one === 'boolean' ? [] : one.form === form ? one.operands : one))) {
    for (let merged; (merged = mergedGuard(form, operands.at(-1), test)); test = merged) operands.pop();
    operands.push(test);
  }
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

  /** Pass `isWritten: false` for a fact that TypeScript cannot see, because no test around this code states it. */
  assume(test: BooleanTest, isWritten = true): KnownFacts {
    const parts = typeof test === 'object' && test.form === '&&' ? test.operands : [test];
    const truths = parts.filter((part) => typeof part === 'object' && part.form === 'atom').map(textOfTest);
    const added = narrowingsOf(test).map((one): Narrowing => (isWritten ? one : { ...one, reach: 'none' }));
    return new KnownFacts([...this.narrowings, ...added], [...this.truths, ...truths]);
  }

  proves(test: BooleanTest): boolean {
    return typeof test === 'boolean' ? test : this.truths.includes(textOfTest(test));
  }

  /** The facts inside a callback, where TypeScript forgets what it knew about paths. */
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
