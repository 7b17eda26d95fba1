/** With an empty cache, TypeScript's check takes as long as all the lowering, so it runs in a thread beside it. */
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { installedPath, type Problem } from '#base';

export interface CheckRequest {
  readonly sources: ReadonlyMap<string, string>;
  /** The project whose cache keeps the answers. */
  readonly root: string;
}

/** The thread outlives a run, so that a watching process keeps its parsed files. It never keeps the process alive. */
let worker: Worker | undefined;
let lastAnswer: Promise<unknown> = Promise.resolve();

export const isThreadRunning = (): boolean => worker !== undefined;

/** Starts the thread ahead of need, for a process that will check again and again. */
export function startCheckThread(): void {
  if (!worker && availableParallelism() > 1) void checkInThread({ sources: new Map(), root: '' });
}

/** Gives nothing if the thread fails, and the caller then checks for itself. */
export function checkInThread(request: CheckRequest): Promise<Problem[] | undefined> {
  const thread = (worker ??= new Worker(installedPath('dist/bundles/language/check/worker.entry.js')));
  const ask = async (): Promise<Problem[] | undefined> => {
    if (thread !== worker) return undefined;
    try {
      thread.postMessage(request);
      thread.ref();
      return ((await once(thread, 'message')) as [Problem[]])[0];
    } catch {
      worker = undefined;
      return undefined;
    } finally {
      thread.unref();
    }
  };
  const answer = lastAnswer.then(ask);
  lastAnswer = answer;
  return answer;
}
