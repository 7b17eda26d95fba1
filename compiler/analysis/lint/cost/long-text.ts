/** A regular expression costs by the length of its text, which counts where an object holds whole files. */
import { EXPRESSION_COST_LIMIT } from '#cel';
import type { RequestPlace } from '../analysis/place.js';
import { placesIn, type EvaluationEvent } from '../analysis/world.js';
import type { ExpressionSite } from '../site.js';
import { isRefusedAnyway, measure, type CostSample } from './sample.js';

const KIB = 1024;
/** The maps whose values can be long, and how many KiB the server lets each hold. */
const LONG_VALUES: readonly (readonly [RegExp, number])[] = [
  [/^(object|oldObject)\.(data|binaryData)$/, 1024],
  [/^(object|oldObject)\.metadata\.annotations$/, 256],
];

/** A value, and its least length in KiB, with which the expression passes the cost limit. */
export function failingText(
  site: ExpressionSite,
  events: readonly EvaluationEvent[],
  sample: CostSample,
): { place: RequestPlace; kibibytes: number } | undefined {
  if (!/\.(matches|find|findAll)\(/.test(site.program.text)) return undefined;
  for (const place of placesIn(events)) {
    const most = LONG_VALUES.find(([map]) => map.test(place.parent?.text ?? ''))?.[1];
    if (most === undefined || place.shape?.kind !== 'string') continue;
    const withText = (length: number): CostSample => ({
      ...sample,
      fillers: new Map([[place, () => '-'.repeat(length)]]),
    });
    const costAt = (kibibytes: number): number => measure(site, withText(kibibytes * KIB), 1).cost;
    const [first, second] = [costAt(5), costAt(10)];
    const kibibytes = 5 + Math.ceil((5 * (EXPRESSION_COST_LIMIT + 1 - first)) / (second - first));
    const fails = kibibytes > 0 && kibibytes <= most && costAt(kibibytes) > EXPRESSION_COST_LIMIT;
    if (fails && !isRefusedAnyway(site, [withText(1), 1], [withText(kibibytes * KIB), 1])) return { place, kibibytes };
  }
  return undefined;
}
