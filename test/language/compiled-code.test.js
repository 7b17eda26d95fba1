/** The cache of V8's compiled code never changes what a module does. */
import test from 'ava';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireCached } from '#language/load';
import { makeProject, ROOT, run, writeFiles } from '../support/project.js';

const CACHE = join(ROOT, 'node_modules/.cache/vapc-code');
const moduleGiving = (word) => `exports.word = () => '${word}';\n//${'x'.repeat(300_000)}`;

test('an edit of the same length, and a damaged cache, are noticed', async (t) => {
  const name = `large-${process.pid}.cjs`;
  const directory = makeProject(t, { [name]: moduleGiving('old') });
  const kept = () => readdirSync(CACHE).flatMap((file) => (file.startsWith(name) ? join(CACHE, file) : []));
  t.teardown(() => kept().forEach((file) => rmSync(file)));
  const script = `const { requireCached } = await import('#language/load');
    console.log(requireCached(process.argv[1], process.argv[1]).word());`;
  const word = async () =>
    (await run(process.execPath, ['--input-type=module', '--eval', script, join(directory, name)])).stdout.trim();

  t.is(await word(), 'old');
  t.is(kept().length, 1);
  writeFiles(directory, { [name]: moduleGiving('new') });
  t.is(await word(), 'new');
  writeFileSync(kept()[0], readFileSync(kept()[0]).fill(7, 100));
  t.is(await word(), 'new');
});

test('a package is loaded once, whichever way it is asked for', async (t) => {
  t.is(requireCached('ts-morph', import.meta.url).ts, (await import('ts-morph')).ts);
});
