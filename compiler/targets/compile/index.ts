/** From TypeScript modules to compiled policies, for any target. */
export { compileFiles, compilePolicies, type CompileOptions } from './compile.js';
