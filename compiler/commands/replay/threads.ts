import { Worker } from 'node:worker_threads';
import { installedPath, type Batch } from '#base';
import type { BatchResult } from './batch.js';

/** Less input than this is done before a thread has started and warmed up. */
export const WORTH_THREADS_BYTES = 8 * 2 ** 20;

/** A thread has its next batches at hand, since the main thread is busy with one of its own. */
const BATCHES_AHEAD = 4;

interface Thread {
  readonly worker: Worker;
  readonly waiting: { resolve: (result: BatchResult) => void; reject: (error: unknown) => void }[];
  isReady: boolean;
}

/** The threads that help the main one. Starting them takes a while, and until then the main thread does all. */
export class Threads {
  private threads: readonly Thread[] = [];
  private setup?: () => string;
  private bytesSeen = 0;

  constructor(private readonly count: number) {}

  /** Starts them ahead of need, so that they load while the main thread reads the policies. */
  start(): void {
    if (this.threads.length === this.count) return;
    this.threads = Array.from({ length: this.count }, startThread);
    this.sendSetup();
  }

  /** `setup` gives the JSON of a `Setup`. */
  setUp(setup: () => string): void {
    this.setup = setup;
    this.sendSetup();
  }

  /** Undefined if no thread is free for the batch. */
  offer(batch: Batch): Promise<BatchResult> | undefined {
    if (this.bytesSeen >= WORTH_THREADS_BYTES) this.start();
    this.bytesSeen += batch.bytes.length;
    const thread = this.threads.find(({ isReady, waiting }) => isReady && waiting.length < BATCHES_AHEAD);
    if (thread === undefined) return undefined;
    thread.worker.postMessage(batch);
    return new Promise((resolve, reject) => thread.waiting.push({ resolve, reject }));
  }

  stop(): void {
    for (const { worker } of this.threads) void worker.terminate();
  }

  private sendSetup(): void {
    if (this.setup === undefined || this.threads.length === 0) return;
    const setup = this.setup();
    for (const { worker } of this.threads) worker.postMessage(setup);
  }
}

function startThread(): Thread {
  const thread: Thread = {
    worker: new Worker(installedPath('dist/bundles/cli/worker.entry.js')),
    waiting: [],
    isReady: false,
  };
  thread.worker.on('message', (result: BatchResult | 'ready') => {
    if (result === 'ready') thread.isReady = true;
    else thread.waiting.shift()!.resolve(result);
  });
  thread.worker.on('error', (error) => {
    thread.isReady = false;
    for (const { reject } of thread.waiting.splice(0)) reject(error);
  });
  return thread;
}
