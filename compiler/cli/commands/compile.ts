import type { Command } from '../commander.js';
import { compile, type CompileOptions } from '#commands/compile';
import { printDiagnostics, printResult, printWarning } from '../terminal.js';

export function define(command: Command): void {
  command
    .argument('<files...>', 'policy modules, or directories of them')
    .option('-e, --environment <name>', 'print the manifests as this environment of vapc.config.ts has them')
    .action(async (paths: string[], options: Omit<CompileOptions, 'paths'>) => {
      const { yaml, warnings } = await compile({ ...options, paths, onWarning: printWarning });
      printDiagnostics(warnings);
      printResult(yaml);
    });
}
