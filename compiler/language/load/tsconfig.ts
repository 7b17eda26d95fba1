/** What a project's tsconfig.json says of imports. */
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readText } from '#base';
import { tsMorph } from './typescript.js';

export type Aliases = Readonly<Record<string, string[]>>;

export function nearestTsconfig(file: string): string | undefined {
  for (let path = file; path !== dirname(path); path = dirname(path)) {
    const config = join(dirname(path), 'tsconfig.json');
    if (existsSync(config)) return config;
  }
  return undefined;
}

/** The `paths` that hold for `file`, made absolute. A config that cannot be read has none: the editor reports it. */
export function aliasesFor(file: string): Aliases {
  const config = file.includes('/node_modules/') ? undefined : nearestTsconfig(file);
  if (config === undefined || !/"(paths|extends)"/.test(readText(config))) return {};
  try {
    const { paths = {}, baseUrl, pathsBasePath } = tsMorph().getCompilerOptionsFromTsConfig(config).options;
    const base = (baseUrl ?? pathsBasePath) as string;
    return Object.fromEntries(
      Object.entries(paths).map(([pattern, targets]) => [pattern, targets.map((target) => resolve(base, target))]),
    );
  } catch {
    return {};
  }
}

/** The paths to try for an import. As in TypeScript, a whole name comes first, and then the longest prefix. */
export function aliasedPaths(specifier: string, aliases: Aliases): string[] {
  if (Object.hasOwn(aliases, specifier)) return aliases[specifier]!;
  const fitting = Object.entries(aliases).flatMap(([pattern, targets]) => {
    const [prefix = '', suffix] = pattern.split('*');
    if (suffix === undefined || !specifier.startsWith(prefix) || !specifier.slice(prefix.length).endsWith(suffix))
      return [];
    const rest = specifier.slice(prefix.length, specifier.length - suffix.length);
    return [{ prefix, paths: targets.map((target) => target.replace('*', () => rest)) }];
  });
  return fitting.sort((a, b) => b.prefix.length - a.prefix.length)[0]?.paths ?? [];
}
