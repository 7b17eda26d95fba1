import { existsSync, statSync } from 'node:fs';
import { createRequire, isBuiltin, Module } from 'node:module';
import { dirname, join } from 'node:path';
import { compileFile } from './compiled-code.js';

/** Of the packages that a package requires, only those with a main file of this size go through the cache too. */
const LARGE_BYTES = 200_000;

const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];

/** Loads a CommonJS package as `require` does from the module `importer`, but keeps its compiled code between runs. */
export function requireCached(specifier: string, importer: string): unknown {
  const require = createRequire(importer);
  return load(require.resolve(specifier), require);
}

function load(file: string, outerRequire: NodeJS.Require): unknown {
  const { cache } = outerRequire;
  if (cache[file]?.loaded) return cache[file].exports;
  if (cache[file] || !/\.c?js$/.test(file)) return outerRequire(file);

  const require = createRequire(file);
  const requireInner = (specifier: string): unknown => {
    if (isBuiltin(specifier)) return require(specifier);
    if (specifier.startsWith('.')) return load(fileBeside(file, specifier) ?? require.resolve(specifier), require);
    const inner = require.resolve(specifier);
    return statSync(inner).size >= LARGE_BYTES ? load(inner, require) : require(inner);
  };
  const module = Object.assign(new Module(file), { filename: file });
  // It is listed before it runs, since the files of a package may require each other in a circle.
  cache[file] = module;
  try {
    const run = compileFile(file, PARAMETERS);
    run.call(module.exports, module.exports, Object.assign(requireInner, require), module, file, dirname(file));
  } catch (error) {
    delete cache[file];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

/** Most of a package's own files are found so, in a fraction of the time that `require.resolve` takes. */
function fileBeside(file: string, specifier: string): string | undefined {
  const path = join(dirname(file), specifier.endsWith('.js') ? specifier : `${specifier}.js`);
  return existsSync(path) ? path : undefined;
}
