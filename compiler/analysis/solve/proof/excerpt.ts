/**
 * How a proof sees a list or map of any size: as an excerpt of a few of its items, and a count of the items that are
 * left out. Every operation must give its true result for a well-chosen excerpt, so it does one of three things:
 *
 * - it asks something of all items, through `forAll`, and the excerpt keeps an item that breaks the test;
 * - it pins the item that it reads, such as `list[0]`, so that the excerpt keeps it;
 * - it adds an unknown for what the omitted items contribute, as `size` and `sum` do.
 *
 * `witnesses.ts` checks that an excerpt has room for all that it must keep. docs/solver.md has the whole argument.
 */
import type { Usage } from '../cel/usage.js';
import type { SymbolicItem } from '../cel/value.js';
import { atMost, integer, sum } from '../logic/arithmetic.js';
import { every, implies } from '../logic/boolean.js';
import { application, isConstant, Unsupported, variable, type Operator, type Term } from '../logic/term.js';

/** More than any list or map can hold: a request has at most 3 MiB. */
export const MOST_ITEMS = 2n ** 24n;

export class Excerpt {
  /** The items that must be kept, each named by the reason for it. */
  readonly pins = new Set<string>();
  /** How many items are left out. */
  readonly omitted: Term;
  private partner?: Excerpt;

  constructor(
    readonly name: string,
    /** A list has an order that the server keeps. A map has none. */
    readonly kind: 'list' | 'map',
    readonly usage: Usage,
    /** How many items it can keep by choice. */
    readonly room: number,
    /** How many items at the start it keeps in any case. Only the pieces of a string have such. */
    readonly prefix = 0,
  ) {
    this.omitted = countVariable(`omitted from ${name}`);
  }

  /** The one excerpt that stands for all those that are aligned with this one. */
  get leader(): Excerpt {
    return this.partner?.leader ?? this;
  }

  /** Both are to keep the same positions, or the same keys, so that they can be compared item by item. */
  alignWith(other: Excerpt): void {
    if (this.leader !== other.leader) this.leader.partner = other.leader;
  }
}

/** What a list or map leaves out of one excerpt. `a + b` has two of these. */
export interface Remainder {
  readonly excerpt: Excerpt;
  readonly count: Term;
  /** Whether the items are still all there and in their places, as after `map` but not after `filter`. */
  readonly isWhole: boolean;
}

export function countVariable(name: string): Term {
  return variable(name, { example: 0n, range: [0n, MOST_ITEMS] });
}

/** A short name for these terms, with which an unknown is the same wherever it is derived from the same. */
export const keyOfTerms = (terms: readonly Term[]): string => terms.map(({ id }) => id).join();

export const omittedCount = (remainders: readonly Remainder[]): Term => sum(remainders.map(({ count }) => count));

export interface Quantifier {
  /** The names of the excerpts that it ranges over. */
  readonly excerpts: readonly string[];
  /** How many items it takes to show that it is false. */
  readonly witnesses: number;
}

export function quantifierOf({ operator }: Term): Quantifier | undefined {
  const marked: (Operator & { quantifier?: Quantifier }) | undefined = operator;
  return marked?.quantifier;
}

/**
 * Marks `test`, which is about the kept items, as a statement about all items. It must stay true when items are
 * removed. Where nothing is left out, as in a search, it is just `test`.
 */
export function forAll(remainders: readonly Pick<Remainder, 'excerpt'>[], test: Term, witnesses = 1): Term {
  for (const { excerpt } of remainders) excerpt.usage.deepestLoop ||= 1;
  if (remainders.length === 0 || isConstant(test)) return test;
  const excerpts = [...new Set(remainders.map(({ excerpt }) => excerpt.name))].sort();
  const name = `for all of ${excerpts.join(' and ')}, by ${witnesses}`;
  const operator = { name, quantifier: { excerpts, witnesses }, build: ([body]: readonly Term[]): Term => body! };
  return application(operator, 'Bool', [test]);
}

/** That every item passes. Each excerpt gets its own `forAll`, so that `a + b` shares witnesses with `a` and with `b`. */
export function everyItem<T extends Pick<SymbolicItem, 'when' | 'excerpt'>>(
  items: readonly T[],
  test: (item: T) => Term,
): Term {
  const tests = new Map<Excerpt | undefined, Term[]>();
  for (const item of items) {
    if (!tests.has(item.excerpt)) tests.set(item.excerpt, []);
    tests.get(item.excerpt)!.push(implies(item.when, test(item)));
  }
  return every([...tests].map(([excerpt, terms]) => forAll(excerpt ? [{ excerpt }] : [], every(terms))));
}

/** Encodes the body of a loop. The depth of loops over one list decides the least size of its excerpt. */
export function inLoop<T>(remainders: readonly Remainder[], encodeBody: () => T): T {
  const usages = new Set(remainders.map(({ excerpt }) => excerpt.usage));
  for (const usage of usages) {
    usage.deepestLoop = Math.max(usage.deepestLoop, ++usage.openLoops);
  }
  try {
    return encodeBody();
  } finally {
    for (const usage of usages) usage.openLoops--;
  }
}

export function pin(remainders: readonly Remainder[], reason: string): void {
  for (const { excerpt } of remainders) excerpt.pins.add(reason);
}

/** Keeps the first `count` items of a list, which is told from others by `key`. */
export function pinFirst(remainders: readonly Remainder[], count: number, key: string): void {
  for (const { excerpt, isWhole } of remainders) {
    if (excerpt.prefix === 0) excerpt.usage.firstItems = Math.max(excerpt.usage.firstItems, count);
    const isInPlace = isWhole && excerpt.kind === 'list';
    for (let index = isInPlace ? excerpt.prefix : 0; index < count; index++)
      excerpt.pins.add(isInPlace ? `item ${index}` : `item ${index} of ${key}`);
  }
}

export function requireOrder(remainders: readonly Remainder[]): void {
  if (remainders.some(({ excerpt }) => excerpt.kind === 'map'))
    throw new Unsupported("the answer may depend on the order of a map's keys, which the server does not fix");
}

/** What is left out after a filter: an unknown part of what was left out before. `key` tells filters apart. */
export function filtered(remainders: readonly Remainder[], key: string): Remainder[] {
  return remainders.map(({ excerpt, count }) => {
    const passing = countVariable(`those of ${count.id} that pass ${key}`);
    excerpt.usage.footprint.assumptions.push(atMost(passing, count));
    return { excerpt, count: passing, isWhole: false };
  });
}

/** For each kept item, the unknown number of omitted items that come before it. */
export function gapsBefore(remainders: readonly Remainder[], presences: readonly Term[]): Term[] {
  const [first] = remainders;
  if (first === undefined) return presences.map(() => integer(0));
  requireOrder(remainders);
  const total = omittedCount(remainders);
  const prefix = first.isWhole ? first.excerpt.prefix : 0;
  const gaps = presences.map((_, i) =>
    i < prefix ? integer(0) : countVariable(`gap ${i} in ${keyOfTerms([total, ...presences])}`),
  );
  first.excerpt.usage.footprint.assumptions.push(...gaps.map((gap, i) => atMost(gap, gaps[i + 1] ?? total)));
  return gaps;
}
