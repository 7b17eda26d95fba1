import { statSync } from 'node:fs';
import { createRequire, isBuiltin, Module } from 'node:module';
import { dirname } from 'node:path';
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
  if (cache[file] || !/\.c?js$/.test(file)) return outerRequire(file);

  const require = createRequire(file);
  const requireInner = (specifier: string): unknown => {
    if (isBuiltin(specifier)) return require(specifier);
    const inner = require.resolve(specifier);
    return specifier.startsWith('.') || statSync(inner).size >= LARGE_BYTES ? load(inner, require) : require(inner);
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
