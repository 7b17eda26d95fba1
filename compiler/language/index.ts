/** From a JavaScript function to CEL. Importing this loads TypeScript, which is slow. */
export { CelWriter } from './cel-writer.js';
export { keysReadBy, keysSetBy } from './edits/patch.js';
export { constantTextOf, FunctionLowerer, type FunctionToLower, type LoweredFunction } from './functions.js';
export { identifier, method } from './ir/build.js';
export { noted } from './ir/node.js';
export type { ContextMember, ContextShape } from './lower/context.js';
export { extractVariables } from './optimise/variables.js';
export type { WrittenExpression } from './written.js';
