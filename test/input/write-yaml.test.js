import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import { parse } from 'yaml';
import { stringifyYaml, stringifyYamlDocuments, WholeDouble } from '#base';
import { valuesOf } from './support.js';

test('a manifest is written as people write it', (t) => {
  const value = {
    groups: ['', '*', 'apps'],
    rules: [{ expression: "a &&\n  b == 'c'", message: 'no', skipped: undefined }, [], {}],
    cel: ["!x.startsWith('a')", "!x.matches('\\\\d')", 'size(x) > 1'],
    versions: ['1.30', '1.30.3', '0755', '1:30', '2001-01-01', '500m'],
  };
  t.is(
    stringifyYamlDocuments([value, { a: null }]),
    `groups:
  - ''
  - '*'
  - apps
rules:
  - expression: |-
      a &&
        b == 'c'
    message: 'no'
  - []
  - {}
cel:
  - "!x.startsWith('a')"
  - |-
    !x.matches('\\\\d')
  - size(x) > 1
versions:
  - '1.30'
  - '1.30.3'
  - '0755'
  - '1:30'
  - '2001-01-01'
  - 500m
---
a: null
`,
  );
});

test('numbers keep their type', (t) => {
  const value = { a: [1, 1.5, 1e-7, 2n ** 62n + 1n, new WholeDouble(1), new WholeDouble(1e30)] };
  t.deepEqual(valuesOf(stringifyYaml(value)), [value]);
});

test('any text is read back the same by YAML 1.1, YAML 1.2 and vapc', (t) => {
  const pieces = [
    ...'019.:-+_eExob#\'"\\ \t\n\r|>!&*{}[],?%@`~=\0\x7f\x85\xa0\u2028\ufeff\ud800é😀',
    '---',
    '...',
    '<<',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces, 'y', 'no', 'null', '.inf', '2001-01-01'), maxLength: 5 });
  const property = fc.property(text, text, (key, item) => {
    const value = { [key]: [item, { [item]: key, after: [[item]] }], ['k'.repeat(1100)]: { a: item } };
    const yaml = stringifyYaml(value);
    const readings = [parse(yaml, { version: '1.1' }), parse(yaml, { version: '1.2' }), ...valuesOf(yaml)];
    return readings.every((reading) => isDeepStrictEqual(reading, value));
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});
