// Holds the solver's encoding against the evaluator, for longer than the tests do.
//
//   node scripts/fuzz-solver.js [RUNS] [SEED]
import fc from 'fast-check';
import { agreement } from '../test/solve/agreement.js';

const [numRuns = 2000, seed = Date.now()] = process.argv.slice(2).map(Number);
const counts = { found: 0, never: 0, unknown: 0 };
const property = agreement(({ status }) => counts[status]++);
await fc.assert(property, { numRuns, seed, includeErrorInReport: true, endOnFailure: true });
console.log(`seed ${seed}: ${numRuns} expressions agree`, counts);
