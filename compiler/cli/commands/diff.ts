import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Diagnostic } from '../../base/diagnostics/diagnostic.js';
import type { Relation } from '../../analysis/solve/diff/compare.js';
import { isJsonObject } from '../../base/json.js';
import { outputOption, type CommonOptions } from '../options.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';

/** What is unknown may be anything, so it fails every gate. */
const GATES = {
  looser: ['looser', 'both', 'unknown'],
  stricter: ['stricter', 'both', 'unknown'],
  change: ['looser', 'stricter', 'both', 'unknown'],
} satisfies Record<string, Relation[]>;

const LARGEST_BOUND = 64;

interface DiffOptions extends CommonOptions {
  readonly output: 'text' | 'markdown' | 'json';
  readonly failOn?: keyof typeof GATES;
  readonly cluster?: readonly string[];
  readonly bound?: number;
}

export function define(command: Command): void {
  command
    .argument('<old>', 'manifests or TypeScript policies: a file, a directory, a git REVISION or REVISION:PATH')
    .argument('<new>', 'the same, after the change')
    .addOption(
      new Option('--fail-on <relation>', 'exit with 1 if a policy is so, or unknown').choices(Object.keys(GATES)),
    )
    .option(
      '-c, --cluster <path>',
      'CRDs, whose schemas the objects then keep to, and params to try first (repeatable)',
      (path, earlier: string[] = []) => [...earlier, path],
    )
    .option(
      '--bound <items>',
      'the least number of different items that a list or map can have (default: 2)',
      parseBound,
    )
    .addOption(outputOption(['text', 'markdown', 'json']))
    .action(run);
}

async function run(
  old: string,
  next: string,
  { output, failOn, cluster = [], bound, kubernetes }: DiffOptions,
): Promise<void> {
  const [{ readDocuments }, { loadSides }, { diffSets }, { DIFF_FORMATS }] = await Promise.all([
    import('../../base/input/read.js'),
    import('../../analysis/solve/diff/sides.js'),
    import('../../analysis/solve/diff/compare.js'),
    import('../../analysis/solve/diff/render.js'),
  ]);
  const warn = (diagnostic: Diagnostic): void => printDiagnostics([diagnostic]);
  const objects = readDocuments(cluster, { warn }).flatMap(({ value }) => (isJsonObject(value) ? [value] : []));
  const sets = await loadSides(old, next, { kubernetes, warn });
  const differences = await diffSets(...sets, { kubernetes, bound, cluster: objects });
  printResult(DIFF_FORMATS[output](differences));

  const refused: readonly Relation[] = failOn ? GATES[failOn] : [];
  const failed = differences.filter(({ relation }) => refused.includes(relation));
  for (const { policy, relation } of failed)
    printStatus(`--fail-on ${failOn}: ${policy} is ${relation === 'both' ? 'both looser and stricter' : relation}`);
  if (failed.length > 0) process.exitCode = 1;
}

function parseBound(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= LARGEST_BOUND) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${LARGEST_BOUND}.`);
}
