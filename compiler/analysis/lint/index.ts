/** Finds faults in policies without fixtures. */
export { ACCEPTABLE } from './finding.js';
export { abridged, type LintDiagnostic } from './grouping.js';
export { lintCompiled, lintPolicySet, type LintMemory } from './lint.js';
