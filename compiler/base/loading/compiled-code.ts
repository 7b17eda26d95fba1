/**
 * Compiles a CommonJS file, and keeps V8's compiled code for the next run. Compiling is otherwise about a third of a
 * short run. (Node has such a cache of its own only from release 22.)
 */
import { createHash } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { isMainThread, threadId } from 'node:worker_threads';
import { installedPath } from '../installation.js';

const DIRECTORY = installedPath('node_modules/.cache/vapc-code');
const HASH_BYTES = 20;

/** A smaller file compiles sooner than its cache is read. */
const WORTH_CACHING_BYTES = 3_000;

/** Of a larger file, such as TypeScript's 9 MB, most functions are never called. */
const COMPILED_WHOLE_BYTES = 900_000;

/** The file as a function of these parameters. */
export function compileFile(file: string, parameters: readonly string[]): (...args: unknown[]) => void {
  const source = readFileSync(file);
  const head = `(function (${parameters.join()}) {`;
  const compile = (cachedData?: Buffer): Script =>
    new Script(`${head}${source.toString()}\n})`, { filename: file, cachedData });
  const script =
    source.length < WORTH_CACHING_BYTES ? compile() : throughCache(new CacheEntry(file, head, source), compile);
  return script.runInThisContext() as (...args: unknown[]) => void;
}

function throughCache(entry: CacheEntry, compile: (cachedData?: Buffer) => Script): Script {
  const code = entry.read();
  const cached = code && compile(code);
  if (cached && !cached.cachedDataRejected) return cached;
  if (entry.source.length > COMPILED_WHOLE_BYTES) {
    const script = cached ?? compile();
    // By then, the code also holds the functions that were called.
    process.once('exit', () => entry.write(script));
    return script;
  }
  // V8's flags are shared by all threads, so only the main one may change them.
  if (!isMainThread || !isWritable()) return cached ?? compile();
  const script = withEveryFunction(compile);
  entry.write(script);
  return script;
}

/** V8 compiles a function at its first call, so the cache would serve only the command that happened to fill it. */
function withEveryFunction(compile: () => Script): Script {
  setFlagsFromString('--no-lazy');
  try {
    return compile();
  } finally {
    setFlagsFromString('--lazy');
  }
}

function isWritable(): boolean {
  try {
    mkdirSync(DIRECTORY, { recursive: true });
    accessSync(DIRECTORY, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** V8 would run damaged code, or that of another source of the same length, so an entry starts with a hash of both. */
class CacheEntry {
  private readonly path: string;

  constructor(
    file: string,
    private readonly head: string,
    readonly source: Buffer,
  ) {
    const place = createHash('sha1').update(file).digest('hex').slice(0, 8);
    // V8 takes cached code only under the version and the flags that made it, which this tag stands for.
    this.path = join(DIRECTORY, `${basename(file)}-${place}-${cachedDataVersionTag()}`);
  }

  read(): Buffer | undefined {
    try {
      const stored = readFileSync(this.path);
      const code = stored.subarray(HASH_BYTES);
      return this.hashWith(code).equals(stored.subarray(0, HASH_BYTES)) ? code : undefined;
    } catch {
      return undefined;
    }
  }

  /** Where this fails, as in a read-only installation, the file is compiled anew each time. */
  write(script: Script): void {
    const draft = `${this.path}.${process.pid}.${threadId}`;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      const code = script.createCachedData();
      try {
        writeFileSync(draft, Buffer.concat([this.hashWith(code), code]));
        renameSync(draft, this.path);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch {
      // The run itself is not affected.
    }
  }

  private hashWith(code: Buffer): Buffer {
    return createHash('sha1').update(this.head).update(this.source).update(code).digest();
  }
}
