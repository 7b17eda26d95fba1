import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, hasErrors, InputError, readDocuments, readText, type Diagnostic } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { loadConfig, policySetOf } from '#analysis/project';
import { importPolicies as translatePolicies } from '#tools/import';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface ImportOptions extends ProjectCommandOptions {
  /** Files or directories with policies, their bindings and any CRDs. */
  readonly paths: readonly string[];
  /** Where the modules go. The project's policies directory unless given. */
  readonly out?: string;
}

export interface ImportResult {
  readonly ok: boolean;
  /** The paths of the files that were written. */
  readonly files: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
  readonly policies: number;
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
  const documents = readDocuments(paths, options);
  const set = policySetOf([], documents, options);
  if (set.policies.length === 0) {
    throw new InputError({
      id: 'no-policies',
      message: `there is no ValidatingAdmissionPolicy in ${paths.join(', ')}`,
    });
  }
  const directory = out ?? (await loadConfig(root)).policies;
  const imported = await translatePolicies(set, kubernetes, documents);
  const files = [...imported.files].map(([file, text]) => ({ file: join(directory, file), text }));
  writeNewFiles(files);
  return { ...imported, ok: !hasErrors(imported.diagnostics), files: files.map(({ file }) => file) };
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
