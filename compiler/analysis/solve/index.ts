/** Answers questions about all requests. Z3 itself is loaded only when a question needs it. */
export { isFalse, isTrue } from './cel/value.js';
export { compare, diffSets, type Difference, type Relation } from './diff/compare.js';
export { DIFF_FORMATS, diffEntryOf, type DiffEntry } from './diff/render.js';
export { loadSides } from './diff/sides.js';
export { checkInvariants } from './invariants.js';
export { and, not, or, some } from './logic/boolean.js';
export type { FormulaAnswer, FormulaMemory } from './logic/formula-key.js';
export { constant, substitution, variable } from './logic/term.js';
export { VALIDATED_ENUMS } from './model/enforced.js';
export type { SolveOptions } from './model/setting.js';
export { canRule, distinguish } from './questions.js';
export { search } from './search.js';
export { has } from './text/language.js';
export { matching } from './text/regex.js';
export { is } from './text/terms.js';
export { lowerAscii, pieceOf } from './text/transducers.js';
export type { Counterexample } from './witness.js';
