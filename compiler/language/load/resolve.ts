import { readFileSync, realpathSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { moduleResolve } from 'import-meta-resolve';
import { aliasedPaths } from './tsconfig.js';

/** vapc runs the project's own files, and Node all others. */
export type Resolved = { readonly by: 'vapc'; readonly file: string } | { readonly by: 'node'; readonly url: string };

const CONDITIONS = new Set(['node', 'import']);

/** Finds what an import names, as an editor would: `./x`, `./x.js` and `./x.ts` all name `x.ts`. */
export function resolveImport(specifier: string, importer: string): Resolved {
  if (isBuiltin(specifier)) return { by: 'node', url: specifier };
  if (/^vapc($|\/)/.test(specifier)) {
    return { by: 'node', url: moduleResolve(specifier, new URL(import.meta.url), CONDITIONS).href };
  }
  const isPath = /^(\.\.?($|\/)|\/)/.test(specifier);
  const aliased = isPath ? undefined : fileAmong(aliasedPaths(specifier, importer));
  const named = (): string =>
    isPath
      ? resolve(dirname(importer), specifier)
      : fileURLToPath(moduleResolve(specifier, pathToFileURL(importer), CONDITIONS));
  const file = aliased ?? fileAmong([named()]);
  if (file === undefined) throw new Error('there is no such file');
  return runsInVapc(file, isPath || aliased !== undefined)
    ? { by: 'vapc', file: realpathSync(file) }
    : { by: 'node', url: pathToFileURL(file).href };
}

function fileAmong(paths: readonly string[]): string | undefined {
  return paths.flatMap(candidatesFor).find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
}

function candidatesFor(path: string): string[] {
  const suffixes = ['', '.ts', '.mts', '.js', '.mjs', '/index.ts', '/index.js'];
  return [path.replace(/\.([cm]?)js$/, '.$1ts'), ...suffixes.map((suffix) => path + suffix)];
}

/** A package runs in vapc only if it could import `vapc`, which has to be this copy. */
function runsInVapc(file: string, isPath: boolean): boolean {
  if (/\.([cm]?ts|json)$/.test(file)) return true;
  if (!/\.m?js$/.test(file)) return false;
  const source = readFileSync(file, 'utf8');
  if (!/^\s*(import|export)\b/m.test(source)) return false;
  return isPath || /['"]vapc['"/]/.test(source + manifestOf(file));
}

function manifestOf(file: string): string {
  const root = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
  const manifest = root && resolve(root, 'package.json');
  return manifest && statSync(manifest, { throwIfNoEntry: false }) ? readFileSync(manifest, 'utf8') : '';
}
