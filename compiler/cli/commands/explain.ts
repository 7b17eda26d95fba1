import { explanationText } from '#analysis/prove';
import type { Command } from '../commander.js';
import { explain, explainReport, type ExplainOptions } from '#commands/explain';
import { collect, outputOption } from '../options.js';
import { painterFor, printResult, printWarning } from '../terminal.js';

interface Flags extends Omit<ExplainOptions, 'request'> {
  readonly output: 'text' | 'json';
}

export function define(command: Command): void {
  command
    .argument(
      '<request>',
      "a file with a fixture, a review or an object to create (- is stdin); FILE:LINE; or a fixture's name",
    )
    .option('-t, --name <text>', 'the request with this in its name, where the file has several')
    .option('--as <identity>', "who asks, as in a fixture: 'serviceaccount ns/name'")
    .option('-p, --policies <path>', "policies as YAML or TypeScript, in place of the project's (repeatable)", collect)
    .option('-c, --cluster <path>', 'more Namespaces, params, RBAC and CRDs (repeatable)', collect)
    .addOption(outputOption(['text', 'json']))
    .action(async (input: string, flags: Flags) => {
      const options = { ...flags, request: input, onWarning: printWarning };
      if (flags.output === 'json') return printResult(JSON.stringify(await explain(options), null, 2));
      const { request, explanation } = await explainReport(options);
      printResult(explanationText(request, explanation, painterFor(process.stdout)));
    });
}
