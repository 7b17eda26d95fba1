/** After any edit, the cached type check says what a check of the whole project says. */
import test from 'ava';
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cache } from '#base';
import { Types } from '#language/check';
import { types } from '#commands/types';
import { makeProject, run, writeFiles } from '../support/project.js';

/** The files in policies/ count as those that have run. */
function sourcesOf(root) {
  const files = readdirSync(join(root, 'policies')).map((name) => join(root, 'policies', name));
  return new Map(files.map((file) => [file, readFileSync(file, 'utf8')]));
}

/** Gives a function that edits the project (null deletes a file), and gives the codes of the errors. */
function editorOf(t, files) {
  const root = makeProject(t, files);
  const after = (changes) => {
    for (const [name, text] of Object.entries(changes))
      if (text === null) rmSync(join(root, name));
      else writeFiles(root, { [name]: text });
    const cached = () => new Types(sourcesOf(root), new Cache(root)).errors();
    const whole = new Types(sourcesOf(root)).errors();
    t.deepEqual([cached(), cached()], [whole, whole]);
    return whole.map(({ message }) => /TS\d+/.exec(message)[0]).join();
  };
  t.is(after({}), '');
  return Object.assign(after, { root });
}

const WRONG_TYPE = 'TS2322';
const USES_SIZE = (from) => `import type { Size } from '${from}'; export const size: Size = 1;`;
const [NUMBER, STRING] = ['export type Size = number;', 'export type Size = string;'];
const manifest = (types) => JSON.stringify({ name: 'sizes', version: '1.0.0', types });
const declaring = (type) => `export {}; declare global { const LIMIT: ${type} }`;
const USES_GLOBAL = { 'policies/a.ts': 'export const size: number = LIMIT;' };
const aliasTo = (file) => JSON.stringify({ compilerOptions: { paths: { '@sizes': [`./${file}`] } } });

for (const [what, files, changes, code = WRONG_TYPE] of [
  ['a helper', { 'policies/a.ts': USES_SIZE('./b'), 'policies/b.ts': NUMBER }, { 'policies/b.ts': STRING }],
  [
    'a type two imports away, in a file that never runs',
    { 'policies/a.ts': USES_SIZE('../b'), 'b.ts': `export type Size = import('./c').Size;`, 'c.ts': NUMBER },
    { 'c.ts': STRING },
  ],
  ['a deleted file', { 'policies/a.ts': USES_SIZE('../b'), 'b.ts': NUMBER }, { 'b.ts': null }, 'TS2307'],
  ['a new file that hides another', { 'policies/a.ts': USES_SIZE('../b'), 'b/index.ts': NUMBER }, { 'b.ts': STRING }],
  ['a new policy', { 'policies/a.ts': STRING }, { 'policies/b.ts': USES_SIZE('./a') }],
  [
    'a JSON file',
    { 'policies/a.ts': `import data from '../a.json'; export const size: number = data.size;`, 'a.json': '{"size":1}' },
    { 'a.json': '{"size":"1"}' },
  ],
  [
    "a package's types",
    { 'policies/a.ts': USES_SIZE('sizes'), 'node_modules/sizes/index.d.ts': NUMBER },
    { 'node_modules/sizes/index.d.ts': STRING },
  ],
  [
    "a package's manifest",
    {
      'policies/a.ts': USES_SIZE('sizes'),
      'node_modules/sizes/package.json': manifest('a.d.ts'),
      'node_modules/sizes/a.d.ts': NUMBER,
      'node_modules/sizes/b.d.ts': STRING,
    },
    { 'node_modules/sizes/package.json': manifest('b.d.ts') },
  ],
  [
    'an option in tsconfig.json',
    { 'policies/a.ts': 'export const first = (sizes: number[]): number => sizes[0];' },
    { 'tsconfig.json': '{ "compilerOptions": { "noUncheckedIndexedAccess": true } }' },
  ],
  [
    'an alias in the config that tsconfig.json extends',
    {
      'policies/a.ts': USES_SIZE('@sizes'),
      'tsconfig.json': '{ "extends": "./base.json" }',
      'base.json': aliasTo('b.ts'),
      'b.ts': NUMBER,
      'c.ts': STRING,
    },
    { 'base.json': aliasTo('c.ts') },
  ],
  ['a global', { ...USES_GLOBAL, 'policies/b.ts': declaring('number') }, { 'policies/b.ts': declaring('string') }],
  [
    'a global that another file imports',
    { ...USES_GLOBAL, 'policies/b.ts': `import type {} from '../c';`, 'c.ts': declaring('number') },
    { 'c.ts': declaring('string') },
  ],
  [
    'the import that brought a global',
    { ...USES_GLOBAL, 'policies/b.ts': `import type {} from '../c';`, 'c.ts': declaring('number') },
    { 'policies/b.ts': '' },
    'TS2304',
  ],
  [
    'a referenced file',
    { ...USES_GLOBAL, 'policies/b.ts': '/// <reference path="../c.d.ts" />', 'c.d.ts': 'declare const LIMIT: number;' },
    { 'c.d.ts': 'declare const LIMIT: string;' },
  ],
  [
    "a new addition to one of vapc's types",
    { 'policies/a.ts': `import type { Sysctl } from 'vapc/k8s'; export const s: Sysctl = { name: '', value: '' };` },
    { 'policies/b.ts': `export {}; declare module 'vapc/k8s' { interface Sysctl { unit: string } }` },
    'TS2741',
  ],
]) {
  test(`a change to ${what} is seen`, (t) => {
    t.is(editorOf(t, files)(changes), code);
  });
}

test('a package that is linked to another folder is seen', (t) => {
  const root = makeProject(t, {
    'policies/a.ts': USES_SIZE('sizes'),
    'v1/index.d.ts': NUMBER,
    'v2/index.d.ts': STRING,
  });
  writeFiles(root, { 'node_modules/.keep': '' });
  const errorsWith = (version) => {
    rmSync(join(root, 'node_modules/sizes'), { force: true });
    symlinkSync(join(root, version), join(root, 'node_modules/sizes'), 'junction');
    return new Types(sourcesOf(root), new Cache(root)).errors().length;
  };
  t.deepEqual(['v1', 'v2', 'v1'].map(errorsWith), [0, 1, 0]);
});

test("the project's aliases do not change vapc's own types", (t) => {
  const after = editorOf(t, {
    'tsconfig.json': '{ "compilerOptions": { "paths": { "#*": ["./any.d.ts"] } } }',
    'any.d.ts': 'export type Pod = any;',
    'policies/a.ts': '',
  });
  t.is(
    after({ 'policies/a.ts': `import type { Pod } from 'vapc/k8s'; export const kind: Pod['kind'] = 1;` }),
    WRONG_TYPE,
  );
});

// A declaration that is wrongly left out becomes `any`, and each of these mistakes would then pass.
test('a mistake is found in declarations that no earlier edit used', (t) => {
  const after = editorOf(t, { 'policies/a.ts': `import 'vapc'; import 'vapc/k8s'; import 'vapc/rules';` });
  for (const mistake of [
    `import type { CronJob } from 'vapc/k8s';
     export const f = (job: CronJob): number => job.spec.jobTemplate.spec.template.spec.volumes![0]!.nfs!.path;`,
    `export const f = (job: import('vapc/k8s').Job): string => job.spec.backoffLimit!;`,
    `import * as k8s from 'vapc/k8s'; export const hasNone: Extract<keyof typeof k8s, \`Cron\${string}\`>[] extends never[] ? 1 : 2 = 1;`,
    `import { quantity } from 'vapc'; export const n: number = quantity('1').add(quantity('2')).isInteger();`,
    `import { containers } from 'vapc/rules'; import type { Pod } from 'vapc/k8s';
     export const f = (pod: Pod): number => containers(pod)[0]!.name;`,
    `import * as packs from 'vapc/packs/ichor'; export const n: number = packs;`,
    `export const n: string = new Uint8Array(1).buffer.byteLength;`,
    `export const n: string = new Intl.Collator().compare('a', 'b');`,
    `export const s = 'a'.localeCompare('b', 'en', { usage: 'none' });`,
    `export const hasNone: Extract<keyof typeof globalThis, \`Float\${string}\`>[] extends never[] ? 1 : 2 = 1;`,
    `export const n: number = /a/.exec('a')![0];`,
    `export const f = async (): Promise<number> => { for await (const n of (async function* () { yield ''; })()) return n; return 1; };`,
    `export const n: number = Buffer.from('').toString();`,
  ])
    t.regex(after({ 'policies/b.ts': mistake }), /^TS(2322|2769)$/, mistake);
});

const crd = (kind, size) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  spec: {
    group: 'example.com',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    scope: 'Cluster',
    versions: [
      {
        name: 'v1',
        served: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', properties: { size: { type: size } } } },
          },
        },
      },
    ],
  },
});

test('generated types are followed, and a change to them is seen', async (t) => {
  const generated = async (size) => {
    const list = { apiVersion: 'v1', kind: 'List', items: [crd('Box', size), crd('Crate', 'string')] };
    return (await types({ paths: [makeProject(t, { 'crds.json': JSON.stringify(list) })] })).text;
  };
  const uses = (kind) =>
    `import type { ObjectOf } from 'vapc'; import { ${kind} } from './crds';
     export const f = (object: ObjectOf<typeof ${kind}>): number | undefined => object.spec?.size;`;
  const after = editorOf(t, { 'policies/crds.ts': await generated('integer'), 'policies/a.ts': uses('Box') });
  t.is(after({ 'policies/a.ts': uses('Crate') }), WRONG_TYPE);
  t.is(after({ 'policies/a.ts': `${uses('Box')}\n` }), '');
  t.is(
    after({
      'policies/b.ts': `import * as all from './crds'; export const n: Exclude<keyof typeof all, 'Box'>[] extends never[] ? 1 : 2 = 1;`,
    }),
    WRONG_TYPE,
  );
  t.is(after({ 'policies/b.ts': null, 'policies/crds.ts': await generated('string') }), WRONG_TYPE);
});

test('a damaged cache changes no answer', (t) => {
  const after = editorOf(t, {
    'policies/a.ts': `import type { Pod } from 'vapc/k8s'; export type Size = Pod['kind'];`,
  });
  const directory = join(after.root, 'node_modules/.cache/vapc');
  for (const file of readdirSync(directory).map((name) => join(directory, name)))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll("'Pod'", 'any'));
  t.is(after({ 'policies/b.ts': USES_SIZE('./a') }), WRONG_TYPE);
});

test('after an edit, the whole standard declarations are not loaded', async (t) => {
  const source = `import { policy } from 'vapc'; import { Pod } from 'vapc/k8s'; import { containers } from 'vapc/rules';
    export default policy({ name: 'a', resources: [Pod], rules: { r: { check: ({ object }) => containers(object).length > 1 } } });`;
  const { root } = editorOf(t, { 'policies/a.ts': source });
  const script = `const [{ Types }, { Cache }, { createRequire }] = await Promise.all([import('#language/check'), import('#base'), import('node:module')]);
    const [root, file, text] = process.argv.slice(1);
    const errors = new Types(new Map([[file, text]]), new Cache(root)).errors();
    console.log(errors.length, Object.keys(createRequire(import.meta.url).cache).filter((name) => name.includes('ts-morph')).join());`;
  const edited = [root, join(root, 'policies/a.ts'), source.replace('> 1', '> 2')];
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script, ...edited]);
  t.regex(stdout, /^0 [^,]+typescript\.js\n$/);
});

test('a cache that cannot be written changes no answer', (t) => {
  const after = editorOf(t, { 'policies/a.ts': USES_SIZE('./b'), 'policies/b.ts': NUMBER, 'node_modules/.cache': '' });
  t.is(after({ 'policies/b.ts': STRING }), WRONG_TYPE);
});
