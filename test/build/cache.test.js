import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { loadProject } from '#commands/build/project';
import { testProject } from '#commands/build/test';
import { allDiagnostics } from '#base';
import { BOTH_SIDES, policyModule, suite } from '../checks/support.js';
import { makeProject, vapc, writeFiles } from '../support/project.js';

const before = `\nimport { readFileSync } from 'node:fs';\nconst MODE = readFileSync(new URL('../mode.txt', import.meta.url), 'utf8');`;
const FILES = {
  'mode.txt': 'safe',
  'policies/maps.ts': policyModule(
    `  namespaceSelector: { matchExpressions: [{ key: 'free', operator: 'DoesNotExist' }] },
  rules: { safe: { check: ({ object }) => object.data?.['mode'] === MODE } },`,
    { before },
  ),
  'fixtures/maps/a.yaml': suite(...BOTH_SIDES),
};

async function run(root) {
  const result = await testProject(await loadProject({ root, typeCheck: false }), { solver: false });
  return [...new Set(allDiagnostics(result).map(({ id }) => id))];
}

function entriesOf(root) {
  const directory = join(root, 'node_modules/.cache/vapc');
  return readdirSync(directory).map((name) => join(directory, name));
}

test('with nothing changed, nothing is tested again', async (t) => {
  const root = makeProject(t, FILES);
  const stamps = () => entriesOf(root).map((file) => statSync(file, { bigint: true }).ctimeNs);
  t.deepEqual(await run(root), []);
  const first = stamps();
  t.deepEqual([await run(root), stamps()], [[], first]);
});

const OTHER = policyModule(`  rules: { never: { check: ({ object }) => object.metadata.name === 'x' } },`).replace(
  "'maps'",
  "'other'",
);

for (const [what, files, ...ids] of [
  ['a file that a module reads', { 'mode.txt': 'wild' }, 'fixture-failed'],
  ['a fixture', { 'fixtures/maps/a.yaml': suite(BOTH_SIDES[0]) }, 'unproven-rule'],
  [
    'a shared cluster object',
    { 'fixtures/cluster/a.yaml': '{ apiVersion: v1, kind: Namespace, metadata: { name: shop, labels: { free: a } } }' },
    'fixture-failed',
  ],
  ['another policy', { 'policies/other.ts': OTHER }, 'unproven-rule', 'denied-elsewhere'],
]) {
  test(`a change to ${what} is never missed`, async (t) => {
    const root = makeProject(t, FILES);
    t.deepEqual(await run(root), []);
    writeFiles(root, files);
    t.deepEqual([await run(root), await run(root)], [ids, ids]);
  });
}

test('a damaged entry is not used', async (t) => {
  const root = makeProject(t, { ...FILES, 'mode.txt': 'wild' });
  await run(root);
  for (const file of entriesOf(root))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('fixture-failed', 'damaged'));
  t.deepEqual(await run(root), ['fixture-failed']);
});

test('a cache that cannot be written is done without', async (t) => {
  t.deepEqual(await run(makeProject(t, { ...FILES, 'node_modules/.cache': 'a file' })), []);
});

test('a project large enough to be checked on a second core has the same type errors', async (t) => {
  const helpers = Array.from({ length: 9 }, (_, i) => [`policies/helper-${i}.ts`, `export const n: number = ${i};`]);
  const root = makeProject(t, { ...FILES, ...Object.fromEntries(helpers) });
  const build = async (files) => {
    writeFiles(root, files);
    const { code, stderr } = await vapc(['test', '--no-solver'], { cwd: root });
    return [code, stderr.split('\n')[0]];
  };
  const wrong = "policies/helper-4.ts:1:14 error[type]: Type 'string' is not assignable to type 'number'. (TS2322)";
  t.deepEqual(await build({ 'policies/helper-4.ts': "export const n: number = '4';" }), [1, wrong]);
  t.deepEqual(await build({}), [1, wrong]);
  t.deepEqual(await build({ 'policies/helper-4.ts': 'export const n: number = 4;' }), [0, '']);
});
