import test from 'ava';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { makeProject, ROOT, run, vapc } from '../support/project.js';
import { COMMANDS } from './commands.js';

const HERE = join(ROOT, 'test/released');

/** These keep their type, but a better compiler, solver or wording may change their value. */
const MAY_CHANGE = new Set([
  ...['message', 'help', 'why', 'summary', 'bound', 'description', 'noticedBy', 'fixture'],
  ...['cost', 'generatedRequests', 'mutants', 'conditions', 'newlyAllowed'],
]);

/** Each way in which `now` is more than `then` with added fields and list items. */
function lossesOf(then, now, path = '', mayChange = false) {
  const typeOf = (value) => (value === null ? 'null' : Array.isArray(value) ? 'list' : typeof value);
  if (typeOf(then) !== typeOf(now)) return [`${path} was ${typeOf(then)}, and is ${typeOf(now)}`];
  if (typeOf(then) === 'list') {
    return then.flatMap((item, index) => {
      const isKept = now.some((other) => lossesOf(item, other, path, mayChange).length === 0);
      return isKept ? [] : lossesOf(item, now[index], `${path}[${index}]`, mayChange);
    });
  }
  if (typeOf(then) !== 'object') return mayChange || then === now ? [] : [`${path} was ${then}, and is ${now}`];
  return Object.entries(then).flatMap(([key, value]) => {
    const isCount = key === 'summary' && typeOf(value) === 'object';
    return lossesOf(value, now[key], `${path}.${key}`, mayChange || (MAY_CHANGE.has(key) && !isCount));
  });
}

const recorded = (name) => JSON.parse(readFileSync(join(HERE, 'output', `${name}.json`), 'utf8'));

function copyOfProject(t) {
  const cwd = makeProject(t);
  cpSync(join(HERE, 'project'), cwd, { recursive: true });
  return cwd;
}

test('the comparison notices a lost field, item or value, and allows gains', (t) => {
  t.deepEqual(lossesOf({ a: [1], help: 'x' }, { a: [2, 1], help: 'y', b: 1 }), []);
  t.deepEqual(lossesOf({ a: [1], b: 1, help: 'x' }, { a: [], b: 2 }), [
    '.a[0] was number, and is undefined',
    '.b was 1, and is 2',
    '.help was string, and is undefined',
  ]);
});

test.serial('each command ends as it did, and its JSON has only gained fields', async (t) => {
  const cwd = copyOfProject(t);
  // `build` comes last, so that the others read the released emitted/. It had none to start from.
  const { build, ...others } = COMMANDS;
  for (const [name, { args, code }] of Object.entries({ ...others, build })) {
    if (name === 'build') rmSync(join(cwd, 'emitted'), { recursive: true });
    const result = await vapc([...args.split(' '), '--output', 'json'], { cwd });
    t.is(result.code, code, `${args}\n${result.stderr}`);
    t.deepEqual(lossesOf(recorded(name), JSON.parse(result.stdout)), [], args);
  }
});

test.serial("the released files are taken as vapc's own: they are replaced, and pruned", async (t) => {
  const cwd = copyOfProject(t);
  const succeed = async (...args) => {
    const { code, stderr } = await vapc(args, { cwd });
    t.is(code, 0, stderr);
  };
  await succeed('types', 'crd.yaml', '--out', 'policies/kinds.gen.ts');
  for (const path of ['policies/backups.ts', 'fixtures/backups']) rmSync(join(cwd, path), { recursive: true });
  await succeed('build');
  await succeed('build', '--check');
  t.true(existsSync(join(cwd, 'emitted/base/replicas.yaml')));
  t.false(existsSync(join(cwd, 'emitted/base/backups.yaml')));
});

test.serial('a program finds every released export, and gets the same verdicts', async (t) => {
  const cwd = copyOfProject(t);
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/vapc'));
  const { code, stdout, stderr } = await run(process.execPath, ['program.mjs'], { cwd });
  t.is(code, 0, stderr);
  t.deepEqual(lossesOf(recorded('program'), JSON.parse(stdout)), []);
});
