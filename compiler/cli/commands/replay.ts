import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { InvalidArgumentError, type Command } from 'commander';
import { InputError } from '../../base/diagnostics/diagnostic.js';
import { quickest } from '../bundles.js';
import { outputOption } from '../options.js';
import type * as Run from '../replay/run.js';
import { Threads, WORTH_THREADS_BYTES } from '../replay/threads.js';

/** Each thread has a heap of its own, so more than this many have to be asked for. */
const MOST_JOBS_BY_DEFAULT = 4;

export function define(command: Command): void {
  const collect = (path: string, earlier: string[] = []): string[] => [...earlier, path];
  command
    .argument('<reviews...>', 'files or directories of AdmissionReviews, as JSON Lines, JSON or YAML; - is stdin')
    .requiredOption(
      '-p, --policies <path>',
      'manifests or TypeScript policies, a file or a directory (repeatable)',
      collect,
    )
    .option('-c, --cluster <path>', "the cluster's Namespaces, params, RBAC and CRDs (repeatable)", collect)
    .option(
      '-j, --jobs <count>',
      `threads for large input (default: one a core, up to ${MOST_JOBS_BY_DEFAULT})`,
      parseJobs,
    )
    .addOption(outputOption(['text', 'json']))
    .action(run);
}

async function run(paths: string[], options: Run.ReplayOptions): Promise<void> {
  if ([...paths, ...options.policies, ...(options.cluster ?? [])].filter((path) => path === '-').length > 1) {
    throw new InputError({ id: 'usage', message: 'standard input can be read only once, but `-` is given twice' });
  }
  const threads = new Threads((options.jobs ?? Math.min(availableParallelism(), MOST_JOBS_BY_DEFAULT)) - 1);
  try {
    if (paths.some(isLarge)) threads.start();
    const { replay } = (await import(quickest('replay/run.js').href)) as typeof Run;
    await replay(paths, options, threads);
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

function parseJobs(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99.');
  return Number(text);
}
