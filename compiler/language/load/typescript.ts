/** TypeScript's compiler, from the copy inside ts-morph. It is slow to load, so it is loaded at its first use. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { ts } from 'ts-morph';
import { keepCodeFor, requireCached } from '#base';

interface TsMorphCommon {
  readonly ts: typeof ts;
  getLibFiles(): readonly { fileName: string; text: string }[];
}

let loaded: Pick<TsMorphCommon, 'ts'> | undefined;
let compiler = '';
let library: ReadonlyMap<string, string> | undefined;

const commonFile = (): string =>
  createRequire(createRequire(import.meta.url).resolve('ts-morph')).resolve('@ts-morph/common');

const common = (): TsMorphCommon => requireCached(commonFile(), import.meta.url) as TsMorphCommon;

/** vapc uses none of ts-morph's own classes, and loading the compiler alone takes half as long. */
export function tsMorph(): Pick<TsMorphCommon, 'ts'> {
  if (loaded) return loaded;
  compiler = join(dirname(commonFile()), 'typescript.js');
  return (loaded = {
    ts: existsSync(compiler) ? (requireCached(compiler, import.meta.url) as typeof ts) : common().ts,
  });
}

/** Call this after TypeScript has done such work, so that the next run finds the code for it compiled. */
export function keepTypeScriptCodeFor(work: 'transpiling' | 'checking'): void {
  keepCodeFor(work, compiler, work === 'checking');
}

/** One of the files that declare JavaScript's own objects, such as `lib.es5.d.ts`. ts-morph holds them in memory. */
export function standardDeclarations(name: string): string | undefined {
  library ??= new Map(
    common()
      .getLibFiles()
      .map(({ fileName, text }) => [fileName, text]),
  );
  return library.get(name);
}
