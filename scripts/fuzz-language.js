#!/usr/bin/env node
// Compares generated functions with their CEL: fuzz-language.js [pairs] [seed] [typed | loose | stateful | policies | patterns]
import { compareLoose, comparePolicies } from '../test/language/loose-programs.js';
import { comparePatterns } from '../test/language/patterns.js';
import { compare } from '../test/language/programs.js';
import { compareStateful } from '../test/language/stateful-programs.js';

const FUZZERS = {
  typed: compare,
  loose: compareLoose,
  stateful: compareStateful,
  policies: comparePolicies,
  patterns: comparePatterns,
};
const INPUTS = 20;
const BATCH = 100;
const [pairs = '100000', seed = '1', only] = process.argv.slice(2);
if (only !== undefined && !Object.hasOwn(FUZZERS, only)) {
  console.error(`the fuzzers are: ${Object.keys(FUZZERS).join(', ')}`);
  process.exit(2);
}

for (const name of only ? [only] : Object.keys(FUZZERS)) {
  const total = { pairs: 0, differences: 0, refused: 0 };
  for (let batch = 0; total.pairs < Number(pairs); batch++) {
    const found = FUZZERS[name]({ seed: Number(seed) * 1_000_003 + batch * BATCH, programs: BATCH, inputs: INPUTS });
    total.pairs += found.pairs;
    total.differences += found.differences.length;
    for (const count of found.refused.values()) total.refused += count;
    for (const difference of found.differences) console.log(difference);
  }
  console.log(`${name}: ${total.pairs} pairs, ${total.differences} differences, ${total.refused} functions refused`);
  if (total.differences > 0) process.exitCode = 1;
}
