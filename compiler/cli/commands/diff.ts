import type { Diagnostic } from '#base';
import { DIFF_FORMATS } from '#analysis/solve';
import { Option, type Command } from '../commander.js';
import { DIFF_GATES, differencesOf, type DiffOptions, type Relation } from '#commands/diff';
import { outputOption } from '../options.js';
import { boundOption, timeoutOption } from '../solver-options.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';

interface Options extends Omit<DiffOptions, 'old' | 'new'> {
  readonly output: keyof typeof DIFF_FORMATS;
  readonly failOn?: keyof typeof DIFF_GATES;
}

export function define(command: Command): void {
  command
    .argument('<old>', 'manifests or TypeScript policies: a file, a directory, a git REVISION or REVISION:PATH')
    .argument('<new>', 'the same, after the change')
    .addOption(
      new Option('--fail-on <relation>', 'exit with 1 if a policy is so, or unknown').choices(Object.keys(DIFF_GATES)),
    )
    .option(
      '-c, --cluster <path>',
      'CRDs, whose schemas the objects then keep to, and params to try first (repeatable)',
      (path, earlier: string[] = []) => [...earlier, path],
    )
    .option('-e, --environment <name>', 'compare both as this environment has them')
    .addOption(boundOption())
    .addOption(timeoutOption())
    .addOption(outputOption(['text', 'markdown', 'json']))
    .action(run);
}

async function run(old: string, next: string, { output, failOn, ...options }: Options): Promise<void> {
  const onWarning = (warning: Diagnostic): void => printDiagnostics([warning]);
  const differences = await differencesOf({ ...options, old, new: next, onWarning });
  printResult(DIFF_FORMATS[output](differences));

  const refused: readonly Relation[] = failOn ? DIFF_GATES[failOn] : [];
  const failed = differences.filter(({ relation }) => refused.includes(relation));
  for (const { policy, relation } of failed)
    printStatus(`--fail-on ${failOn}: ${policy} is ${relation === 'both' ? 'both looser and stricter' : relation}`);
  if (failed.length > 0) process.exitCode = 1;
}
