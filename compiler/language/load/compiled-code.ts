/**
 * Loads a large CommonJS package, and keeps the code that V8 compiles for it. Parsing TypeScript's 9 MB and compiling
 * its functions is otherwise a third of a short run. (Node has such a cache of its own only from release 22.)
 */
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin, Module } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { threadId } from 'node:worker_threads';
import { installedPath } from '#base';

/** A smaller file compiles sooner than its cache is read. */
const WORTH_CACHING_BYTES = 200_000;
const HASH_BYTES = 20;

/** As `require` does, from the module `importer`. */
export function requireCached(specifier: string, importer: string): unknown {
  const require = createRequire(importer);
  const file = isBuiltin(specifier) ? undefined : require.resolve(specifier);
  if (file === undefined || require.cache[file] || statSync(file).size < WORTH_CACHING_BYTES) return require(specifier);

  const module = Object.assign(new Module(file), { filename: file });
  const wrapper = compile(file).runInThisContext() as (...args: unknown[]) => void;
  wrapper(module.exports, (inner: string) => requireCached(inner, file), module, file, dirname(file));
  require.cache[file] = Object.assign(module, { loaded: true });
  return module.exports;
}

function compile(file: string): Script {
  const source = readFileSync(file);
  // V8 takes cached code only under the version and the flags that made it, which this tag stands for.
  const cacheFile = join(installedPath('node_modules/.cache/vapc-code'), `${basename(file)}-${cachedDataVersionTag()}`);
  const cachedData = readCode(cacheFile, source);
  const wrapped = `(function (exports, require, module, __filename, __dirname) {${source.toString()}\n})`;
  const script = new Script(wrapped, { filename: file, cachedData });
  // At the end of the run, the code also holds the functions that were called.
  if (!cachedData || script.cachedDataRejected) process.once('exit', () => writeCode(cacheFile, source, script));
  return script;
}

/** V8 would run damaged code, or that of another source of the same length, so the file starts with a hash of both. */
function hashOf(source: Buffer, code: Buffer): Buffer {
  return createHash('sha1').update(source).update(code).digest();
}

function readCode(cacheFile: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(cacheFile);
    const code = stored.subarray(HASH_BYTES);
    return hashOf(source, code).equals(stored.subarray(0, HASH_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeCode(cacheFile: string, source: Buffer, script: Script): void {
  const draft = `${cacheFile}.${process.pid}.${threadId}`;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true });
    const code = script.createCachedData();
    writeFileSync(draft, Buffer.concat([hashOf(source, code), code]));
    renameSync(draft, cacheFile);
  } catch {
    // A read-only installation compiles anew each time.
  }
}
