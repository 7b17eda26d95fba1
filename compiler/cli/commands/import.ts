import { displayPath } from '#base';
import type { Command } from '../commander.js';
import { importPolicies, type ImportOptions } from '#commands/import';
import { importTable } from '../import-table.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';
import { withProgressAndWarnings } from '../progress.js';

export function define(command: Command): void {
  command
    .argument(
      '<paths...>',
      'files or directories with policies of Kubernetes, Kyverno or Gatekeeper, and any CRDs; - is stdin',
    )
    .option('--out <directory>', "where the modules go (default: the project's policies directory)")
    .option('--fixtures <directory>', "where the fixtures go (default: the project's, unless --out lies outside it)")
    .option('--no-fixtures', 'write only the modules')
    .action(async (paths: string[], options: Omit<ImportOptions, 'paths'>) => {
      const imported = await withProgressAndWarnings(({ onProgress, onWarning }) =>
        importPolicies({ ...options, paths, onProgress, onWarning }),
      );
      printDiagnostics(imported.diagnostics);
      for (const file of imported.files) printResult(displayPath(file));
      if (!imported.ok) process.exitCode = 1;
      const policies = imported.policies === 1 ? '1 policy' : `${imported.policies} policies`;
      const { translated, expressions } = imported;
      printStatus(importTable(imported.originals));
      printStatus(
        `imported ${policies}${expressions > 0 ? `: ${translated} of ${expressions} expressions are TypeScript` : ''}`,
      );
      if (imported.fixtures) {
        const { fromTests, generated, unfinished } = imported.fixtures;
        printStatus(`fixtures: ${fromTests} from their tests, ${generated} generated`);
        if (unfinished.length > 0) printStatus(`to finish before \`vapc build\` passes: ${unfinished.join(', ')}`);
      } else if (options.fixtures === undefined) {
        printStatus('no fixtures were written, since --out lies outside the project: give --fixtures to have them');
      }
      if (imported.needsSetting && imported.kubernetes !== options.kubernetes) {
        printStatus(`they need Kubernetes ${imported.kubernetes}: set \`kubernetes\` in vapc.config.ts`);
      }
    });
}
