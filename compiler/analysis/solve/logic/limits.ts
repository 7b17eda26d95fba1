/** The time and memory that one question may take. Past either, its answer is "unknown". */
import { createContext, Script } from 'node:vm';

/** Z3 and the encoding may each take this much. */
export const MOST_MEGABYTES = 400;

/** Ends the whole question, and not just the encoding of one expression. */
export class LimitReached extends Error {}

const CALLS_BETWEEN_CHECKS = 20_000;
const runner = { script: new Script('work()'), context: createContext({}) };

let limits = { seconds: Infinity, deadline: Infinity, heap: Infinity };
let calls = 0;

/** Questions run one at a time, and each begins with this. */
export function startLimits(seconds: number, deadline: number): void {
  const heap = process.memoryUsage().heapUsed + MOST_MEGABYTES * 2 ** 20;
  limits = { seconds, deadline, heap };
}

export function endLimits(): void {
  limits = { seconds: Infinity, deadline: Infinity, heap: Infinity };
}

export const memoryLimitReached = (): LimitReached =>
  new LimitReached(`the solver reached its memory limit of ${MOST_MEGABYTES} MB`);

/** Call it wherever a table grows. */
export function checkMemory(): void {
  if (++calls % CALLS_BETWEEN_CHECKS === 0 && process.memoryUsage().heapUsed > limits.heap) throw memoryLimitReached();
}

/** Runs `work` until the deadline. V8 itself stops it there, so even a long call of Z3 ends in time. */
export function beforeDeadline<T>(work: () => T): T {
  if (limits.deadline === Infinity) return work();
  const timeout = Math.ceil(limits.deadline - performance.now());
  try {
    runner.context['work'] = work;
    if (timeout > 0) return runner.script.runInContext(runner.context, { timeout }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  } finally {
    runner.context['work'] = undefined;
  }
  throw new LimitReached(`the solver reached its time limit of ${limits.seconds} s`);
}
