import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments, stringifyJson, WholeDouble } from '#base';
import { ROOT } from '../support/project.js';
import { refusal, valuesOf } from './support.js';

const valueOf = (spelling) => valuesOf(`v: ${spelling}`)[0].v;

// Each value is what kubectl 1.34 sends for the spelling.
const SCALARS = [
  [true, 'y', 'Yes', 'ON', 'true'],
  [false, 'n', 'NO', 'off', 'False'],
  [null, '~', 'null', 'NULL', ''],
  [493, '0755', '0o755', '0x1ED', '4_93', '+493', '493.0', '4.93e2'],
  [89, '089'],
  [-3, '-0b11', '-0x3'],
  [0.5, '.5', '5e-1'],
  [0, '0', '-0', '0.'],
  [9007199254740993n, '9007199254740993'],
  [new WholeDouble(2 ** 63), '9223372036854775808'],
  [new WholeDouble(1e30), '1e30'],
  ['1', '"1"', '!!str 1', '!custom 1'],
  ['hi', '!!binary aGk='],
  [1, '!!int "1"'],
];
for (const [value, ...spellings] of SCALARS) {
  test(`kubectl's value for ${spellings.join(' ')}`, (t) => {
    for (const spelling of spellings) t.deepEqual(valueOf(spelling), value, spelling);
  });
}

test('dates, sexagesimals and odd words stay text', (t) => {
  for (const text of ['2001-01-01', '2001-01-01T00:00:00Z', '1:30', 'yEs', '_1', '1e400', '=', '<<', '1.2.3', '+']) {
    t.is(valueOf(text), text);
  }
});

test('a whole double needs its tag, or a document that is JSON', (t) => {
  t.deepEqual(valuesOf('a: !!float 1\n---\n{"a": 1.0}\n---\n{a: 1.0}'), [
    { a: new WholeDouble(1) },
    { a: new WholeDouble(1) },
    { a: 1 },
  ]);
});

test('keys are resolved, then made text', (t) => {
  t.deepEqual(valueOf('{on: a, 0x10: b, 1.5: c}'), { true: 'a', 16: 'b', 1.5: 'c' });
});

test('__proto__ and constructor are plain keys', (t) => {
  const value = valueOf('{__proto__: {polluted: 1}, constructor: 2, <<: {__proto__: 3}}');
  t.is(JSON.stringify(value), '{"__proto__":3,"constructor":2}');
  t.is(Object.getPrototypeOf(value), Object.prototype);
});

test('a merge replaces earlier keys, gives way to later ones, and prefers the first of a list', (t) => {
  const [{ one, many }] = valuesOf('b: &b {x: 1, z: 1}\none: {x: 2, <<: *b, z: 3}\nmany: {<<: [*b, {x: 5, q: 1}]}');
  t.deepEqual(one, { x: 1, z: 3 });
  t.deepEqual(many, { x: 1, z: 1, q: 1 });
});

test('an alias is a copy', (t) => {
  const [{ a, b }] = valuesOf('a: &a [1]\nb: *a');
  t.deepEqual(a, b);
  t.not(a, b);
});

test('the later lines of brackets and quotes may be indented anyhow', (t) => {
  t.deepEqual(valuesOf('a:\n  list: [\n  x,\n  ]\n  text: "p\n  q"'), [{ a: { list: ['x'], text: 'p q' } }]);
});

test('empty documents, comments, directives and end markers leave no trace', (t) => {
  const text = '%YAML 1.1\n# top\n---\n---\n# nothing\n--- # here\na: 1\n...\n---\nnull\n--- {"b": 2}\n---';
  t.deepEqual(valuesOf(text), [{ a: 1 }, { b: 2 }]);
});

test('lists give their items, typed by the list where they are not', (t) => {
  const text = `
kind: List
items: [{kind: A}, {kind: List, items: [{kind: B}]}]
---
{apiVersion: v1, kind: PodList, items: [{spec: {}}]}
---
- kind: C
---
{kind: List, items: null}
---
{kind: AllowList, spec: {}}`;
  t.deepEqual(valuesOf(text), [
    { kind: 'A' },
    { kind: 'B' },
    { apiVersion: 'v1', kind: 'Pod', spec: {} },
    { kind: 'C' },
    { kind: 'AllowList', spec: {} },
  ]);
});

test('each part of a document has its place', (t) => {
  const text = `a: 1
---
kind: List
items:
  - spec:
      # why
      rules:
        - name: "one"   # trailing
          expression: |-
            first &&
              second
        - {name: two, tags: [x, y]}
      empty:
`;
  const document = parseDocuments(text, 'in.yaml')[1];
  const at = (path, part) => {
    const { line, column, endLine, endColumn } = document.span(['spec', ...path], part);
    return `${line}:${column}-${endLine}:${endColumn}`;
  };
  t.is(at(['rules', 0, 'name']), '8:17-8:22');
  t.is(at(['rules', 0, 'name'], 'key'), '8:11-8:15');
  t.is(at(['rules', 0]), '8:11-11:21');
  t.is(at(['rules', 0, 'expression'], { start: 11, end: 17 }), '11:15-11:21');
  t.is(at(['rules', 1, 'tags', 1]), '12:33-12:34');
  t.is(at(['empty']), '13:7-13:12');
  t.is(at(['rules', 7, 'absent']), '7:7-7:12');
});

const bomb = Array.from({ length: 30 }, (_, i) => `k${i + 1}: &k${i + 1} [*k${i}, *k${i}, *k${i}]`).join('\n');
const REFUSED = {
  'a repeated key': ['a: 1\n---\nb: 1\nb: 2', /^in.yaml:4:1 duplicate-key: this key is already in the mapping$/],
  'bad indentation': ['a:\n  b: 1\n c: 2', /^in.yaml:3:2 bad-yaml: this is not YAML: bad indentation/],
  'an open quote': ['a: 1\nb: "x\n', /^in.yaml:2:6 bad-yaml: .*double quoted scalar$/],
  'an unknown alias': ['a: *b', /^in.yaml:1:6 bad-yaml: .*unidentified alias$/],
  infinity: ['a:\n  - .inf', /^in.yaml:2:5 bad-yaml: Kubernetes has no infinite number/],
  'a merge of a scalar': ['a: {<<: 1}', /^in.yaml:1:4 bad-yaml: `<<` needs a mapping/],
  'an alias bomb': [`k0: &k0 [x]\n${bomb}`, /^in.yaml:\d+:\d+ too-large: aliases add more than 1000000 values/],
  'an alias within itself': ['a: &a [*a]', /^in.yaml:1:\d+ too-deep: .* or an alias contains itself$/],
  'deep nesting': [`a: ${'['.repeat(100_000)}`, /^in.yaml:1:\d+ too-deep: this is nested more than 1000 levels/],
};
for (const [name, [text, message]] of Object.entries(REFUSED)) {
  test(`${name} is refused at its place`, (t) => {
    t.regex(
      refusal(t, () => valuesOf(text)),
      message,
    );
  });
}

test('nesting just under the limit is read', (t) => {
  t.is(JSON.stringify(valueOf(`${'['.repeat(999)}x${']'.repeat(999)}`)).length, 2001);
});

test('the scalars of docs/input.md have the values that the page shows', (t) => {
  const rows = [...readFileSync(join(ROOT, 'docs/input.md'), 'utf8').matchAll(/^\| `(.+)` \| `([^`]+)` \|$/gm)];
  t.is(rows.length, 7);
  for (const [, spellings, json] of rows) {
    for (const spelling of spellings.split('`, `')) t.is(stringifyJson(valueOf(spelling)), json);
  }
});
