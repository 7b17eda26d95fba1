/** The cache of V8's compiled code never changes what a module does. */
import test from 'ava';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { requireCached } from '#base';
import { makeProject, ROOT, run, writeFiles } from './support/project.js';

const CACHE = 'node_modules/.cache/vapc-code';

for (const [size, bytes] of Object.entries({ small: 10_000, large: 1_000_000 })) {
  test(`an edit of the same length to a ${size} package, and a damaged cache, are noticed`, async (t) => {
    const moduleGiving = (word) => `exports.word = () => '${word}';\n//${'x'.repeat(bytes)}`;
    const name = `${size}-${process.pid}.cjs`;
    const directory = makeProject(t, { [name]: moduleGiving('old') });
    const cache = join(ROOT, CACHE);
    const kept = () => readdirSync(cache).flatMap((file) => (file.startsWith(name) ? join(cache, file) : []));
    t.teardown(() => kept().forEach((file) => rmSync(file)));
    const script = `const { requireCached } = await import('#base');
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
}

test('the code of a large package is written again once for each new kind of work', async (t) => {
  const name = `works-${process.pid}.cjs`;
  const file = join(makeProject(t, { [name]: `//${'x'.repeat(1_000_000)}` }), name);
  const kept = () =>
    join(
      ROOT,
      CACHE,
      readdirSync(join(ROOT, CACHE)).find((each) => each.startsWith(name)),
    );
  t.teardown(() => rmSync(kept()));
  const script = `const { keepCodeFor, requireCached } = await import('#base');
    const [file, work] = process.argv.slice(1);
    requireCached(file, file);
    keepCodeFor(work, file);`;
  const stamps = [];
  for (const work of ['a', 'a', 'b', 'a']) {
    await run(process.execPath, ['--input-type=module', '--eval', script, file, work]);
    stamps.push(statSync(kept()).mtimeMs);
  }
  t.deepEqual(
    stamps.map((stamp) => stamps.indexOf(stamp)),
    [0, 0, 2, 2],
  );
});

test("vapc's own compiled code is used again, and vapc runs where it cannot be kept", async (t) => {
  const copy = makeProject(t, { 'node_modules/.keep': '' });
  for (const path of ['bin', 'dist/bundles', 'package.json'])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules/commander'), join(copy, 'node_modules/commander'));
  const answer = async () => {
    const { stdout, stderr } = await run(process.execPath, [join(copy, 'bin/vapc.js'), 'eval', '1 + 1']);
    return stdout + stderr;
  };
  const cache = join(copy, CACHE);
  const entries = () => readdirSync(cache).map((file) => [file, statSync(join(cache, file)).mtimeMs]);

  t.is(await answer(), '2\n');
  const written = entries();
  t.true(written.some(([file]) => file.startsWith('index.cjs')));
  t.is(await answer(), '2\n');
  t.deepEqual(entries(), written);

  // A file in the directory's place also stops root, which permissions would not.
  rmSync(cache, { recursive: true });
  writeFileSync(cache, '');
  t.is(await answer(), '2\n');
});

test('a package is loaded once, whichever way it is asked for', async (t) => {
  t.is(requireCached('ts-morph', import.meta.url).ts, (await import('ts-morph')).ts);
  t.is(requireCached('js-yaml', import.meta.url), createRequire(import.meta.url)('js-yaml'));
});
