import type { StepResult } from '#targets';
import { evaluationsOf } from '../outcome.js';
import type { MutationRun } from '../trial.js';

/** What a step did each time that it ran. */
export function resultsOfStep({ trace }: MutationRun, index: number): StepResult[] {
  return evaluationsOf(trace).flatMap(({ steps }) => steps[index] ?? []);
}

/** Whether a step changed the object. Undefined if it did not run, or failed. */
export function didStepChange(run: MutationRun, index: number): boolean | undefined {
  const results = resultsOfStep(run, index);
  if (results.length === 0 || results.some(({ failure }) => failure)) return undefined;
  return results.some(({ before, after }) => after !== before);
}
