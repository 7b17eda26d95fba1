/** Functions that fold a whole list into one number: `sum`, `min`, `max` and `indexOf`. */
import { atMost, integer, ite, product, sum, within } from '../logic/arithmetic.js';
import { and, every, implies, not, or } from '../logic/boolean.js';
import { FALSE, variable, type Term } from '../logic/term.js';
import { forAll, keyOfTerms, omittedCount, pin, type Remainder } from '../proof/excerpt.js';
import { areEqual, positionsOf } from './collections.js';
import { INT_RANGE } from './operators.js';
import type { Footprint } from './usage.js';
import { always, only, scalar, type Form, type SymbolicItem, type SymbolicList, type SymbolicValue } from './value.js';

/** No list is long enough for a sum of numbers this small to overflow. */
const SMALL_RANGE = [-(2n ** 32n), 2n ** 32n] as const;

interface IntegerItem {
  readonly when: Term;
  readonly term: Term;
  readonly repeats?: Term;
}

/** Undefined if an item can be anything but an integer. */
function integersOf(items: readonly SymbolicItem[]): IntegerItem[] | undefined {
  const found = items.flatMap(({ when, value, repeats }) =>
    value.map((each) => (each.kind === 'int' ? { when: and(when, each.when), term: each.term, repeats } : undefined)),
  );
  return found.every((item) => item !== undefined) ? found : undefined;
}

export function sumOf(list: SymbolicList, { widerBound }: Footprint): SymbolicValue | undefined {
  // Copies of an item make the arithmetic non-linear, so only a wider search tries them.
  const items = integersOf(list.items(widerBound === undefined ? 'read' : 'count'));
  if (items === undefined) return undefined;
  for (const source of list.sources) source.tally();
  let total = integer(0);
  const fits = items.map(({ when, term, repeats }) => {
    total = sum([total, ite(when, repeats ? sum([term, product(term, repeats)]) : term, integer(0))]);
    return within(total, INT_RANGE);
  });
  if (list.remainders.length === 0) return only(every(fits), scalar(total));

  const { rest, isValid } = omittedSum(items, list.remainders, every(fits));
  return only(isValid, scalar(sum([total, rest])));
}

/** What a proof knows of the omitted items: they add nothing if there are none, and no less if none is negative. */
function omittedSum(
  items: readonly IntegerItem[],
  remainders: readonly Remainder[],
  keptItemsFit: Term,
): { rest: Term; isValid: Term } {
  const omitted = omittedCount(remainders);
  const key = keyOfTerms([omitted, ...items.flatMap(({ when, term }) => [when, term])]);
  const eachIs = (test: (term: Term) => Term): Term =>
    forAll(remainders, every(items.map(({ when, term }) => implies(when, test(term)))));
  const unknown = variable(`omitted sum ${key}`, { example: 0n });
  const notNegative = ite(atMost(unknown, integer(0)), integer(0), unknown);
  const isComplete = atMost(omitted, integer(0));
  const mayFit = or(
    eachIs((term) => within(term, SMALL_RANGE)),
    variable(`the sum fits ${key}`),
  );
  const isNeverNegative = eachIs((term) => atMost(integer(0), term));
  return {
    rest: ite(isComplete, integer(0), ite(isNeverNegative, notNegative, unknown)),
    isValid: ite(isComplete, keptItemsFit, mayFit),
  };
}

/** The item that `beats` all others. A proof keeps that item. */
export function extremeOf(list: SymbolicList, name: 'min' | 'max'): SymbolicValue | undefined {
  const items = integersOf(list.items('read'));
  if (items === undefined) return undefined;
  let [best, isFound] = [integer(0), FALSE];
  for (const { when, term } of items) {
    const isBetter = not(name === 'min' ? atMost(best, term) : atMost(term, best));
    [best, isFound] = [ite(and(when, implies(isFound, isBetter)), term, best), or(isFound, when)];
  }
  pin(list.remainders, `${name} ${best.id}`);
  return only(isFound, scalar(best));
}

/** A proof keeps the first item that is equal. */
export function indexInList(list: SymbolicList, sought: Form): SymbolicValue {
  for (const source of list.sources) source.tally();
  const items = list.items('read');
  const positions = positionsOf(list, items);
  const orLater = (later: Term, { when, value }: SymbolicItem, i: number): Term =>
    ite(and(when, areEqual(value, always(sought))), positions[i]!, later);
  const index = items.reduceRight(orLater, integer(-1));
  pin(list.remainders, `index ${index.id}`);
  return scalar(index, list.sources);
}
