#!/usr/bin/env node
// Compares generated steps with their CEL: fuzz-mutations.js [programs] [seed] [kubernetes]
import { compare } from '../test/edits/programs.js';

const [programs = '1000', seed = '1', kubernetes = '1.34'] = process.argv.slice(2);
const found = compare({ seed: Number(seed), programs: Number(programs), inputs: 12, kubernetes });
for (const difference of found.differences) console.log(difference);
for (const [message, count] of found.refusals) console.log(`${count} refused: ${message}`);
console.log(`${found.pairs} pairs, ${found.changed} of them changed, ${found.differences.length} differences`);
if (found.differences.length > 0) process.exitCode = 1;
