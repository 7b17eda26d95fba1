import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, hasErrors, InputError, readText, type Diagnostic } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { loadConfig } from '#analysis/project';
import { importDocuments, readImportInput, type OriginalPolicy } from '#tools/import';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface ImportOptions extends ProjectCommandOptions {
  /** Files or directories with policies, and with their bindings, exceptions, params and CRDs. */
  readonly paths: readonly string[];
  /** Where the modules go. The project's policies directory unless given. */
  readonly out?: string;
}

export interface ImportResult {
  readonly ok: boolean;
  /** The paths of the files that were written. */
  readonly files: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
  /** Each policy of the input, with what its rules became and why any is left out. */
  readonly originals: readonly OriginalPolicy[];
  /** How many of them were imported, whole or in part. */
  readonly policies: number;
  /** How many CEL expressions the ValidatingAdmissionPolicies have. */
  readonly expressions: number;
  /** How many of the expressions became TypeScript. The others stay CEL. */
  readonly translated: number;
  /** The oldest release that runs them all. */
  readonly kubernetes: KubernetesVersion;
}

export async function importPolicies(given: ImportOptions): Promise<ImportResult> {
  const { paths, out, root, onWarning } = given;
  const kubernetes = namedRelease(given);
  const options = { kubernetes, warn: onWarning };
  const { documents, errors } = readImportInput(paths, options);
  const imported = await importDocuments(documents, options);
  if (imported.originals.length === 0) {
    const message = `there is no policy of Kubernetes, Kyverno or Gatekeeper in ${paths.join(', ')}`;
    throw new InputError([...errors, { id: 'no-policies', message }]);
  }
  const directory = out ?? (await loadConfig(root)).policies;
  const files = [...imported.files].map(([file, text]) => ({ file: join(directory, file), text }));
  writeNewFiles(files);
  const diagnostics = [...imported.diagnostics, ...errors];
  return { ...imported, ok: !hasErrors(diagnostics), diagnostics, files: files.map(({ file }) => file) };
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
