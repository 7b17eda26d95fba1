import assert from 'node:assert/strict';
import { isOnPath, onCores, outputOf, seconds } from '../support/timing.js';

export const needs = ['workload', 'taskset'];

const WORK = '`replay`, 20,000 reviews, one core';

export function measure({ workload, race }) {
  const hasOpa = isOnPath('opa');
  workload.checkAgainst(workload.floor('--each'));
  if (hasOpa)
    assert.deepEqual(...[workload.opa('--each'), workload.floor('--each')].map((side) => JSON.parse(outputOf(side))));

  const { vapc, floor, opa } = race({
    vapc: onCores(1, workload.replay()),
    floor: onCores(1, workload.floor()),
    ...(hasOpa && { opa: onCores(1, workload.opa()) }),
  });
  return [
    hasOpa
      ? {
          work: WORK,
          measured: `${seconds(vapc)}; OPA ${seconds(opa)}`,
          figure: opa / vapc,
          unit: "× OPA's rate",
          atLeast: 5,
        }
      : { work: `${WORK}, beside OPA`, skipped: 'opa on PATH' },
    {
      work: WORK,
      measured: `${seconds(vapc)}; plain JavaScript ${seconds(floor)}`,
      figure: vapc / floor,
      unit: '× the time',
    },
  ];
}
