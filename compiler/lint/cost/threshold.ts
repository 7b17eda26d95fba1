/** Finds the size at which an expression passes the cost limit, by running it. */
import { EXPRESSION_COST_LIMIT } from '../../cel/runtime/cost.js';
import type { Place } from '../analysis/place.js';
import type { Event } from '../analysis/world.js';
import type { Site } from '../site.js';
import { distinctValue, measure, type Filler, type Sample } from './sample.js';

const SMALL = 4;
const MOST_PLACES = 60;
const MOST_HINTS = 3;

/** Changes one value after another, and keeps each change that makes a small request dearer. */
export function dearestSample(site: Site, events: readonly Event[], start: Sample): Sample {
  let [best, dearest] = [start, measure(site, start, SMALL).cost];
  const consider = (sample: Sample): void => {
    const { cost } = measure(site, sample, SMALL);
    if (cost > dearest) [best, dearest] = [sample, cost];
  };
  const places = [...new Set(events.map(({ place }) => place))].filter(({ parent }) => parent).slice(0, MOST_PLACES);
  for (let pass = 0, before = -1; pass < 3 && dearest > before && dearest <= EXPRESSION_COST_LIMIT; pass++) {
    before = dearest;
    consider({ ...best, isAuthorized: !best.isAuthorized });
    for (const place of places) {
      for (const filler of fillersOf(place, events))
        consider({ ...best, fillers: new Map(best.fillers).set(place, filler) });
    }
  }
  return best;
}

function fillersOf(place: Place, events: readonly Event[]): Filler[] {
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
          ? [(index) => `${hint}${index}`, (index) => `a${index}${hint}`, () => hint]
          : [() => hint],
      ),
  ];
}

/** The least size up to `largest` at which the limit is passed. */
export function failingSize(site: Site, sample: Sample, largest: number): number | undefined {
  const costAt = (size: number): number => measure(site, sample, size).cost;
  const fails = (size: number): boolean => costAt(size) > EXPRESSION_COST_LIMIT;
  const known = [1, 2, 3, 4].map((step) => costAt(step * SMALL));
  // A run at the limit is slow, so a cubic through four small ones says where to look.
  const isSmall = known.some((cost) => cost > EXPRESSION_COST_LIMIT);
  const guess = isSmall
    ? 1
    : leastWith((size) => extrapolate(known, size / SMALL - 1) > EXPRESSION_COST_LIMIT, 1, 2 * largest);
  if (guess > 2 * largest) return undefined;

  let [low, high] = [Math.min(guess, largest), Math.min(guess, largest)];
  for (let stride = 1; !fails(high); stride *= 4) {
    if (high === largest) return undefined;
    [low, high] = [high + 1, Math.min(high + stride, largest)];
  }
  for (let stride = 1, isBounded = low !== Math.min(guess, largest); !isBounded && low > 1; stride *= 4) {
    const probe = Math.max(low - stride, 1);
    isBounded = !fails(probe);
    [low, high] = isBounded ? [probe + 1, high] : [probe, probe];
  }
  return leastWith(fails, low, high - 1);
}

/** Newton's polynomial through values at 0, 1, 2… */
function extrapolate(values: readonly number[], at: number): number {
  let [sum, weight, differences] = [0, 1, values];
  for (let order = 0; order < values.length; order++) {
    sum += weight * differences[0]!;
    weight *= (at - order) / (order + 1);
    differences = differences
      .slice(1)
      .map((value, index, rest) => value - (index === 0 ? differences[0]! : rest[index - 1]!));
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
