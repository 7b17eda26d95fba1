import test from 'ava';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments } from '#base';
import { resolveConfig } from '#analysis/project';
import { startProject } from '#tools/emit';
import { codeBlocks, filesOf } from '../support/docs.js';
import { makeProject, vapc, writeFiles } from '../support/project.js';
import { readTree } from './tree.js';

const ROLLOUT = filesOf('docs/rollout.md');
const objectsIn = (text) => parseDocuments(text, 'stdout').map(({ value }) => value);

test('init starts a project that builds without a warning, and compile prints what the build writes', async (t) => {
  const cwd = join(makeProject(t), 'My Policies');
  t.like(await vapc(['init', cwd, '--kubernetes', '1.32']), { code: 0 });
  t.regex(readTree(cwd)['vapc.config.ts'], /kubernetes: '1.32'/);
  t.is(JSON.parse(readTree(cwd)['package.json']).name, 'my-policies');
  const { code, stderr } = await vapc(['build'], { cwd });
  t.is(code, 0, stderr);
  t.notRegex(stderr, /warning/);
  const { stdout } = await vapc(['compile', join(cwd, 'policies/trusted-images.ts')], { cwd: makeProject(t) });
  t.is(stdout, readTree(cwd)['emitted/trusted-images.yaml'].replace(/^#.*\n/, ''));
});

test("a failed fixture gives the docs' JSON report, and the docs' workflow reports it", async (t) => {
  const cwd = makeProject(t);
  startProject(resolveConfig({}, cwd));
  const file = 'fixtures/trusted-images/images.yaml';
  writeFiles(cwd, { [file]: readTree(cwd)[file].replace('deny: trustedRegistry', 'expect: allow') });
  const [example, workflow] = codeBlocks('docs/ci.md');
  const [failure] = JSON.parse(example.code.replace(/,\s*"message": "…"/g, '')).cases;
  const steps = [...workflow.code.matchAll(/npx vapc ([^>\n]+)/g)].map(([, line]) => line.trim().split(' '));
  const commands = [['test', '--output', 'json'], ...steps];
  const [json, github, sarif] = await Promise.all(commands.map((args) => vapc(args, { cwd })));
  t.like(
    JSON.parse(json.stdout).cases.find(({ status }) => status === 'failed'),
    failure,
  );
  t.is(github.code, 1);
  t.regex(github.stdout, /^::error file=fixtures.*\n(?:.*\n)*::notice file=policies\/trusted-images\.ts,line=/m);
  t.is(JSON.parse(sarif.stdout).version, '2.1.0');
});

test('init overwrites nothing, follows no link, and adds no example to real policies', (t) => {
  const own = { 'package.json': '{}', 'policies/mine.ts': '' };
  const root = makeProject(t, own);
  symlinkSync(join(root, 'elsewhere'), join(root, 'tsconfig.json'));
  const { created, kept } = startProject(resolveConfig({}, root));
  t.deepEqual(created, [join(root, 'vapc.config.ts'), join(root, '.gitignore')]);
  t.deepEqual(kept, [join(root, 'package.json'), join(root, 'tsconfig.json')]);
  t.like(readTree(root), own);
  t.false(existsSync(join(root, 'elsewhere')));
  t.deepEqual(startProject(resolveConfig({}, root)).created, []);
});

test('an init that fails leaves no file', (t) => {
  const root = makeProject(t, { fixtures: 'a file' });
  mkdirSync(join(root, 'policies'));
  t.throws(() => startProject(resolveConfig({}, root)), { name: 'InputError', message: /^cannot write/ });
  t.deepEqual(readTree(root), { fixtures: 'a file' });
});

test("the docs' rollout project builds as a chart, and compile prints one of its environments", async (t) => {
  const cwd = makeProject(t, ROLLOUT);
  const built = await vapc(['build', '--format', 'helm'], { cwd });
  t.is(built.code, 0, built.stderr);
  t.true(existsSync(join(cwd, 'emitted/Chart.yaml')));
  const { stdout } = await vapc(['compile', 'policies', '--environment', 'warn'], { cwd });
  t.like(objectsIn(stdout), [
    { kind: 'CustomResourceDefinition' },
    { kind: 'Limits' },
    { spec: { failurePolicy: 'Ignore' } },
    { spec: { validationActions: ['Warn', 'Audit'] } },
  ]);
});

test('an exception that has ended stops build and compile', async (t) => {
  const file = 'policies/replica-limit.ts';
  const cwd = makeProject(t, { ...ROLLOUT, [file]: ROLLOUT[file].replace('2099', '2020') });
  for (const args of [['build'], ['compile', file]]) {
    const { code, stdout, stderr } = await vapc(args, { cwd });
    t.is(code, 1);
    t.regex(stdout + stderr, /error\[exception-expired\]/);
  }
  t.false(existsSync(join(cwd, 'emitted')));
});

test('compile says so when a file is missing or holds no policy', async (t) => {
  const cwd = makeProject(t, { 'helper.ts': 'export const a = 1;' });
  t.like(await vapc(['compile', 'absent.ts'], { cwd }), { code: 2, stdout: '' });
  const { code, stderr } = await vapc(['compile', 'helper.ts'], { cwd });
  t.is(code, 1);
  t.regex(stderr, /there is no policy in helper\.ts/);
});
