/** Runs users' functions with a time limit. A pattern such as `/^([a-z]+-?)+$/` can backtrack for hours in JavaScript. */
import { createContext, Script } from 'node:vm';

export const TOO_SLOW = Symbol('too slow');

const LIMIT_MS = 250;
/** On a busy machine the time can pass while the process waits. So a task is tried until it has really used this much. */
const LEAST_CPU_MS = 200;

let runner: { script: Script; context: { work?: () => void } } | undefined;

/**
 * The result of each task, or `TOO_SLOW`. A task may be stopped and started again, so it must have no side effects.
 * Setting the limit starts a thread, and so tasks share one limit for as long as they finish within it.
 */
export function withinTimeLimit<T>(
  tasks: readonly (() => T)[],
  onTooSlow: (index: number) => void,
): (T | typeof TOO_SLOW)[] {
  const results: (T | typeof TOO_SLOW)[] = [];
  let spentMs = 0;
  while (results.length < tasks.length) {
    const [first, before] = [results.length, process.cpuUsage()];
    runUntilLimit(() => {
      while (results.length < tasks.length) results.push(tasks[results.length]!());
    });
    const { user, system } = process.cpuUsage(before);
    spentMs = results.length === first ? spentMs + (user + system) / 1000 : 0;
    if (spentMs < LEAST_CPU_MS) continue;
    spentMs = 0;
    results.push(TOO_SLOW);
    onTooSlow(first);
  }
  return results;
}

function runUntilLimit(work: () => void): void {
  const { script, context } = (runner ??= { script: new Script('work()'), context: createContext({}) });
  context.work = work;
  try {
    script.runInContext(context, { timeout: LIMIT_MS });
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw thrown;
  } finally {
    context.work = undefined;
  }
}
