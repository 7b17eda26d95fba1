/** Compiles imported modules before they are written for the user. */
import { join, relative, resolve } from 'node:path';
import { Cache, PolicyError, type DiagnosticId } from '#base';
import type { CompiledPolicy } from '#targets';
import { compileFiles, type CompileOptions } from '#targets/compile';
import { inTemporaryDirectory, writeTexts } from './temporary.js';

export interface ModuleError {
  readonly file: string;
  readonly id: DiagnosticId;
  readonly message: string;
  /** The lines of `file` that the error and its notes point at. */
  readonly lines: readonly number[];
}

export function inScratchProject<T>(use: (scratch: ScratchProject) => Promise<T>): Promise<T> {
  return inTemporaryDirectory(new Map(), (directory) => use(new ScratchProject(directory)));
}

/** An import compiles a module several times. Here it has one path and one cache, so only a changed one is lowered again. */
export class ScratchProject {
  private readonly cache: Cache;
  private readonly written = new Map<string, string>();

  constructor(private readonly directory: string) {
    this.cache = new Cache(directory);
  }

  /** `files` has the text of the `modules`, and of the files that they import. */
  compile(
    modules: readonly string[],
    files: ReadonlyMap<string, string>,
    options: CompileOptions,
  ): Promise<CompiledPolicy[]> {
    const changed = new Map([...files].filter(([file, text]) => this.written.get(file) !== text));
    writeTexts(this.directory, changed);
    for (const [file, text] of changed) this.written.set(file, text);
    const paths = modules.map((file) => join(this.directory, file));
    return compileFiles(paths, { ...options, cache: this.cache });
  }

  /** The module in which a policy is written. */
  moduleOf({ source }: CompiledPolicy): string {
    return relative(this.directory, resolve(source.file));
  }

  async errorsIn(
    modules: readonly string[],
    files: ReadonlyMap<string, string>,
    options: CompileOptions,
  ): Promise<ModuleError[]> {
    try {
      if (modules.length > 0) await this.compile(modules, files, options);
      return [];
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      const paths = new Set(modules.map((file) => join(this.directory, file)));
      const errors = error.diagnostics.flatMap(({ id, severity, message, span, notes = [] }) => {
        const spans = [span, ...notes.map((note) => note.span)].filter((one) => one && paths.has(resolve(one.file)));
        if (severity !== 'error' || !spans[0]) return [];
        const file = relative(this.directory, resolve(spans[0].file));
        return { file, id, message: message.split('\n')[0]!, lines: spans.map((one) => one!.line ?? 0) };
      });
      if (errors.length === 0) throw error;
      return errors;
    }
  }
}
