import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { causeOf, hasErrors, InputError, type Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { readDocuments } from '../../base/input/read.js';
import { readText } from '../../base/input/text.js';
import { policySetOf } from '../../analysis/project/policy-set.js';
import { OLDEST_KUBERNETES } from '../../k8s/kubernetes-version.js';
import type { CommonOptions } from '../options.js';
import { printDiagnostics, printResult, printStatus } from '../terminal.js';

interface ImportOptions extends CommonOptions {
  readonly out?: string;
}

export function define(command: Command): void {
  command
    .argument('<paths...>', 'files or directories with policies, their bindings and any CRDs; - is stdin')
    .option('--out <directory>', "where the modules go (default: the project's policies directory)")
    .action(async (paths: string[], { out, kubernetes }: ImportOptions) => {
      const options = { kubernetes, warn: (diagnostic: Diagnostic) => printDiagnostics([diagnostic]) };
      const set = policySetOf([], readDocuments(paths, options), options);
      if (set.policies.length === 0) {
        throw new InputError({
          id: 'no-policies',
          message: `there is no ValidatingAdmissionPolicy in ${paths.join(', ')}`,
        });
      }
      const { importPolicies } = await import('../../tools/import/index.js');
      const directory = out ?? (await (await import('../../analysis/project/config.js')).loadConfig()).policies;
      const imported = await importPolicies(set, kubernetes);

      const files = [...imported.files].map(([file, text]) => ({ file: join(directory, file), text }));
      writeNewFiles(files);
      printDiagnostics(imported.diagnostics);
      for (const { file } of files) printResult(displayPath(file));
      if (hasErrors(imported.diagnostics)) process.exitCode = 1;
      const policies = imported.policies === 1 ? '1 policy' : `${imported.policies} policies`;
      printStatus(`imported ${policies}: ${imported.translated} of ${imported.expressions} expressions are TypeScript`);
      if (imported.kubernetes !== (kubernetes ?? OLDEST_KUBERNETES)) {
        printStatus(`they need Kubernetes ${imported.kubernetes}: set \`kubernetes\` in vapc.config.ts`);
      }
    });
}

/** Writes nothing if any of the files is there with other content. */
function writeNewFiles(files: readonly { file: string; text: string }[]): void {
  const existing = files.filter(({ file, text }) => existsSync(file) && readText(file) !== text);
  if (existing.length > 0) {
    const [message, help] = [
      'this file exists, and would be replaced',
      'delete it, or choose another directory with --out',
    ];
    throw new InputError(existing.map(({ file }) => ({ id: 'file-exists', message, help, span: { file } })));
  }
  for (const { file, text } of files) {
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    } catch (error) {
      throw new InputError({ id: 'unwritable', message: `cannot write this file: ${causeOf(error)}`, span: { file } });
    }
  }
}
