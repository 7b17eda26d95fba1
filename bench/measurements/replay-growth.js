import { onCores, peakMegabytes, seconds } from '../support/timing.js';
import { REVIEWS } from '../support/workload.js';

export const needs = ['workload', 'taskset'];

const WORK = '`replay`, 200,000 reviews';

export function measure({ workload, race }) {
  const [few, many] = [REVIEWS, 10 * REVIEWS].map((count) => workload.replay({ count }));
  const times = race({ few: onCores(1, few), many: onCores(1, many) });
  const [least, most] = [few, many].map(peakMegabytes);
  return [
    {
      work: `${WORK}, one core`,
      measured: `${seconds(times.many)}; 20,000 take ${seconds(times.few)}`,
      figure: times.many / times.few / 10,
      unit: '× the time a review',
      atMost: 1.15,
    },
    {
      work: `${WORK}, all cores`,
      measured: `peak memory; 20,000 take ${least.toFixed(0)} MB`,
      figure: most,
      unit: 'MB',
      atMost: 300,
    },
  ];
}
