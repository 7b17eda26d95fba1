import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments, readDocuments, streamBatches, streamDocuments } from '#base';
import { makeProject } from '../support/project.js';
import { refusal } from './support.js';

const read = (path, options) => readDocuments(path, options).map(({ value }) => value);

async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

const SAVED_AS = {
  'UTF-8': (text) => text,
  'UTF-8 with a mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'no last line end': (text) => text.trimEnd(),
  'UTF-16LE with a mark': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16LE': (text) => Buffer.from(text, 'utf16le'),
  'UTF-16BE with a mark': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};
for (const [name, save] of Object.entries(SAVED_AS)) {
  test(`a file saved as ${name} reads like a clean one, whole or streamed`, async (t) => {
    const files = { 'a.yaml': save('a: |\n  é\n  😀\n---\nb: 2\n'), 'b.jsonl': save('{"a":"é\\n😀\\n"}\n{"b":2}\n') };
    const directory = makeProject(t, files);
    const want = [{ a: 'é\n😀\n' }, { b: 2 }];
    t.deepEqual(read(directory), [...want, ...want]);
    const streamed = await collect(streamDocuments(directory));
    t.deepEqual(
      streamed.map(({ value }) => value),
      [...want, ...want],
    );
  });
}

test('another encoding, a missing file and a huge one are refused by name', (t) => {
  const directory = makeProject(t, { 'latin.yaml': Buffer.from('a: 1\nb: é\n', 'latin1'), 'huge.yaml': '' });
  truncateSync(join(directory, 'huge.yaml'), 2 ** 27 + 1);
  const refused = (name) => refusal(t, () => read(join(directory, name))).slice(directory.length + 1);
  t.is(refused('latin.yaml'), 'latin.yaml:2 bad-encoding: this is not text in UTF-8 or UTF-16');
  t.is(refused('none.yaml'), 'none.yaml unreadable: there is no such file or directory');
  t.is(refused('huge.yaml'), 'huge.yaml too-large: this file is over the limit of 128 MiB');
});

test('a directory is read in order of name, each file once, without what is hidden or foreign', (t) => {
  const directory = makeProject(t, {
    'b.yml': 'k: b',
    'a/z.JSON': '{"k":"a"}',
    '.hidden.yaml': 'k: hidden',
    'node_modules/m.yaml': 'k: module',
    'README.md': '# words',
  });
  symlinkSync(directory, join(directory, 'a/loop'), 'junction');
  t.deepEqual(read([directory, join(directory, 'b.yml')]), [{ k: 'a' }, { k: 'b' }]);
});

const object = (name, rest = '') => `{apiVersion: v1, kind: K, metadata: {name: ${name}}${rest}}\n`;
const BASE = {
  'base/kustomization.yaml': 'resources: [b.yaml, a.yaml]',
  'base/a.yaml': object('a'),
  'base/b.yaml': object('b'),
  'base/unlisted.yaml': object('unlisted'),
};

test('a kustomization gives what it lists, and says what it would have changed', (t) => {
  const kustomization = 'resources: [../base]\nnamePrefix: x-\nreplacements: [{path: r.yaml}]';
  const directory = makeProject(t, { ...BASE, 'prod/kustomization.yaml': kustomization });
  const warnings = [];
  const values = read(join(directory, 'prod'), { warn: (warning) => warnings.push(warning) });
  t.deepEqual(
    values.map(({ metadata }) => metadata.name),
    ['b', 'a'],
  );
  t.like(warnings, [{ message: 'the resources are read without `namePrefix`, `replacements`', span: { line: 2 } }]);
});

test('patches that replace or delete a whole object are applied', (t) => {
  const directory = makeProject(t, {
    ...BASE,
    'prod/kustomization.yaml':
      'resources: [../base]\npatches: [{path: a.yaml, target: {kind: K, name: a}}, {path: b.yaml}]',
    'prod/a.yaml': `- op: replace\n  path: ''\n  value: ${object('a', ', v: 1')}`,
    'prod/b.yaml': object('b', ', $patch: delete'),
  });
  t.deepEqual(read(join(directory, 'prod'), { warn: () => t.fail() }), [
    { apiVersion: 'v1', kind: 'K', metadata: { name: 'a' }, v: 1 },
  ]);
});

test('a missing or remote resource is refused at its line', (t) => {
  const refused = (entry) => refusal(t, () => read(makeProject(t, { 'kustomization.yaml': `resources:\n- ${entry}` })));
  t.regex(refused('gone.yaml'), /kustomization.yaml:2:3 bad-kustomization: there is no file or directory `gone.yaml`$/);
  t.regex(refused('https://example.com/a.yaml'), /:2:3 bad-kustomization: vapc does not fetch remote resources$/);
});

test('JSON Lines come in pieces, and keep their line numbers across them', async (t) => {
  const lines = Array.from({ length: 3000 }, (_, n) => JSON.stringify({ n, padding: 'é'.repeat(300) }));
  const file = join(makeProject(t, { 'audit.log': `${lines.join('\n')}\n{"n":\n` }), 'audit.log');
  t.true((await collect(streamBatches(file))).length > 2);
  const documents = [];
  const error = await t.throwsAsync(async () => {
    for await (const document of streamDocuments(file)) documents.push(document);
  });
  t.true(documents.length === 3000 && documents.every(({ value }, index) => value.n === index));
  t.like(documents[2500].span(['n']), { line: 2501, column: 6 });
  t.like(error.diagnostics[0], { id: 'bad-json', span: { line: 3001, column: 6 } });
});

for (const [file, write] of Object.entries({
  'list.json': (items) =>
    `{"kind":"List","items":[\n${items.map((n) => `{"a":{"b":[${n}]},"c":"${'x'.repeat(999)}"}`).join(',\n')}]}`,
  'aliases.yaml': (items) =>
    `kind: &k List\nitems:${items.map((n) => `\n  - a: {b: [${n}], k: *k, c: ${'x'.repeat(999)}}`).join('')}`,
  'list.yaml': (items) => `kind: List\nitems:${items.map((n) => `\n- a: {b: [${n}], c: ${'x'.repeat(999)}}`).join('')}`,
})) {
  test(`the places in a long ${file} are those in a short one`, (t) => {
    const [short, long] = [3, 1200].map((length) => parseDocuments(write([...Array(length).keys()]), file)[1]);
    for (const path of [[], ['a'], ['a', 'b', 0]]) t.deepEqual(long.span(path), short.span(path));
  });
}
