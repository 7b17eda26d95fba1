/**
 * Remembers results between runs, under a hash of all that they were made from, vapc's own code included.
 * So an entry is right or unused, and the cache can be deleted, damaged or unwritable at any time.
 */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { installedPath } from './installation.js';

/** The hash of a result's inputs. Undefined where one of them cannot be hashed, and nothing is then remembered. */
export type Key = string | undefined;

export function keyOf(...inputs: readonly (string | undefined)[]): Key {
  const hash = createHash('sha256');
  for (const input of inputs) {
    if (input === undefined) return undefined;
    hash.update(`${input.length}:`).update(input, 'utf16le');
  }
  return hash.digest('hex');
}

/** Each name has one file, which holds its latest result, so the cache does not grow with the number of runs. */
export class Cache {
  private readonly directory: string;

  constructor(readonly root: string) {
    this.directory = join(root, 'node_modules/.cache/vapc');
  }

  get<T>(name: string, key: Key): T | undefined {
    if (key === undefined) return undefined;
    try {
      const text = readFileSync(this.fileOf(name), 'utf8');
      const json = text.slice(text.indexOf('\n') + 1);
      return text.startsWith(`${seal(key, json)}\n`) ? (JSON.parse(json) as T) : undefined;
    } catch {
      return undefined;
    }
  }

  /** `value` is plain JSON, and is returned. */
  set<T>(name: string, key: Key, value: T): T {
    if (key === undefined) return value;
    const [file, json] = [this.fileOf(name), JSON.stringify(value)];
    try {
      mkdirSync(this.directory, { recursive: true });
      writeFileSync(`${file}.${process.pid}`, `${seal(key, json)}\n${json}`);
      renameSync(`${file}.${process.pid}`, file);
    } catch {
      // A read-only checkout is tested anew each time.
    }
    return value;
  }

  private fileOf(name: string): string {
    return join(this.directory, keyOf(name)?.slice(0, 24) ?? '');
  }
}

let ownCode: Key;

/** Messages hold paths from the working directory, so that counts too. */
function seal(key: string, json: string): Key {
  ownCode ??= keyOf(
    process.version,
    readFileSync(installedPath('dist/bundles/sources.sha256'), 'utf8'),
    ...packageManifests(),
  );
  return keyOf(ownCode, process.cwd(), key, json);
}

/** Those of vapc and of its dependencies. */
function packageManifests(): string[] {
  const manifest = installedPath('package.json');
  const own = readFileSync(manifest, 'utf8');
  const { dependencies } = JSON.parse(own) as { dependencies: object };
  const { resolve } = createRequire(manifest);
  const manifests = Object.keys(dependencies).map((name) => {
    const found = resolve
      .paths(name)
      ?.map((folder) => join(folder, name, 'package.json'))
      .find(existsSync);
    return found === undefined ? '' : readFileSync(found, 'utf8');
  });
  return [own, ...manifests];
}
