// Runs the solver's two fuzzers for longer than the tests do: one checks the encoding against the evaluator, and the
// other checks proofs against large objects.
//
//   node scripts/fuzz-solver.js [RUNS] [SEED]
import fc from 'fast-check';
import { agreement } from '../test/solve/agreement.js';
import { holdsAtAnySize } from '../test/solve/sizes.js';

const [numRuns = 2000, seed = Date.now()] = process.argv.slice(2).map(Number);
for (const [name, propertyOf] of Object.entries({ sizes: holdsAtAnySize, agreement })) {
  const counts = { found: 0, never: 0, unknown: 0 };
  const property = propertyOf(({ status }) => counts[status]++);
  await fc.assert(property, { numRuns, seed, includeErrorInReport: true, endOnFailure: true });
  console.log(`seed ${seed}, ${name}: ${numRuns} runs passed`, counts);
}
