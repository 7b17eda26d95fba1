/** What `build` and `test` ask of the solver. Z3 itself is loaded only when a question needs it. */
export { checkInvariants } from './invariants.js';
export type { SolveOptions } from './model/setting.js';
export { canRule, distinguish } from './questions.js';
export type { Counterexample } from './witness.js';
