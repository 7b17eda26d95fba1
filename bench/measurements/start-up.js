import assert from 'node:assert/strict';
import { node, outputOf, seconds, vapc } from '../support/timing.js';

export function measure({ race }) {
  const commands = { '`vapc --help`': vapc('--help'), "`vapc eval '1+1'`": vapc('eval', '1+1') };
  assert.match(outputOf(vapc('eval', '1+1')), /^2\b/);
  const times = race({ bare: node('-e', '0'), ...commands }, { rounds: 21 });
  return Object.keys(commands).map((work) => ({
    work,
    measured: `${seconds(times[work])}; \`node -e 0\` ${seconds(times.bare)}`,
    figure: times[work] / times.bare,
    unit: '× the time',
    atMost: 3,
  }));
}
