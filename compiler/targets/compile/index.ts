/** From TypeScript modules to compiled policies, for any target. */
export { compileFiles, compilePolicies } from './compile.js';
