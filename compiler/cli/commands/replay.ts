import { availableParallelism } from 'node:os';
import { InvalidArgumentError, type Command } from '../commander.js';
import { MOST_JOBS_BY_DEFAULT, replayTo, type ReplayOptions } from '#commands/replay';
import { growHeapAtOnce, optimiseAsUsual, optimiseOnlyHotCode } from '../engine.js';
import { collect, outputOption } from '../options.js';
import { printStatus, printStreamed, printWarning } from '../terminal.js';

interface Flags extends Omit<ReplayOptions, 'paths'> {
  readonly output: 'text' | 'json';
}

export function define(command: Command): void {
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

async function run(paths: string[], flags: Flags): Promise<void> {
  growHeapAtOnce();
  // Loading many policies is like a build. With a second core, V8's optimiser runs there and holds nothing up.
  const hasOneCore = availableParallelism() === 1;
  if (hasOneCore) optimiseOnlyHotCode();
  const output = { format: flags.output, write: printStreamed, onLoaded: hasOneCore ? optimiseAsUsual : undefined };
  const { allowed, denied } = await replayTo(output, { ...flags, paths, onWarning: printWarning });
  if (flags.output === 'text') printStatus(`${allowed} allowed, ${denied} denied`);
}

function parseJobs(text: string): number {
  if (!/^[1-9]\d?$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99.');
  return Number(text);
}
