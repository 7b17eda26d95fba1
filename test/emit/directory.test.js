import test from 'ava';
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { commit, findDrift, planChanges, prepare, writeFiles as emit } from '#tools/emit';
import { makeProject, run, writeFiles } from '../support/project.js';
import { onNthCall } from './faults.js';
import { NEW, OLD, output, readTree } from './tree.js';

const MINE = { 'README.md': 'mine', 'own.yaml': 'kind: Mine\n' };
const BEFORE = { ...Object.fromEntries(OLD), ...MINE };
const AFTER = { ...Object.fromEntries(NEW), ...MINE };

function built(t, files = BEFORE) {
  const root = makeProject(t);
  const emitted = join(root, 'emitted');
  writeFiles(emitted, files);
  return { root, emitted };
}

const writer = (...args) => run(process.execPath, [fileURLToPath(new URL('writer.js', import.meta.url)), ...args]);
const isWhole = (emitted) => [BEFORE, AFTER].some((tree) => isDeepStrictEqual(readTree(emitted), tree));
const fullDisk = () => {
  throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
};

test('the first build makes the directory, and leaves nothing beside it', async (t) => {
  const root = makeProject(t);
  await emit(join(root, 'out/emitted'), OLD);
  t.deepEqual(readTree(join(root, 'out/emitted')), Object.fromEntries(OLD));
  t.deepEqual(readdirSync(join(root, 'out')), ['emitted']);
});

test('a build writes what changed, prunes what went, and touches nothing else', async (t) => {
  const { emitted } = built(t);
  const stamps = () => ['same.yaml', 'own.yaml'].map((name) => statSync(join(emitted, name), { bigint: true }).ctimeNs);
  const before = stamps();
  t.deepEqual(await emit(emitted, NEW), {
    written: ['a.yaml', 'kustomization.yaml', 'new/c.yaml'],
    removed: ['gone/b.yaml'],
  });
  t.deepEqual(readTree(emitted), AFTER);
  t.false(existsSync(join(emitted, 'gone')));
  t.deepEqual(stamps(), before);
  t.deepEqual(await emit(emitted, NEW), { written: [], removed: [] });
});

test("a copy of an emitted file is its maker's", async (t) => {
  const { emitted } = built(t);
  copyFileSync(join(emitted, 'a.yaml'), join(emitted, 'a-by-hand.yaml'));
  await emit(emitted, NEW);
  t.is(readTree(emitted)['a-by-hand.yaml'], OLD.get('a.yaml'));
});

for (const [title, files] of Object.entries({
  'a file that vapc did not write': { 'kustomization.yaml': 'resources: []\n' },
  'a file in the place of a directory': { new: 'text' },
})) {
  test(`${title} stops the build before anything is written`, async (t) => {
    const { emitted } = built(t, { ...BEFORE, ...files });
    const { diagnostics } = await t.throwsAsync(emit(emitted, NEW), { name: 'InputError' });
    const message = 'vapc has to write here, but it did not write what is here now';
    t.like(diagnostics, [{ id: 'foreign-file', message, span: { file: join(emitted, Object.keys(files)[0]) } }]);
    t.deepEqual(readTree(emitted), { ...BEFORE, ...files });
  });
}

test('a link inside the directory is not written through', async (t) => {
  const { root, emitted } = built(t);
  mkdirSync(join(root, 'elsewhere'));
  symlinkSync(join(root, 'elsewhere'), join(emitted, 'new'));
  await t.throwsAsync(emit(emitted, NEW), { message: /did not write/ });
  t.deepEqual(readdirSync(join(root, 'elsewhere')), []);
});

test('the directory itself may be a link', async (t) => {
  const { root, emitted } = built(t);
  symlinkSync(emitted, join(root, 'link'));
  await emit(join(root, 'link'), NEW);
  t.true(lstatSync(join(root, 'link')).isSymbolicLink());
  t.deepEqual(readTree(emitted), AFTER);
});

test('a file in the place of the directory is an error', async (t) => {
  const root = makeProject(t, { emitted: 'text' });
  await t.throwsAsync(emit(join(root, 'emitted'), NEW), {
    name: 'InputError',
    message: /^cannot write .*not a directory/,
  });
  t.deepEqual(readTree(root), { emitted: 'text' });
});

test.serial('a full disk at any write leaves the directory as it was', async (t) => {
  const { root, emitted } = built(t);
  for (let nth = 1; nth <= 8; nth++) {
    const restore = onNthCall(['writeFileSync'], nth, fullDisk);
    await t.throwsAsync(emit(emitted, NEW).finally(restore), { name: 'InputError', message: /no space left/ });
    t.deepEqual(readTree(emitted), BEFORE);
    t.deepEqual(readdirSync(root), ['emitted']);
  }
});

test.serial('a rename that fails undoes those before it', (t) => {
  const { root, emitted } = built(t);
  for (let nth = 1; nth <= 3; nth++) {
    prepare(join(root, 'work'), planChanges(emitted, NEW).changes);
    const restore = onNthCall(['renameSync'], nth, fullDisk);
    t.throws(() => commit(join(root, 'work'), emitted), { code: 'ENOSPC' });
    restore();
    t.deepEqual(readTree(emitted), BEFORE);
  }
});

test('a build that is killed at any step leaves the old files or the new, and the next one cleans up', async (t) => {
  const { root, emitted } = built(t);
  let kills = 0;
  while ((await writer(emitted, 'new', kills + 1)).code !== 0) {
    t.true(isWhole(emitted), `at step ${++kills}`);
    await emit(emitted, OLD);
    t.deepEqual([readTree(emitted), readdirSync(root)], [BEFORE, ['emitted']]);
  }
  t.true(kills > 10);
  t.deepEqual(readTree(emitted), AFTER);
});

test('when even the committing process dies, the next build finishes its work', async (t) => {
  for (let nth = 1; nth <= 5; nth++) {
    const { root, emitted } = built(t);
    t.is((await writer(emitted, 'commit', nth)).code, null);
    t.deepEqual(await emit(emitted, NEW), { written: [], removed: [] });
    t.deepEqual([readTree(emitted), readdirSync(root)], [AFTER, ['emitted']]);
  }
});

test('recovery does not replace a file that someone has made since', async (t) => {
  const { emitted } = built(t);
  await writer(emitted, 'commit', 1);
  writeFiles(emitted, { 'new/c.yaml': 'mine' });
  await t.throwsAsync(emit(emitted, NEW), { message: /did not write/ });
  t.is(readTree(emitted)['new/c.yaml'], 'mine');
});

test('builds at once leave the files of one of them', async (t) => {
  const { root, emitted } = built(t);
  const results = await Promise.all(['new', 'old', 'new', 'old', 'new', 'old'].map((mode) => writer(emitted, mode, 0)));
  for (const { code, stderr } of results) t.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  t.true(isWhole(emitted));
  t.deepEqual(readdirSync(root), ['emitted']);
});

test('an old claim does not block a build, although some process now has its number', async (t) => {
  const { root, emitted } = built(t);
  const claim = `.emitted.vapc-writing/${process.ppid}.claim`;
  writeFiles(root, { [claim]: '' });
  utimesSync(join(root, claim), 0, 0);
  await emit(emitted, NEW);
  t.deepEqual(readTree(emitted), AFTER);
});

test('drift names each file and writes nothing', (t) => {
  const { root, emitted } = built(t);
  t.deepEqual(findDrift(emitted, OLD), []);
  t.deepEqual(
    findDrift(emitted, NEW).map(({ span, message }) => [span.file.slice(emitted.length + 1), message.split(' (')[0]]),
    [
      ['a.yaml', 'this file is out of date'],
      ['gone/b.yaml', 'no policy gives this file any more'],
      ['kustomization.yaml', 'this file is out of date'],
      ['new/c.yaml', 'this file is missing'],
    ],
  );
  t.deepEqual([readTree(emitted), readdirSync(root)], [BEFORE, ['emitted']]);
  t.is(findDrift(join(root, 'absent'), OLD).length, OLD.size);
});

test('drift shows the changed lines', (t) => {
  const version = (limit) => output({ 'p.yaml': `a\nb\n# rule: few\n- expression: n < ${limit}\nc` });
  const { emitted } = built(t, Object.fromEntries(version(3)));
  const [{ message, span }] = findDrift(emitted, version(4));
  t.is(span.line, 5);
  t.deepEqual(message.split('\n'), [
    'this file is out of date (- is the file, + is what the policies give)',
    '  b',
    '  # rule: few',
    '- - expression: n < 3',
    '+ - expression: n < 4',
  ]);
});

test("a checkout with CRLF and a BOM is no drift, and the files are still vapc's", async (t) => {
  const saved = [...OLD].map(([path, text]) => [path, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  const { emitted } = built(t, Object.fromEntries(saved));
  t.deepEqual(findDrift(emitted, OLD), []);
  await emit(emitted, NEW);
  t.deepEqual(readTree(emitted), Object.fromEntries(NEW));
});

test('a check in another format than was built says only that', (t) => {
  const formats = { helm: output({ 'Chart.yaml': 'a', 'b.yaml': 'b' }), kustomize: OLD };
  for (const [found, wanted] of [
    ['helm', 'kustomize'],
    ['kustomize', 'helm'],
  ]) {
    const { emitted } = built(t, Object.fromEntries(formats[found]));
    t.deepEqual(
      findDrift(emitted, formats[wanted]).map(({ message }) => message),
      [`this was built in the format \`${found}\`, and is checked as \`${wanted}\``],
    );
  }
});
