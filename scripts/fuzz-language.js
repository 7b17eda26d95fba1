#!/usr/bin/env node
// Compares generated TypeScript functions with their CEL: fuzz-language.js [pairs] [seed]
import { compare } from '../test/language/programs.js';

const INPUTS = 20;
const BATCH = 100;
const [pairs = 100_000, seed = 1] = process.argv.slice(2).map(Number);

const total = { pairs: 0, differences: 0, refused: new Map() };
for (let batch = 0; total.pairs < pairs; batch++) {
  const found = compare({ seed: seed * 1_000_003 + batch * BATCH, programs: BATCH, inputs: INPUTS });
  total.pairs += found.pairs;
  total.differences += found.differences.length;
  for (const [why, count] of found.refused) total.refused.set(why, (total.refused.get(why) ?? 0) + count);
  for (const difference of found.differences) console.log(difference);
}
for (const [why, count] of total.refused) console.log(`refused ${count} times: ${why}`);
console.log(`${total.pairs} pairs, ${total.differences} differences`);
process.exitCode = total.differences === 0 ? 0 : 1;
