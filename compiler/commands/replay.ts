import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { InputError } from '#base';
import type { AdmissionResponse } from '#k8s/admission';
import type { CommandOptions } from './options.js';
import type { Format } from './replay/batch.js';
import { replayAll, type ReplayCounts } from './replay/run.js';
import { Threads, WORTH_THREADS_BYTES } from './replay/threads.js';

export interface ReplayOptions extends CommandOptions {
  /** Files or directories of AdmissionReviews. */
  readonly paths: readonly string[];
  /** Manifests or TypeScript policies. */
  readonly policies: readonly string[];
  /** The cluster's Namespaces, params, RBAC and CRDs. */
  readonly cluster?: readonly string[];
  /** The number of threads for large input. */
  readonly jobs?: number;
}

export interface ReplayOutput {
  readonly format: Format;
  /** Gets the answers in the order of the input. Reading waits for it, which keeps the memory flat. */
  readonly write: (text: string) => Promise<void> | void;
  /** Called when the policies are loaded, before the first review is read. */
  readonly onLoaded?: () => void;
}

export interface AnsweredReview {
  readonly apiVersion: 'admission.k8s.io/v1';
  readonly kind: 'AdmissionReview';
  readonly response: AdmissionResponse;
}

/** Each thread has a heap of its own, so more than this many have to be asked for. */
export const MOST_JOBS_BY_DEFAULT = 4;

export async function replay(options: ReplayOptions): Promise<AnsweredReview[]> {
  const answers: AnsweredReview[] = [];
  const write = (text: string): void => {
    for (const line of text.split('\n').filter(Boolean)) answers.push(JSON.parse(line) as AnsweredReview);
  };
  await replayTo({ format: 'json', write }, options);
  return answers;
}

export async function replayTo(output: ReplayOutput, options: ReplayOptions): Promise<ReplayCounts> {
  const { paths } = options;
  if ([...paths, ...options.policies, ...(options.cluster ?? [])].filter((path) => path === '-').length > 1) {
    throw new InputError({ id: 'usage', message: 'standard input can be read only once, but `-` is given twice' });
  }
  const threads = new Threads((options.jobs ?? Math.min(availableParallelism(), MOST_JOBS_BY_DEFAULT)) - 1);
  try {
    if (paths.some(isLarge)) threads.start();
    return await replayAll(options, output, threads);
  } finally {
    threads.stop();
  }
}

function isLarge(path: string): boolean {
  try {
    return statSync(path).size >= WORTH_THREADS_BYTES;
  } catch {
    return false; // Reading it will say why.
  }
}
