// How `vapc import` and a cold `vapc build` grow, on the pattern and mutate policies of Kyverno's library as one project.
//
//   node bench/library.js --kyverno CLONE [--every 4,2,1] [--keep DIRECTORY]
//
// CLONE is a working tree of github.com/kyverno/policies. `--every 4,2,1` takes every fourth policy, then every second,
// then all. Most of the time goes into the imports: `--keep` leaves the projects in a directory, and a later run builds
// those again without importing. Times are CPU seconds, so a busy machine changes them little.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { usageOf, vapc } from './support/timing.js';

const MOST_BYTES = 2e9;
/** The policies all meet on Pods, so the checks between them may add this much to the time for each. */
const MOST_GROWTH = 1.5;

const { values: flags } = parseArgs({
  options: { kyverno: { type: 'string' }, every: { type: 'string', default: '4,2,1' }, keep: { type: 'string' } },
});
const strides = flags.every.split(',').map(Number);
if (!flags.kyverno || !strides.every((stride) => Number.isInteger(stride) && stride > 0)) {
  console.error('usage: node bench/library.js --kyverno CLONE [--every 4,2,1] [--keep DIRECTORY]');
  process.exit(2);
}

/** The library has a folder for each policy, with its tests in hidden folders. */
function policyFoldersOf(clone) {
  const isWanted = (text) =>
    /^kind: (Cluster)?Policy\b/m.test(text) && /^\s+(validate|mutate):/m.test(text) && !/^\s+cel:/m.test(text);
  const files = readdirSync(clone, { recursive: true })
    .filter((file) => file.endsWith('.yaml') && !/(^|[\\/])\./.test(file))
    .map((file) => resolve(clone, file));
  return [...new Set(files.filter((file) => isWanted(readFileSync(file, 'utf8'))).map((file) => dirname(file)))].sort();
}

function measure(folders, project) {
  mkdirSync(project, { recursive: true });
  // Import exits with 1, since some rules have to stay in Kyverno.
  const imported = existsSync(join(project, 'policies')) ? undefined : usageOf(vapc('import', ...folders), project);
  if (imported && !existsSync(join(project, 'policies'))) throw new Error(imported.stderr);
  for (const made of ['node_modules', 'emitted']) rmSync(join(project, made), { recursive: true, force: true });
  const built = usageOf(vapc('build'), project);
  const [, policies, fixtures] = /^([\d,]+) policies: ([\d,]+) fixtures/m.exec(built.stdout) ?? [];
  if (!policies) throw new Error(built.stderr);
  const count = (severity) => built.stderr.split(` ${severity}[`).length - 1;
  const perPolicy = built.cpu / Number(policies.replaceAll(',', ''));
  return { imported, built, policies, fixtures, perPolicy, errors: count('error'), warnings: count('warning') };
}

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const usage = (run) => (run ? `${run.cpu.toFixed(0)} s, ${(run.bytes / 1e9).toFixed(2)} GB` : 'kept');

const folders = policyFoldersOf(flags.kyverno);
if (folders.length === 0) throw new Error(`${flags.kyverno} has no policies of Kyverno's`);
const scratch = flags.keep ?? mkdtempSync(join(tmpdir(), 'vapc-library-'));
try {
  const heading = ['Originals', 'Import', 'Policies', 'Fixtures', 'Build', 'For each policy', 'Errors', 'Warnings'];
  row(...heading);
  row(...heading.map(() => '---'));
  const results = strides.map((stride) => {
    const some = folders.filter((_, i) => i % stride === 0);
    const result = measure(some, join(scratch, `every-${stride}`));
    const { imported, built, policies, fixtures, perPolicy, errors, warnings } = result;
    row(some.length, usage(imported), policies, fixtures, usage(built), `${perPolicy.toFixed(2)} s`, errors, warnings);
    return { ...result, count: some.length };
  });
  const bySize = results.toSorted((a, b) => a.count - b.count);
  const growth = bySize.at(-1).perPolicy / bySize[0].perPolicy;
  const isMet = growth <= MOST_GROWTH && results.every(({ built }) => built.bytes < MOST_BYTES);
  const target = `at most ${MOST_GROWTH}, and under ${MOST_BYTES / 1e9} GB`;
  console.log(
    `\nThe time for each policy grows ${growth.toFixed(2)} times. Target: ${target}; ${isMet ? 'met' : 'MISSED'}.`,
  );
  if (!isMet) process.exitCode = 1;
} finally {
  if (!flags.keep) rmSync(scratch, { recursive: true, force: true });
}
