/**
 * Compiles a CommonJS file, and keeps V8's compiled code for the next run. Compiling is otherwise about a third of a
 * short run. (Node has such a cache of its own only from release 22.)
 */
import { isAscii } from 'node:buffer';
import { createHash } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { isMainThread, threadId } from 'node:worker_threads';
import { installedPath } from '../installation.js';

const DIRECTORY = installedPath('node_modules/.cache/vapc-code');
const HASH_BYTES = 20;

/** The hash, and then the kinds of work. */
const HEADER_BYTES = 64;

/** A smaller file compiles sooner than its cache is read. */
const WORTH_CACHING_BYTES = 3_000;

/** Of a larger file, such as TypeScript's 9 MB, most functions are never called. */
const COMPILED_WHOLE_BYTES = 900_000;

const largeFiles = new Map<string, { entry: CacheEntry; script: Script }>();

/** The file as a function of these parameters. */
export function compileFile(file: string, parameters: readonly string[]): (...args: unknown[]) => void {
  const source = readFileSync(file);
  const head = `(function (${parameters.join()}) {`;
  const wrapped = Buffer.concat([Buffer.from(head), source, Buffer.from('\n})')]);
  const text = wrapped.toString(isAscii(wrapped) ? 'latin1' : 'utf8');
  const compile = (cachedData?: Buffer): Script => new Script(text, { filename: file, cachedData });
  const entry = source.length < WORTH_CACHING_BYTES ? undefined : new CacheEntry(file, head, source);
  const script = entry ? throughCache(entry, compile) : compile();
  if (entry && source.length > COMPILED_WHOLE_BYTES) largeFiles.set(file, { entry, script });
  return script.runInThisContext() as (...args: unknown[]) => void;
}

/**
 * The kept code of a large file has only the functions that were called, so a run that merely transpiled leaves
 * TypeScript's checker to be compiled again and again. This says that the file has just done a kind of work, and its
 * code is written again if it was kept without that.
 * @param now Without waiting for the exit, which a thread never sees, and before which V8 may drop idle code.
 */
export function keepCodeFor(work: string, file: string, now = false): void {
  const { entry, script } = largeFiles.get(file) ?? {};
  if (!entry || !script || entry.work.has(work)) return;
  entry.work.add(work);
  if (now) entry.write(script);
  else entry.writeAtExit(script);
}

function throughCache(entry: CacheEntry, compile: (cachedData?: Buffer) => Script): Script {
  const code = entry.read();
  const cached = code && compile(code);
  if (cached && !cached.cachedDataRejected) return cached;
  if (entry.source.length > COMPILED_WHOLE_BYTES) {
    const script = cached ?? compile();
    entry.writeAtExit(script);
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
  /** The kinds of work that the code was compiled for. */
  work = new Set<string>();
  private readonly path: string;
  private isDue = false;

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
      if (!this.hashWith(stored.subarray(HASH_BYTES)).equals(stored.subarray(0, HASH_BYTES))) return undefined;
      this.work = new Set(stored.toString('latin1', HASH_BYTES, HEADER_BYTES).match(/\S+/g));
      return stored.subarray(HEADER_BYTES);
    } catch {
      return undefined;
    }
  }

  /** By then, the code also holds the functions that were called. */
  writeAtExit(script: Script): void {
    if (!this.isDue) process.once('exit', () => this.isDue && this.write(script));
    this.isDue = true;
  }

  /** Where this fails, as in a read-only installation, the file is compiled anew each time. */
  write(script: Script): void {
    const draft = `${this.path}.${process.pid}.${threadId}`;
    this.isDue = false;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      const work = Buffer.alloc(HEADER_BYTES - HASH_BYTES, ' ');
      work.write([...this.work].join(' '));
      const code = Buffer.concat([work, script.createCachedData()]);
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
