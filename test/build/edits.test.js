/** After each edit, a build that uses the cache reports what a build with no cache does. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { build } from '#commands/build';
import { makeProject, run, vapc, writeFiles } from '../support/project.js';

const policy = (name, kind, body, imports = '') => `import { policy } from 'vapc'; import { ${kind} } from 'vapc/k8s';
${imports}
export default policy({ name: '${name}', resources: [${kind}], ${body} });`;

const fixtures = (kind, cases) =>
  JSON.stringify({
    fixtures: Object.entries(cases).map(([name, [fields, deny]]) => ({
      name,
      object: { apiVersion: 'v1', kind, metadata: { name: 'a', namespace: 'shop' }, ...fields },
      ...(deny ? { deny } : { expect: 'allow' }),
    })),
  });

/** Gives a function that edits the project, builds it both ways, and gives the ids of what was reported. */
function editorOf(t, files) {
  const root = makeProject(t, files);
  const [cache, kept] = ['node_modules', 'kept'].map((name) => join(root, name));
  const report = () => build({ root, check: true });
  return async (changes) => {
    writeFiles(root, changes);
    const cached = await report();
    cpSync(cache, kept, { recursive: true });
    rmSync(join(cache, '.cache'), { recursive: true });
    t.deepEqual(cached, await report());
    cpSync(kept, cache, { recursive: true });
    const all = [...cached.diagnostics, ...cached.cases.flatMap(({ diagnostics = [] }) => diagnostics)];
    return [...new Set(all.map(({ id }) => id))].filter((id) => id !== 'drift' && !id.startsWith('lockout')).join();
  };
}

const modes = ({ message = 'wrong', banned = 'wild-' } = {}) =>
  policy(
    'modes',
    'ConfigMap',
    `rules: { safe: { check: ({ object }) => !object.data?.['mode']?.startsWith(PREFIX), message: '${message}' } },
    invariants: { noWild: { denies: ({ object }) => object.data?.['mode']?.startsWith('${banned}') === true } }`,
    `import { PREFIX } from './prefix.js';`,
  );
const MODES = {
  'policies/prefix.ts': `export const PREFIX = 'wild';`,
  'policies/modes.ts': modes(),
  'fixtures/modes/a.json': fixtures('ConfigMap', { safe: [{}], wild: [{ data: { mode: 'wild-west' } }, 'safe'] }),
};

test('an invariant that was proved is refuted once a helper, or the invariant itself, changes', async (t) => {
  const after = editorOf(t, MODES);
  t.is(await after({}), '');
  t.is(await after({ 'policies/prefix.ts': `export const PREFIX = 'wild-w';` }), 'invariant-refuted');
  t.is(await after(MODES), '');
  t.is(await after({ 'policies/modes.ts': modes({ banned: 'wil' }) }), 'invariant-refuted');
});

test('an invariant that rests on a declared type is refuted once only the type changes', async (t) => {
  const after = editorOf(t, {
    'policies/tier.ts': `export type Tier = 'test' | 'production';`,
    'policies/boxes.ts': `import { policy, resource } from 'vapc'; import type { Tier } from './tier.js';
      const Box = resource<{ spec: { tier: Tier } }>({ group: 'example.com', version: 'v1', kind: 'Box', plural: 'boxes', scope: 'Namespaced' });
      export default policy({ name: 'boxes', resources: [Box], operations: ['CREATE'],
        rules: { inTest: { check: ({ object }) => object.spec.tier !== 'production' } },
        invariants: { onlyTests: { denies: ({ object }) => object.spec.tier !== 'test' } } });`,
    'fixtures/boxes/a.json': fixtures('Box', {
      test: [{ apiVersion: 'example.com/v1', spec: { tier: 'test' } }],
      production: [{ apiVersion: 'example.com/v1', spec: { tier: 'production' } }, 'inTest'],
    }),
  });
  t.notRegex(await after({}), /invariant/);
  t.regex(await after({ 'policies/tier.ts': 'export type Tier = string;' }), /invariant-refuted/);
});

test('after an edit of a message, the invariants are proved without loading Z3', async (t) => {
  const root = makeProject(t, MODES);
  await build({ root });
  writeFiles(root, { 'policies/modes.ts': modes({ message: 'not allowed' }) });
  const script = `const [{ build }, { createRequire }] = await Promise.all([import('#commands/build'), import('node:module')]);
    const { invariants } = await build({ root: process.argv[1] });
    console.log(invariants[0].answer, Object.keys(createRequire(import.meta.url).cache).some((file) => file.includes('z3')));`;
  t.is((await run(process.execPath, ['--input-type=module', '--eval', script, root])).stdout, 'proved false\n');
});

test("a neighbour's edit changes the warnings of a policy that is itself unchanged", async (t) => {
  const other = (kind, check, operation = 'CREATE') =>
    policy('other', kind, `operations: ['${operation}'], rules: { r: { check: ({ object }) => ${check} } }`);
  const otherFixtures = (kind, operation) => {
    const { fixtures: both } = JSON.parse(
      fixtures(kind, { yes: [{ data: { mode: 'good' } }], no: [{ data: { mode: 'evil' } }, 'r'] }),
    );
    return JSON.stringify({ defaults: { operation }, fixtures: both });
  };
  const neighbour = (kind, check, operation = 'CREATE') => ({
    'policies/other.ts': other(kind, check, operation),
    'fixtures/other/a.json': otherFixtures(kind, operation),
  });
  const [strict, lenient] = [`object.data?.['mode'] === 'good'`, `object.data?.['mode'] !== 'evil'`];
  const accept = `accept: { 'bypass-update': 'a test' }, operations`;
  const accepting = (files) => ({
    ...files,
    'policies/other.ts': files['policies/other.ts'].replace('operations', accept),
  });
  const after = editorOf(t, {
    ...MODES,
    'policies/modes.ts': modes().replace('rules:', `operations: ['CREATE'], rules:`),
    ...accepting(neighbour('Secret', strict)),
  });
  t.is(await after({}), 'bypass-update');
  t.is(await after(accepting(neighbour('ConfigMap', strict))), 'bypass-update,denied-elsewhere');
  t.is(await after(neighbour('ConfigMap', lenient, 'UPDATE')), '');
});

test("a change to the config's defaults is seen", async (t) => {
  const config = (exemptNamespaces) => ({
    'vapc.config.ts': `export default ${JSON.stringify({ defaults: { exemptNamespaces } })};`,
  });
  const after = editorOf(t, { ...MODES, ...config(['kube-system']) });
  t.is(await after({}), '');
  t.regex(await after(config(['shop'])), /fixture-failed/);
});

// Node itself loads a package, and only once, so each build needs a process of its own.
test("a change to a package's code is seen", async (t) => {
  const packageWith = (prefix) => ({ 'node_modules/prefixes/index.js': `exports.prefix = () => '${prefix}';` });
  const root = makeProject(t, {
    ...MODES,
    ...packageWith('wild'),
    'node_modules/prefixes/package.json': '{ "name": "prefixes" }',
    'policies/modes.ts': modes()
      .replace('(PREFIX)', '(prefix())')
      .replace(`{ PREFIX } from './prefix.js'`, `{ prefix } from 'prefixes'`),
  });
  const outcome = async () => (await vapc(['test', '--no-solver'], { cwd: root })).stderr;
  t.notRegex(await outcome(), /error/);
  writeFiles(root, packageWith('tame'));
  t.regex(await outcome(), /fixture-failed/);
});
