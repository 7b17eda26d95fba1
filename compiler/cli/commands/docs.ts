import type { Command } from '../commander.js';
import { docs, type DocsOptions } from '#commands/docs';
import { printResult, printWarning } from '../terminal.js';

export function define(command: Command): void {
  command
    .option('-e, --environment <name>', 'describe the policies as this environment has them')
    .action(async (options: DocsOptions) => {
      printResult((await docs({ ...options, onWarning: printWarning })).markdown);
    });
}
