import type { Command } from '../commander.js';
import { types, type TypesOptions } from '#commands/types';
import { addClusterOptions } from '../cluster-options.js';
import { collect } from '../options.js';
import { printResult, printStatus, printPluginOutput, printWarning } from '../terminal.js';

export function define(command: Command): void {
  command
    .argument('[paths...]', 'files or directories with CRDs; - is stdin')
    .option('--from-cluster', 'read the CRDs of a live cluster')
    .option('--only <name>', 'take only this CRD, kind or API group (repeatable)', collect)
    .option('--out <file>', 'write the module to this file, and not to stdout')
    .option('--check', 'write nothing, and fail if the file of --out is not up to date');
  addClusterOptions(command).action(async (paths: string[], options: TypesOptions) => {
    const { text, written } = await types({
      ...options,
      paths,
      onWarning: printWarning,
      onPluginOutput: printPluginOutput,
    });
    if (options.out === undefined) printResult(text);
    if (written !== undefined) printStatus(`wrote ${written}`);
  });
}
