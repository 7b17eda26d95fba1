/** Runs a project's modules, and reads their functions' source and captured variables. */
export { Captures, isModule, type CapturedFunction } from './captures.js';
export { fingerprintOf } from './fingerprint.js';
export { hostName } from './host.js';
export { importModule, realPathOf } from './import-module.js';
export { inspectAll, type AnyFunction } from './inspect.js';
export { isRemembered, Modules, type Exports } from './modules.js';
export { packageExportOf, type PackageExport } from './packages.js';
export { isStandardMethod } from './patches.js';
export { spanOfDefinition, spanOfFunction, spanOfProperty } from './places.js';
export {
  findProperty,
  inheritsListedKeys,
  isInert,
  isNativeFunction,
  isObject,
  isPlainRecord,
  isStandardIterable,
  oddityOf,
  readableKeys,
} from './plain-data.js';
export { isTimeless, reachedFrom, stateOf, TIMELESS_GLOBALS } from './reach.js';
export { placeOfCall, placeOfFunction, type Place } from './scripts.js';
export { spanIn } from './transpile.js';
export { aliasesFor, nearestTsconfig, type Aliases } from './tsconfig.js';
export { keepTypeScriptCodeFor, standardDeclarations, tsMorph } from './typescript.js';
