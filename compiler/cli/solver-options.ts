/** The flags that set the solver's limits, which `build`, `test` and `diff` share. */
import type { SolverLimits } from '#authoring';
import { SOLVER_LIMITS } from '#analysis/project';
import { InvalidArgumentError, Option } from './commander.js';

export function boundOption(): Option {
  return limitOption('bound', '--bound <items>', 'search lists and maps of at least this many different items');
}

export function timeoutOption(): Option {
  return limitOption('timeout', '--timeout <seconds>', 'the most time that the solver spends on one question');
}

function limitOption(limit: keyof SolverLimits, flags: string, description: string): Option {
  const { usual, most } = SOLVER_LIMITS[limit];
  return new Option(flags, `${description} (default: ${usual})`).argParser((text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  });
}
