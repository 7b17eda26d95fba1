import test from 'ava';
import { rulesOf } from '#targets';
import { compileFiles } from '#targets/compile';
import { join } from 'node:path';
import { makeProject } from '../support/project.js';
import { oneLine, rendered } from './support.js';

const HEAD = `import { policy, resource, type Int } from 'vapc'; import { ConfigMap } from 'vapc/k8s';\n`;
const named = (name, check) => `policy({ name: '${name}', resources: [ConfigMap], rules: { r: { check: ${check} } } })`;

async function compile(t, files, typeCheck = false) {
  const directory = makeProject(t, files);
  const compiling = compileFiles([join(directory, 'p.ts')], { kubernetes: '1.30', typeCheck });
  return compiling.catch((error) => (error.diagnostics ? rendered(error, directory) : Promise.reject(error)));
}

async function celOf(t, files, typeCheck) {
  const policies = await compile(t, files, typeCheck);
  return typeof policies === 'string'
    ? policies
    : policies.flatMap((policy) => rulesOf(policy).map(({ cel }) => oneLine(cel)));
}

test('two policies from one factory keep their own arguments', async (t) => {
  const source = `${HEAD}const make = (name: string) => policy({ name, resources: [ConfigMap], rules: { r: { check: ({ object }) => object.metadata.name !== name } } });
export default ['a', 'b'].map(make);`;
  t.deepEqual(await celOf(t, { 'p.ts': source }, true), [`object.metadata.name != 'a'`, `object.metadata.name != 'b'`]);
});

test('a constant may stand below the policy, and a module without a default export is a helper', async (t) => {
  const source = `${HEAD}export default ${named('p', '({ object }) => object.metadata.name === NAME')};\nconst NAME = 'x';`;
  t.deepEqual(await celOf(t, { 'p.ts': source }), [`object.metadata.name == 'x'`]);
  t.deepEqual(await celOf(t, { 'p.ts': 'export const a = 1;' }), []);
});

test('data, enums and generic helpers come from other files, however the import is spelled', async (t) => {
  const files = {
    'names.json': '["a", "b"]',
    'suffix.txt': '-x',
    'lib/index.ts': `export * from './not.ts'; export enum Tier { Gold = 'gold' }`,
    'lib/not.ts': 'export function not<T>(test: (value: T) => boolean) { return (value: T) => !test(value); }',
    'p.ts': `${HEAD}import { readFile } from 'node:fs/promises';
import names from './names.json' with { type: 'json' };
import * as lib from './lib';
const suffix = await readFile(new URL('./suffix.txt', import.meta.url), 'utf8');
const isFree = lib.not((name: string) => names.includes(name) || name.endsWith(lib.Tier.Gold + suffix));
export default ${named('p', '({ object }) => isFree(object.metadata.name)')};`,
  };
  t.deepEqual(await celOf(t, files, true), [
    `!(object.metadata.name in ['a', 'b']) && !object.metadata.name.endsWith('gold-x')`,
  ]);
});

test('helpers of installed packages are inlined, and a package that imports vapc gets this copy', async (t) => {
  const files = {
    'node_modules/old/index.js': `var PREFIX = 'x-'; module.exports = function (s) { return s.indexOf(PREFIX) !== -1; };`,
    'node_modules/new/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
    'node_modules/new/main.js': `import { isQuantity } from 'vapc'; export const both = (f) => (s) => f(s) && isQuantity(s);`,
    'p.ts': `${HEAD}import marked from 'old'; import { both } from 'new';
export default ${named('p', '({ object }) => both(marked)(object.metadata.name)')};`,
  };
  t.deepEqual(await celOf(t, files), [`object.metadata.name.contains('x-') && isQuantity(object.metadata.name)`]);
});

test('a kind that is declared by hand gets its guards from its type', async (t) => {
  const source = `${HEAD}interface Spec { size: Int; share: number; tags?: string[] | null; next?: Spec }
const kind = <T,>(name: string) => resource<T>({ group: 'example.com', version: 'v1', kind: name, plural: 'things', scope: 'Cluster' });
const Thing = kind<{ spec: Spec }>('Thing');
export default policy({ name: 'p', resources: [Thing], rules: {
  size: { check: ({ object }) => object.spec.size + 1 > 2 },
  share: { check: ({ object }) => object.spec.share + 1 > 2 },
  tags: { check: ({ object }) => (object.spec.tags ?? []).includes(object.metadata.name) },
  next: { check: ({ object }) => (object.spec.next?.size ?? 0) < 5 },
} });`;
  t.deepEqual(await celOf(t, { 'p.ts': source }, true), [
    'object.spec.size + 1 > 2',
    'double(object.spec.share) + 1.0 > 2',
    'dyn(object.spec.tags) != null && object.metadata.name in object.spec.tags'.replace(
      /^/,
      'has(object.spec.tags) && ',
    ),
    '!has(object.spec.next) || object.spec.next.size < 5',
  ]);
});

test('a byte order mark, CRLF and UTF-16 change nothing', async (t) => {
  const source = `${HEAD}export default ${named('p', "({ object }) =>\n  object.metadata.name === 'é'")};\n`;
  const variants = [`\ufeff${source.replaceAll('\n', '\r\n')}`, Buffer.from(`\ufeff${source}`, 'utf16le')];
  for (const variant of variants)
    t.deepEqual(await celOf(t, { 'p.ts': variant }, true), [`object.metadata.name == 'é'`]);
});

test('each part of the CEL leads back to its TypeScript', async (t) => {
  const source = `${HEAD}export default ${named('p', "({ object }) =>\n  object.immutable === true ||\n  object.metadata.name.startsWith('tmp-')")};`;
  const [policy] = await compile(t, { 'p.ts': source });
  const [{ cel, origins, source: span }] = rulesOf(policy);
  t.is(span.line, 2);
  t.like(origins.find(({ start, end }) => cel.slice(start, end) === `object.metadata.name.startsWith('tmp-')`).source, {
    line: 4,
    column: 3,
    endColumn: 42,
  });
});

const FAULTS = {
  'a syntax error': ['const a = ;', /^p\.ts:2:11 error\[syntax\]: Expression expected/],
  'a missing file': [
    `import { a } from './gone.js'; export default a;`,
    /^p\.ts:2:19 error\[import\]: cannot import `\.\/gone\.js`: there is no such file/,
  ],
  'a missing package': [
    `import a from 'gone'; export default a;`,
    /^p\.ts:2:15 error\[import\]: cannot import `gone`: Cannot find package 'gone'\n/,
  ],
  'a module that throws': [
    `type A = 1;\nthrow new Error('no settings');`,
    /^p\.ts:3:7 error\[module\]: the module failed when it ran: no settings/,
  ],
  'a default export of another kind': ['export default { name: 1 };', /^p\.ts error\[default-export\]/],
  'two policies of one name': [
    `export default [${named('p', '() => true')},\n${named('p', '() => true')}];`,
    /^p\.ts:3 error\[duplicate-name\]: two policies are named `p`/,
  ],
  'a name that the server refuses': [
    `export default ${named('No Name', '() => true')};`,
    /^p\.ts:2.* error\[invalid\]: the API server would refuse metadata\.name: /,
  ],
};

for (const [title, [source, expected]] of Object.entries(FAULTS)) {
  test(`${title} is reported with its place`, async (t) => {
    t.regex(await compile(t, { 'p.ts': HEAD + source }), expected);
  });
}

test("imports follow tsconfig.json's `paths`, from a config that it extends too", async (t) => {
  const files = {
    'p.ts': `import { isShort } from '@lib/names';\n${HEAD}export default ${named('p', '({ object }) => isShort(object.metadata.name)')};`,
    'lib/names.ts': 'export const isShort = (name: string) => name.length < 9;',
    'tsconfig.json': '{ "extends": "./config/base.json" }',
    'config/base.json':
      '{ /* shared */ "compilerOptions": { "paths": { "@*": ["./none/*"], "@lib/*": ["../lib/*"] } } }',
  };
  t.deepEqual(await celOf(t, files, true), ['size(object.metadata.name) < 9']);
});
