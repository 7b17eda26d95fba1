import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { BOTH_SIDES, policyModule, SAFE_MODE, suite } from '../checks/support.js';
import { makeProject, vapc, VAPC, writeFiles } from '../support/project.js';

const FILES = { 'policies/maps.ts': policyModule(SAFE_MODE), 'fixtures/maps/a.yaml': suite(...BOTH_SIDES) };
const WRONG = { 'fixtures/maps/b.yaml': suite('name: wrong, deny: safe') };

test('build writes only what is tested, and --check finds drift', async (t) => {
  const cwd = makeProject(t, FILES);
  const emitted = () => readFileSync(join(cwd, 'emitted/maps.yaml'), 'utf8');
  const lastLine = async (...args) => {
    const { code, stdout } = await vapc(args, { cwd });
    return [code, stdout.trimEnd().split('\n').at(-1)];
  };
  t.deepEqual(await lastLine('build', '--check'), [1, 'emitted/ is out of date']);
  t.false(existsSync(join(cwd, 'emitted')));
  t.deepEqual(await lastLine('build'), [0, 'emitted/ is updated: kustomization.yaml, maps.yaml written']);
  t.deepEqual(await lastLine('build', '--check'), [0, 'emitted/ is up to date']);

  const before = emitted();
  writeFiles(cwd, { 'policies/maps.ts': FILES['policies/maps.ts'].replace("=== 'safe'", "!== 'safe'") });
  t.deepEqual(await lastLine('build'), [1, 'emitted/ is left as it was']);
  t.is(emitted(), before);
});

test('a report lists each fixture, and the exit code follows it', async (t) => {
  const { code, stdout } = await vapc(['test', '--output', 'junit'], { cwd: makeProject(t, { ...FILES, ...WRONG }) });
  t.is(code, 1);
  t.deepEqual(
    [...stdout.matchAll(/<testcase [^>]*\bname="(\w+)"|<(failure)/g)].map(([, name, failure]) => name ?? failure),
    ['safe', 'wild', 'wrong', 'failure'],
  );
});

test('outside a project, build says how to start one', async (t) => {
  t.deepEqual(await vapc(['build'], { cwd: makeProject(t) }), {
    code: 2,
    stdout: '',
    stderr:
      "error[no-project]: there is no directory `policies`\n  help: run vapc in a project's root, or start a project with `vapc init`\n\n",
  });
});

test('--watch runs again after each edit, and outlives a broken file', async (t) => {
  const cwd = makeProject(t, FILES);
  const child = spawn(process.execPath, [VAPC, 'test', '--watch'], { cwd });
  t.teardown(() => child.kill());
  let [output, heard] = ['', () => {}];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => heard((output += text)));
  const after = (files, wanted) =>
    new Promise((resolve, reject) => {
      output = '';
      heard = () => wanted.test(output) && output.includes('waiting for a change') && resolve();
      child.once('exit', () => reject(new Error(output)));
      writeFiles(cwd, files);
    });
  await after({}, /2 fixtures passed/);
  await after(WRONG, /2 fixtures passed, 1 failed/);
  await after({ 'policies/maps.ts': 'export default (' }, /policies\/maps.ts:1/);
  await after({ 'policies/maps.ts': FILES['policies/maps.ts'], 'fixtures/maps/b.yaml': '' }, /2 fixtures passed;/);
  t.is(child.exitCode, null);
});

const withLine = (line) => ({ 'p.ts': policyModule(SAFE_MODE, { before: `\n${line}` }) });

test('what a module logs stays out of the result', async (t) => {
  const { stdout, stderr } = await vapc(['compile', 'p.ts'], { cwd: makeProject(t, withLine("console.log('hi');")) });
  t.deepEqual([stdout.split(':')[0], stderr], ['apiVersion', 'hi\n']);
});

for (const [line, message] of [
  ['process.exit(0);', 'the command ended before it was done'],
  ['await new Promise(() => {});', 'the command ended before it was done'],
  ["void Promise.reject(new Error('lost'));", 'an error was thrown that nothing awaits: lost'],
]) {
  test(`a module with \`${line}\` is no success`, async (t) => {
    const { code, stderr } = await vapc(['compile', 'p.ts'], { cwd: makeProject(t, withLine(line)) });
    t.deepEqual([code, stderr.split('\n')[0]], [2, `error[stray]: ${message}`]);
  });
}
