// Measures vapc beside its peers, and says of each figure whether it meets its target.
//
//   npm run bench -- [--workload DIR] [--rounds N] [--cpu] [NAME...]
//
// NAME is a file of measurements/, without `.js`. Each exports `measure(context)`, which gives its rows, and may
// export `needs`: 'workload', or programs on PATH. `--cpu` compares CPU time in place of wall time, for a busy machine.
//
// The workload is a directory with ten Pod rules written three times (policies.yaml; policies.rego, which `opa.sh FILE
// [--each]` runs; `floor.mjs FILE [--each]`) and `reviews.mjs N`, which prints N AdmissionReviews as JSON Lines.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { isOnPath, race } from './support/timing.js';
import { Workload } from './support/workload.js';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { workload: { type: 'string' }, rounds: { type: 'string', default: '5' }, cpu: { type: 'boolean' } },
});
const known = readdirSync(new URL('measurements', import.meta.url)).map((file) => file.replace(/\.js$/, ''));
if (positionals.some((name) => !known.includes(name)) || !/^[1-9]\d*$/.test(flags.rounds)) {
  console.error(`usage: npm run bench -- [--workload DIR] [--rounds N] [--cpu] [${known.join('|')}]...`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), 'vapc-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const context = {
  scratch,
  workload: flags.workload && new Workload(resolve(process.env.INIT_CWD ?? '.', flags.workload), scratch),
  race: (sides, options) =>
    race(sides, { rounds: Number(flags.rounds), clock: flags.cpu ? 'cpu' : 'wall', ...options }),
};

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`);
console.log(`Medians of ${flags.rounds} interleaved rounds, in ${flags.cpu ? 'CPU' : 'wall'} time.\n`);
console.log('| Work | Measured | Figure | Target | |\n|---|---|---|---|---|');
for (const name of positionals.length > 0 ? positionals : known) {
  const { needs = [], measure } = await import(`./measurements/${name}.js`);
  const missing = needs.filter((need) => (need === 'workload' ? !flags.workload : !isOnPath(need)));
  if (missing.length === 0) for (const row of await measure(context)) report(row);
  else
    report({
      work: name,
      skipped: missing.map((need) => (need === 'workload' ? '--workload DIR' : `${need} on PATH`)),
    });
}

/** A row has a `figure` with its `unit` and perhaps `atLeast`, `atMost` or both; or else what it `skipped` for want of. */
function report({ work, measured, figure, unit, atLeast, atMost, skipped }) {
  if (skipped) return console.log(`| ${work} | needs ${[skipped].flat().join(' and ')} | | | skipped |`);
  const target = [atLeast && `at least ${atLeast}`, atMost && `at most ${atMost}`].filter(Boolean).join(', ');
  const isMet = figure >= (atLeast ?? 0) && figure <= (atMost ?? Infinity);
  if (!isMet) process.exitCode = 1;
  const verdict = target && (isMet ? 'met' : 'MISSED');
  console.log(`| ${work} | ${measured} | ${figure.toPrecision(3)} ${unit} | ${target} | ${verdict} |`);
}
