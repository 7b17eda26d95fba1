/** `vapc/commands`, as a program uses it. */
import test from 'ava';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as commands from 'vapc/commands';
import { codeBlocks } from './support/docs.js';
import { makeProject, ROOT, run, vapc, writeFiles } from './support/project.js';

async function starter(t) {
  const root = makeProject(t);
  await commands.init({ directory: root });
  return root;
}

test('every command is exported', async (t) => {
  const { stdout } = await vapc(['--help']);
  const names = [...stdout.split('Commands:')[1].matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  t.true(names.length > 14);
  t.deepEqual(
    names.filter((name) => typeof commands[name] !== 'function'),
    ['help'],
  );
});

test('a function returns what its command prints as JSON, and prints nothing itself', async (t) => {
  const cwd = await starter(t);
  mkdirSync(join(cwd, 'node_modules'), { recursive: true });
  symlinkSync(ROOT, join(cwd, 'node_modules/vapc'));
  writeFiles(cwd, {
    'main.mjs': `import { build, lint, test } from 'vapc/commands';
      await build({ solver: false });
      console.log(JSON.stringify([await test({ solver: false }), await lint()]));`,
    'example.mjs': codeBlocks('docs/commands.md')[0].code,
  });
  const { stdout, stderr, code } = await run(process.execPath, ['main.mjs'], { cwd });
  t.deepEqual([code, stderr], [0, '']);
  const printed = async (...args) => JSON.parse((await vapc([...args, '-o', 'json'], { cwd })).stdout);
  t.deepEqual(JSON.parse(stdout), [await printed('test', '--no-solver'), await printed('lint')]);

  const example = await run(process.execPath, ['example.mjs'], { cwd });
  t.like(example, { code: 0, stderr: '' });
  t.regex(example.stdout, /trusted-images/);
});

test('a failed check is a result, and unusable input is thrown', async (t) => {
  const root = await starter(t);
  const result = await commands.build({ root, check: true, solver: false });
  t.false(result.ok);
  t.true(result.diagnostics.some(({ id }) => id === 'drift'));
  t.false(existsSync(join(root, 'emitted')));
  t.is(process.exitCode, undefined);

  const error = await t.throwsAsync(commands.test({ root: makeProject(t) }), { instanceOf: commands.InputError });
  t.like(error, { exitCode: 2, diagnostics: [{ id: 'no-project' }] });
  t.deepEqual(commands.evaluate({ expression: '1 / 0' }), { error: 'division by zero', phase: 'runtime' });
});
