/** Asks the compiler about modules before they are written for the user. */
import { join, relative, resolve } from 'node:path';
import { PolicyError, type DiagnosticId } from '#base';
import { compileFiles, type CompileOptions } from '#targets/compile';
import { inTemporaryDirectory } from './temporary.js';

export interface ModuleError {
  readonly file: string;
  readonly id: DiagnosticId;
  readonly message: string;
  /** The lines of `file` that the error and its notes point at. */
  readonly lines: readonly number[];
}

/** The errors in `modules`. `files` has their text, and that of the files which they import. */
export async function compileErrors(
  modules: readonly string[],
  files: ReadonlyMap<string, string>,
  options: CompileOptions,
): Promise<ModuleError[]> {
  if (modules.length === 0) return [];
  return inTemporaryDirectory(files, (directory) => errorsIn(directory, modules, options));
}

async function errorsIn(
  directory: string,
  modules: readonly string[],
  options: CompileOptions,
): Promise<ModuleError[]> {
  const paths = new Set(modules.map((file) => join(directory, file)));
  try {
    await compileFiles([...paths], options);
    return [];
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const errors = error.diagnostics.flatMap(({ id, severity, message, span, notes = [] }) => {
      const spans = [span, ...notes.map((note) => note.span)].filter((one) => one && paths.has(resolve(one.file)));
      if (severity !== 'error' || !spans[0]) return [];
      const file = relative(directory, resolve(spans[0].file));
      return { file, id, message: message.split('\n')[0]!, lines: spans.map((one) => one!.line ?? 0) };
    });
    if (errors.length === 0) throw error;
    return errors;
  }
}
