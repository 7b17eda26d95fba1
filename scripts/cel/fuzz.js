/** A long run of the CEL properties: `node scripts/cel/fuzz.js [runs] [seed]`. It stops at the first failure. */
import fc from 'fast-check';
import { exercise, roundTrip } from '../../test/cel/support/properties.js';
import { randomExpressions } from '../../test/cel/support/random-expressions.js';

const [runs = 100_000, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
console.log(`seed ${seed}`);
fc.assert(roundTrip, { numRuns: runs, seed });

const next = randomExpressions(seed);
const damage = fc.record({ at: fc.nat(), cut: fc.nat(3), put: fc.string({ maxLength: 2 }) });
let compiled = 0;
for (const { at, cut, put } of fc.sample(damage, { numRuns: runs, seed })) {
  const text = next();
  const damaged = text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
  for (const one of [text, damaged]) {
    try {
      compiled += Number(exercise(one));
    } catch (cause) {
      throw new Error(`failed on: ${one}`, { cause });
    }
  }
}
console.log(`${runs} trees made the round trip; of ${2 * runs} texts, ${compiled} ran and the rest were refused`);
