import { explanationText, summaryText } from '#analysis/prove';
import type { Command } from '../commander.js';
import { explain, explainReport, type ExplainOptions } from '#commands/explain';
import { collect, outputOption } from '../options.js';
import { painterFor, printResult, printStatus, printWarning } from '../terminal.js';

interface Flags extends Omit<ExplainOptions, 'request'> {
  readonly output: 'text' | 'json';
  readonly full?: boolean;
}

export function define(command: Command): void {
  command
    .argument(
      '<request>',
      "a file with a fixture, a review or an object to create (- is stdin); FILE:LINE; or a fixture's name",
    )
    .option('--policy <name>', 'try only this policy, and say why it allows or does not match (repeatable)', collect)
    .option('--full', 'show every policy, and every part of each expression')
    .option('-t, --name <text>', 'the request with this in its name, where the file has several')
    .option('--as <identity>', "who asks, as in a fixture: 'serviceaccount ns/name'")
    .option('-p, --policies <path>', "policies as YAML or TypeScript, in place of the project's (repeatable)", collect)
    .option('-c, --cluster <path>', 'more Namespaces, params, RBAC and CRDs (repeatable)', collect)
    .addOption(outputOption(['text', 'json']))
    .action(async (input: string, flags: Flags) => {
      const options = { ...flags, request: input, onWarning: printWarning };
      if (flags.output === 'json') return printResult(JSON.stringify(await explain(options), null, 2));
      const { request, explanation, focus, untried } = await explainReport(options);
      const paint = painterFor(process.stdout);
      printResult(
        flags.full ? explanationText(request, explanation, paint) : summaryText(request, explanation, focus, paint),
      );
      if (untried > 0) printStatus(`${untried} other ${untried === 1 ? 'policy was' : 'policies were'} not tried.`);
    });
}
