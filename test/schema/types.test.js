import test from 'ava';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { parseDocuments } from '#base';
import { definitionsOf, printModule } from '#k8s/schema';
import { codeBlocks } from '../support/docs.js';
import { makeProject, ROOT, vapc } from '../support/project.js';

function crd(properties, { group = 'example.com', kind = 'Widget', versions = [{ name: 'v1', storage: true }] } = {}) {
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: versions.map((one) => ({ served: true, schema, ...one })),
    },
  };
}

const moduleOf = (...crds) => printModule(definitionsOf(parseDocuments(JSON.stringify(crds, null, 1), 'crds.json')));

async function run(t, text) {
  const { outputText } = ts.transpileModule(text, { compilerOptions: { module: 'esnext', target: 'es2023' } });
  const directory = makeProject(t, {
    'kinds.mjs': outputText.replace("from 'vapc'", `from '${import.meta.resolve('vapc')}'`),
  });
  return import(pathToFileURL(join(directory, 'kinds.mjs')));
}

function typeErrors(t, files) {
  const directory = makeProject(t, { 'package.json': '{"type":"module"}', ...files });
  const paths = {
    vapc: [join(ROOT, 'dist/compiler/authoring/vapc.d.ts')],
    'vapc/k8s': [join(ROOT, 'dist/compiler/authoring/k8s.d.ts')],
  };
  const { options } = ts.convertCompilerOptionsFromJson(
    { strict: true, module: 'nodenext', lib: ['es2023'], types: [], skipLibCheck: true, paths },
    directory,
  );
  const program = ts.createProgram(
    Object.keys(files).map((name) => join(directory, name)),
    options,
  );
  return ts.getPreEmitDiagnostics(program).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}

const text = { type: 'string' };
const EVERY_FORM = {
  mode: { type: 'string', enum: ['On', 'Off', null], nullable: true, default: 'On' },
  level: { type: 'integer', enum: [-1, 2] },
  port: { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, text] },
  limits: {
    type: 'object',
    additionalProperties: { type: 'object', required: ['max'], properties: { max: { type: 'number' } } },
  },
  ports: { type: 'array', items: { 'x-kubernetes-int-or-string': true } },
  anything: { 'x-kubernetes-preserve-unknown-fields': true },
  values: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  partly: {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    properties: { inner: { type: 'object', properties: { text } } },
  },
};
const HOSTILE_TEXT = "*/ throw 1 /* '\\ \u2028 ${x} `\n// @ts-nocheck\n@ts-expect-error";
const HOSTILE = {
  ['__proto__']: { type: 'object', description: HOSTILE_TEXT, properties: { constructor: text } },
  [HOSTILE_TEXT]: { type: 'string', enum: [HOSTILE_TEXT], default: HOSTILE_TEXT },
  'a-b': { type: 'object', properties: { text } },
  a_b: { type: 'object', properties: { text } },
  description: { type: 'object', default: { description: 'kept' }, properties: { description: text } },
};

test('the types say what the schema says, whatever its names, and so do those of the docs', (t) => {
  const kinds = moduleOf(crd(EVERY_FORM), crd(HOSTILE, { kind: 'Resource' }), crd({}, { kind: 'object' }));
  const use = `
    import type { JsonMap, JsonValue, ObjectOf } from 'vapc';
    import { Widget } from './kinds.js';
    type Same<A, B> = [A, B] extends [B, A] ? true : false;
    type W = Required<ObjectOf<typeof Widget>>;
    export const same: [
      Same<Widget['mode'], 'On' | 'Off' | null>,
      Same<Widget['level'], -1 | 2 | undefined>,
      Same<W['port'], number | string>,
      Same<W['limits'][string]['max'], number>,
      Same<W['ports'], (number | string)[]>,
      Same<W['anything'], JsonValue>,
      Same<W['values'], JsonMap>,
      Same<NonNullable<W['partly']['inner']>['text'], string | undefined>,
      Same<W['partly']['other'], JsonValue | undefined>,
      Same<W['kind'], 'Widget'>,
    ] = [true, true, true, true, true, true, true, true, true, true];`;
  const blocks = codeBlocks('docs/types.md');
  const backups = printModule(
    definitionsOf(parseDocuments(blocks.find(({ language }) => language === 'yaml').code, 'crd.yaml')),
  );
  const [excerpts, examples] = [true, false].map((isExcerpt) =>
    blocks.filter(({ language, code }) => language === 'ts' && code.startsWith('export type') === isExcerpt),
  );
  t.true(excerpts.length > 0 && excerpts.every(({ code }) => backups.includes(code)));
  const documented = Object.fromEntries(examples.map(({ code }, index) => [`example-${index}.ts`, code]));
  t.deepEqual(typeErrors(t, { 'kinds.ts': kinds, 'use.ts': use, 'kinds.gen.ts': backups, ...documented }), []);
});

test('hostile names and descriptions stay text, and only prose leaves the schema', async (t) => {
  const { Widget } = await run(t, moduleOf(crd(HOSTILE)));
  const expected = { ...HOSTILE, ['__proto__']: { type: 'object', properties: { constructor: text } } };
  t.is(JSON.stringify(Widget.schema.properties), JSON.stringify(expected));
});

test('each served version and subresource is exported, the stored one under the plain name', async (t) => {
  const versions = [
    { name: 'v1alpha1', served: false },
    { name: 'v1', storage: true, subresources: { status: {}, scale: {} } },
    { name: 'v2' },
  ];
  const kinds = await run(t, moduleOf(crd({}, { versions })));
  t.deepEqual(
    Object.entries(kinds).map(([name, { version, kind, subresource }]) => [name, version, kind, subresource]),
    [
      ['Widget', 'v1', 'Widget', undefined],
      ['WidgetScale', 'v1', 'Scale', 'scale'],
      ['WidgetStatusSubresource', 'v1', 'Widget', 'status'],
      ['WidgetV2', 'v2', 'Widget', undefined],
    ],
  );
});

test('one kind in two groups is told apart by the group, in whatever order they come', async (t) => {
  const [a, b] = [crd({}, { group: 'a.io' }), crd({}, { group: 'b.io' })];
  t.is(moduleOf(a, b, a), moduleOf(b, a));
  t.deepEqual(Object.keys(await run(t, moduleOf(a, b))), ['AIoWidget', 'BIoWidget']);
});

let deep = text;
for (let level = 0; level < 300; level++) deep = { type: 'array', items: deep };
const refusals = [
  [
    [{ ...crd({}), apiVersion: 'apiextensions.k8s.io/v1beta1' }],
    /^crds.json:3:\d+ the CRD's `apiVersion` must be `apiextensions.k8s.io\/v1`, not `apiextensions.k8s.io\/v1beta1`$/,
  ],
  [[{ ...crd({}), spec: { group: 'a.io' } }], /the CRD's `spec.names.kind` is missing, and must be a name$/],
  [
    [crd({}, { versions: [{ name: 'v1', schema: {} }] })],
    /`spec.versions\[0].schema.openAPIV3Schema` is missing, and must be a schema$/,
  ],
  [[crd({}), crd({ text })], /`widgets.example.com` is defined twice, in different ways$/],
  [[crd({ deep })], /this schema is nested more than 200 levels deep$/],
];
for (const [crds, message] of refusals) {
  test(`refused: ${message.source}`, (t) => void t.throws(() => moduleOf(...crds), { name: 'InputError', message }));
}

test('the command writes a file, checks it, and replaces no file of the user', async (t) => {
  const cwd = makeProject(t, {
    'crds/a.json': JSON.stringify(crd({})),
    'crds/b.json': JSON.stringify(crd({}, { kind: 'Gadget' })),
    'mine.ts': 'export {};',
  });
  const types = (...args) => vapc(['types', 'crds', ...args], { cwd });
  t.is((await types('--only', 'Widget', '--out', 'gen/kinds.ts')).code, 0);
  t.is(readFileSync(join(cwd, 'gen/kinds.ts'), 'utf8'), moduleOf(crd({})));
  const [fresh, stale, mine, misspelt] = await Promise.all([
    types('--only', 'widgets.example.com', '--out', 'gen/kinds.ts', '--check'),
    types('--out', 'gen/kinds.ts', '--check'),
    types('--out', 'mine.ts'),
    types('--only', 'Widgit'),
  ]);
  t.deepEqual([fresh.code, stale.code, mine.code, misspelt.code], [0, 1, 2, 2]);
  t.is(readFileSync(join(cwd, 'mine.ts'), 'utf8'), 'export {};');
  t.regex(misspelt.stderr, /did you mean `Widget`/);
});
