/** What a project's tsconfig.json says of imports. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type * as GetTsconfig from 'get-tsconfig';
import { readText } from '#base';

export type Aliases = Readonly<Record<string, string[]>>;

export function nearestTsconfig(file: string): string | undefined {
  for (let path = file; path !== dirname(path); path = dirname(path)) {
    const config = join(dirname(path), 'tsconfig.json');
    if (existsSync(config)) return config;
  }
  return undefined;
}

/** The paths to try for an import in `file`, by the config's `paths`. */
export function aliasedPaths(specifier: string, file: string): string[] {
  return pathsFor(file)?.match(specifier) ?? [];
}

/** The `paths` that hold for `file`, made absolute. */
export function aliasesFor(file: string): Aliases {
  const paths = pathsFor(file);
  return Object.fromEntries(paths?.patterns.map((pattern) => [pattern, paths.match(pattern)]) ?? []);
}

/** A config that cannot be read has no paths: the editor reports it. */
function pathsFor(file: string): { patterns: string[]; match: GetTsconfig.PathsMatcher } | undefined {
  const path = file.includes('/node_modules/') ? undefined : nearestTsconfig(file);
  // Most configs have neither key, and the library is then not loaded.
  if (path === undefined || !/"(paths|extends)"/.test(readText(path))) return undefined;
  const { createPathsMatcher, parseTsconfig } = createRequire(import.meta.url)('get-tsconfig') as typeof GetTsconfig;
  try {
    const config = parseTsconfig(path);
    const patterns = Object.keys(config.compilerOptions?.paths ?? {});
    return patterns.length === 0 ? undefined : { patterns, match: createPathsMatcher({ path, config })! };
  } catch {
    return undefined;
  }
}
