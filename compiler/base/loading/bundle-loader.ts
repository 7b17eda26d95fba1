/**
 * Runs the bundles that scripts/bundle.js makes, each once in a thread. They are CommonJS, since Node 20 can keep the
 * compiled code of no ES module. A bundle is named by its path from dist/bundles, as in `cel/index.cjs`.
 */
import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installedPath } from '../installation.js';
import { compileFile } from './compiled-code.js';

const BUNDLES = installedPath('dist/bundles');

/** For each bundle, the ES modules that it needs, itself or through other bundles. They cannot be `require`d. */
const ES_MODULES_OF = JSON.parse(readFileSync(join(BUNDLES, 'es-modules.json'), 'utf8')) as Record<string, string[]>;

const requireBuiltin = createRequire(import.meta.url);
const loaded = new Map<string, unknown>();

/** As `import()` does, for a bundle or any other module. */
export async function importLazily(name: string): Promise<unknown> {
  if (!Object.hasOwn(ES_MODULES_OF, name)) return import(name);
  const imports = ES_MODULES_OF[name]!.map(async (module) => [module, await import(module)] as const);
  return runBundle(name, Object.fromEntries(await Promise.all(imports)));
}

/** For a caller that has imported the bundle's ES modules already, and so need not wait. */
export function runBundle(name: string, esModules: Readonly<Record<string, object>>): unknown {
  if (!loaded.has(name)) {
    const require = (inner: string): unknown => {
      if (isBuiltin(inner)) return requireBuiltin(inner);
      // The mark tells the bundle that `default` is an export like any other.
      return Object.hasOwn(esModules, inner) ? { ...esModules[inner], __esModule: true } : runBundle(inner, esModules);
    };
    const file = join(BUNDLES, name);
    const module = { exports: {} };
    const run = compileFile(file, ['module', 'require', 'importLazily', 'importMetaUrl']);
    run(module, require, importLazily, pathToFileURL(file).href);
    // The copy has plain values in place of getters, which makes calls between parts cheaper.
    loaded.set(name, { ...module.exports });
  }
  return loaded.get(name);
}
