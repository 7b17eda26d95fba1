import { explanationText, summaryText } from '#analysis/checks';
import type { Command } from '../commander.js';
import { explain, explainReport, type ExplainOptions } from '#commands/explain';
import { addSourceOptions, auditIdOption } from '../cluster-options.js';
import { collect, outputOption } from '../options.js';
import { withProgressAndWarnings } from '../progress.js';
import { painterFor, printResult, printStatus } from '../terminal.js';

interface Flags extends Omit<ExplainOptions, 'request'> {
  readonly output: 'text' | 'json';
  readonly full?: boolean;
}

export function define(command: Command): void {
  command
    .argument(
      '[request]',
      "a file with a fixture, a review, an object to create or audit events (- is stdin); FILE:LINE; a fixture's name; or a live object such as deployment/web",
    )
    .option('--policy <name>', 'try only this policy, and say why it allows or does not match (repeatable)', collect)
    .option('-e, --environment <name>', 'try the policies as this environment has them')
    .option('--full', 'show every policy, and every part of each expression')
    .option('-t, --name <text>', 'the request with this in its name, where the file has several')
    .option('-p, --policies <path>', "policies as YAML or TypeScript, in place of the project's (repeatable)", collect);
  addSourceOptions(command)
    .addOption(auditIdOption())
    .addOption(outputOption(['text', 'json']))
    .action(async (input: string | undefined, flags: Flags) => {
      const run = <Result>(work: (options: ExplainOptions) => Promise<Result>): Promise<Result> =>
        withProgressAndWarnings((listeners) => work({ ...flags, ...listeners, request: input }));
      if (flags.output === 'json') return printResult(JSON.stringify(await run(explain), null, 2));
      const { request, explanation, focus, untried } = await run(explainReport);
      const paint = painterFor(process.stdout);
      printResult(
        flags.full ? explanationText(request, explanation, paint) : summaryText(request, explanation, focus, paint),
      );
      if (untried > 0) printStatus(`${untried} other ${untried === 1 ? 'policy was' : 'policies were'} not tried.`);
    });
}
