/** Runs a project's TypeScript modules. Node 20 cannot, and its own loader could not forget them between builds. */
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runInThisContext } from 'node:vm';
import { causeOf, keyOf, parseJson, PolicyError, readText, VapcError, type Cache, type Key, type Span } from '#base';
import { markAsHost } from './host.js';
import { markAsPackage } from './packages.js';
import { resolveImport } from './resolve.js';
import { placeOfCall, registerScript, Script } from './scripts.js';
import { DYNAMIC_IMPORT, IMPORT_META, transpile, type Transpiled } from './transpile.js';

export type Exports = Record<string, unknown>;

type Wrapper = (...args: unknown[]) => unknown;

const cacheEntryOf = (file: string, source: string): [name: string, key: Key] => [`module ${file}`, keyOf(source)];

/** Whether an earlier run has seen the file as it is now. */
export function isRemembered(file: string, cache: Cache): boolean {
  return cache.get(...cacheEntryOf(file, readText(file))) !== undefined;
}

export class Modules {
  /** The text of every file that has run. */
  readonly sources = new Map<string, string>();
  private readonly started = new Map<string, Exports>();
  private readonly failures = new Map<string, unknown>();

  constructor(private readonly cache?: Cache) {}

  /** Runs a module once. In a cycle of imports, the exports that it has so far are returned. */
  async import(file: string): Promise<Exports> {
    if (this.failures.has(file)) throw this.failures.get(file);
    const started = this.started.get(file);
    if (started) return started;
    const exports: Exports = Object.defineProperty({}, '__esModule', { value: true });
    this.started.set(file, exports);
    try {
      await this.run(file, exports);
      return exports;
    } catch (thrown) {
      this.failures.set(file, thrown instanceof VapcError ? thrown : this.explain(thrown, file));
      throw this.failures.get(file);
    }
  }

  private async run(file: string, exports: Exports): Promise<void> {
    const source = readText(file);
    this.sources.set(file, source);
    if (file.endsWith('.json')) {
      parseJson(source, { file }); // It names the line of a fault, which `JSON.parse` does not.
      const value: unknown = JSON.parse(source);
      Object.assign(exports, Array.isArray(value) ? {} : value, { default: value });
      return;
    }

    const { code, map, imports } = this.transpiled(file, source);
    const dependencies = new Map<string, Exports>();
    for (const { specifier, span } of imports) dependencies.set(specifier, await this.follow(specifier, span));
    const parameters = {
      exports,
      require: (specifier: string): unknown => dependencies.get(specifier) ?? createRequire(file)(specifier),
      __filename: file,
      __dirname: dirname(file),
      [IMPORT_META]: { url: pathToFileURL(file).href, filename: file, dirname: dirname(file) },
      [DYNAMIC_IMPORT]: (specifier: unknown) => this.follow(String(specifier), { file }),
    };
    // The inner function lets the module declare these names itself, and `async` lets it wait at its top level.
    const wrapped = `[function (${Object.keys(parameters).join()}) { return (async () => {\n${code}\n})(); }, () => {}]`;
    const [wrapper, marker] = runInThisContext(wrapped, { filename: file, lineOffset: -1 }) as [Wrapper, Wrapper];
    registerScript(new Script(file, code, map), marker);
    await wrapper(...Object.values(parameters));
  }

  private transpiled(file: string, source: string): Transpiled {
    const entry = cacheEntryOf(file, source);
    const remembered = this.cache?.get<Transpiled>(...entry);
    const result = remembered ?? transpile(file, source);
    if (!remembered) this.cache?.set(...entry, result);
    return result;
  }

  private async follow(specifier: string, span: Span): Promise<Exports> {
    try {
      const resolved = resolveImport(specifier, span.file);
      if (resolved.by === 'vapc') return await this.import(resolved.file);
      const exports = (await import(resolved.url)) as Exports;
      if (isBuiltin(specifier)) markAsHost(specifier, exports);
      else if (!/^vapc(\/|$)/.test(specifier)) markAsPackage(specifier, exports);
      return Object.defineProperty({ ...exports }, '__esModule', { value: true });
    } catch (thrown) {
      if (thrown instanceof VapcError) throw thrown;
      const cause = causeOf(thrown).replace(/ imported from .*$/s, '');
      throw new PolicyError({ id: 'import', message: `cannot import \`${specifier}\`: ${cause}`, span });
    }
  }

  /** Points at the innermost line of the project that a thrown error passed through. */
  private explain(thrown: unknown, file: string): PolicyError {
    const stack = thrown instanceof Error ? (thrown.stack ?? '') : '';
    const place = [...stack.matchAll(/^ +at (?:async )?(?:[^(\n]* \()?(.+):(\d+):(\d+)\)?$/gm)]
      .filter(([, script]) => this.sources.has(script!))
      .map(([, script, line, column]) =>
        placeOfCall({ script: script!, line: Number(line), column: Number(column) }),
      )[0];
    const span = place ? place.script.spanOf(place.offset) : { file };
    return new PolicyError({ id: 'module', message: `the module failed when it ran: ${causeOf(thrown)}`, span });
  }
}
