/** Finds the size at which an expression passes the cost limit, by running it. */
import { EXPRESSION_COST_LIMIT } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import { placesIn, type EvaluationEvent } from '../analysis/world.js';
import type { ExpressionSite } from '../site.js';
import { distinctValue, measure, nameAt, type Filler, type CostSample } from './sample.js';

const SMALL = 4;
const MOST_PLACES = 60;
const MOST_HINTS = 3;

/** Changes one value after another, and keeps each change that makes a small request costlier. */
export function costliestSample(
  site: ExpressionSite,
  events: readonly EvaluationEvent[],
  start: CostSample,
): CostSample {
  let [best, costliest] = [start, measure(site, start, SMALL).cost];
  const consider = (sample: CostSample): void => {
    const { cost } = measure(site, sample, SMALL);
    if (cost > costliest) [best, costliest] = [sample, cost];
  };
  const places = placesIn(events)
    .filter(({ parent }) => parent)
    .slice(0, MOST_PLACES);
  for (let pass = 0, before = -1; pass < 3 && costliest > before && costliest <= EXPRESSION_COST_LIMIT; pass++) {
    before = costliest;
    consider({ ...best, isAuthorized: !best.isAuthorized });
    for (const place of places) {
      for (const filler of fillersOf(place, events))
        consider({ ...best, fillers: new Map(best.fillers).set(place, filler) });
    }
  }
  return best;
}

function fillersOf(place: RequestPlace, events: readonly EvaluationEvent[]): Filler[] {
  const absent: Filler[] = place.key !== undefined && place.presence !== 'always' ? [() => undefined] : [];
  if (place.children.size > 0 || place.shape?.kind === 'list') return absent;
  if (place.shape?.kind === 'bool') return [...absent, () => false];
  const hints = events.flatMap((event) => (event.kind === 'comparison' && event.place === place ? [event.value] : []));
  return [
    ...absent,
    (index) => distinctValue(place, index + 100_000),
    ...[...new Set(hints)]
      .slice(0, MOST_HINTS)
      .flatMap((hint): Filler[] =>
        typeof hint === 'string'
          ? [(index) => hint + nameAt(index), (index) => nameAt(index) + hint, () => hint]
          : [() => hint],
      ),
  ];
}

/** The least size up to `largest` at which the limit is passed. */
export function failingSize(site: ExpressionSite, sample: CostSample, largest: number): number | undefined {
  const costAt = (size: number): number => measure(site, sample, size).cost;
  const fails = (size: number): boolean => costAt(size) > EXPRESSION_COST_LIMIT;
  const known = [1, 2, 3, 4, 5].map((step) => costAt(step * SMALL));
  const fifth = known.pop()!;
  if (fifth > EXPRESSION_COST_LIMIT) {
    const size = leastWith(fails, 1, 5 * SMALL);
    return size <= largest ? size : undefined;
  }

  // A run at the limit is slow. Cost is nearly always a polynomial in the size, and then one run confirms it.
  const predict = (size: number): number => Math.round(extrapolate(known, size / SMALL - 1));
  const guess = leastWith((size) => predict(size) > EXPRESSION_COST_LIMIT, 5 * SMALL, 2 * largest);
  if (predict(5 * SMALL) === fifth) return guess <= largest && fails(guess) ? guess : undefined;
  const ceiling = Math.min(2 * guess, largest);
  return guess <= 2 * largest && fails(ceiling) ? leastWith(fails, 5 * SMALL, ceiling - 1) : undefined;
}

/** Newton's polynomial through values at 0, 1, 2… */
function extrapolate(values: readonly number[], at: number): number {
  let [sum, weight, differences] = [0, 1, values];
  for (let order = 0; order < values.length; order++) {
    sum += weight * differences[0]!;
    weight *= (at - order) / (order + 1);
    differences = differences.flatMap((value, index, all) => (index === 0 ? [] : value - all[index - 1]!));
  }
  return sum;
}

/** `high + 1` if nothing in the range passes the test. */
function leastWith(test: (size: number) => boolean, low: number, high: number): number {
  while (low <= high) {
    const middle = Math.floor((low + high) / 2);
    if (test(middle)) high = middle - 1;
    else low = middle + 1;
  }
  return low;
}
