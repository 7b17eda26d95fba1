import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { onCores, outputOf, seconds } from '../support/timing.js';
import { REVIEWS } from '../support/workload.js';

export const needs = ['workload', 'taskset'];

/** Every thread loads and warms up for itself, so the gain grows with the input. Only the larger size has a target. */
export function measure({ workload, race }) {
  if (availableParallelism() < 2) return [{ work: '`replay` on two cores', skipped: 'a second core' }];
  const rows = [REVIEWS, 10 * REVIEWS].map((count) => {
    const [one, two] = [1, 2].map((cores) => onCores(cores, workload.replay({ count })));
    assert.ok(outputOf(one) === outputOf(two), 'two cores print something else than one');
    const times = race({ one, two }, { clock: 'wall' });
    return {
      work: `\`replay\`, ${count.toLocaleString('en')} reviews, two cores`,
      measured: `${seconds(times.two)}; one core ${seconds(times.one)}`,
      figure: times.one / times.two,
      unit: '× the rate',
      atLeast: count > REVIEWS ? 1.6 : undefined,
    };
  });
  return [...rows, ceiling(workload, race)];
}

/** Two cores of a shared machine are often less than twice one. */
function ceiling(workload, race) {
  const [first, second] = [0, 1].map((core) => onCores(1, workload.floor(), core));
  const length = first.length;
  const both = ['bash', '-c', `"\${@:1:${length}}" & "\${@:${length + 1}}"; wait`, 'bash', ...first, ...second];
  const times = race({ first, both }, { clock: 'wall' });
  return {
    work: 'plain JavaScript, one process on each core',
    measured: `${seconds(times.both)}; one alone ${seconds(times.first)}`,
    figure: (2 * times.first) / times.both,
    unit: '× the rate',
  };
}
