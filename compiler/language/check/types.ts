/** Asks TypeScript for type errors and declared types. An answer is cached until a file that it depends on changes. */
import { deserialize, serialize } from 'node:v8';
import { keyOf, readText, type Cache, type Key, type Problem } from '#base';
import type { Target } from '#k8s/api';
import type { ObjectShape } from '#k8s/schema';
import { declaredShapeOf } from './declared-shape.js';
import { createProgram, dependenciesOf, settingsOf, typeErrorsOf, type Program } from './program.js';

interface Remembered<T> {
  readonly value: T;
  /** The files that it depends on, and the hash of their text. */
  readonly files: readonly string[];
  readonly hash: Key;
}

export class Types {
  private readonly roots: readonly string[];
  private readonly key: Key;
  private readonly hashes = new Map<string, Key>();
  private whole?: Program;

  /** @param sources The text of each file that has run, by its path. */
  constructor(
    private readonly sources: ReadonlyMap<string, string>,
    private readonly cache?: Cache,
  ) {
    this.roots = [...sources.keys()].filter((file) => /\.[cm]?ts$/.test(file));
    // A global declaration reaches files that do not import it, and a new file can change what an import names.
    const globals = [...sources.values()].filter((text) => /\bdeclare\s+(global|module)\b/.test(text));
    this.key =
      cache && keyOf(JSON.stringify([settingsOf(this.roots, sources), [...sources.keys()].sort(), globals.sort()]));
  }

  /** Checks the files that have changed, or that import one which has. */
  errors(): Problem[] {
    const stale = this.roots.filter((file) => !file.includes('/node_modules/') && !this.recall(`types ${file}`));
    if (stale.length === 0) return [];
    const part =
      this.cache && stale.length < this.roots.length ? createProgram(stale, this.roots, this.sources) : undefined;
    const program = part && typeErrorsOf(part, stale).length === 0 ? part : this.program();
    const errors = typeErrorsOf(program, stale);
    if (errors.length === 0) for (const file of stale) this.remember(`types ${file}`, true, program, [file]);
    return errors;
  }

  /** The shape of a kind that was declared by hand, and a hash of it. */
  declaredShape(resource: Target): { shape: ObjectShape; hash: Key } {
    const sites = resource.declaredAt ?? [];
    const name = `shape ${JSON.stringify(sites)}`;
    let text = this.recall<string>(name);
    if (text === undefined) {
      text = serialize(declaredShapeOf(resource, this.program())).toString('base64');
      this.remember(
        name,
        text,
        this.program(),
        sites.map(({ script }) => script),
      );
    }
    return { shape: deserialize(Buffer.from(text, 'base64')) as ObjectShape, hash: keyOf(text) };
  }

  private program(): Program {
    return (this.whole ??= createProgram(this.roots, this.roots, this.sources));
  }

  private recall<T>(name: string): T | undefined {
    const entry = this.cache?.get<Remembered<T>>(name, this.key);
    return entry?.hash !== undefined && entry.hash === this.hashOf(entry.files) ? entry.value : undefined;
  }

  private remember<T>(name: string, value: T, program: Program, about: readonly string[]): void {
    if (!this.cache) return;
    const files = dependenciesOf(program, about);
    this.cache.set<Remembered<T>>(name, this.key, { value, files, hash: this.hashOf(files) });
  }

  private hashOf(files: readonly string[]): Key {
    for (const file of files)
      if (!this.hashes.has(file)) this.hashes.set(file, keyOf(this.sources.get(file) ?? textOf(file)));
    return keyOf(...files.map((file) => this.hashes.get(file)));
  }
}

function textOf(file: string): string | undefined {
  try {
    return readText(file);
  } catch {
    return undefined;
  }
}
