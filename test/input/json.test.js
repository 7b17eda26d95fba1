import test from 'ava';
import fc from 'fast-check';
import { JsonReader, parseDocuments, parseJson, Source, stringifyJson, WholeDouble } from '#base';
import { refusal, valuesOf } from './support.js';

const NUMBERS = {
  1: 1,
  1.5: 1.5,
  '1.0': new WholeDouble(1),
  '1e3': new WholeDouble(1000),
  '-1.5E+1': new WholeDouble(-15),
  '10e-1': new WholeDouble(1),
  '1.00000000000000000001': new WholeDouble(1),
  9007199254740991: 9007199254740991,
  '9007199254740993': 9007199254740993n,
  '-9223372036854775808': -(2n ** 63n),
  '9223372036854775808': new WholeDouble(2 ** 63),
};
for (const [spelling, value] of Object.entries(NUMBERS)) {
  test(`${spelling} keeps its type and value wherever it stands`, (t) => {
    t.deepEqual(parseJson(spelling), value);
    t.deepEqual(parseJson(`{"a":[${spelling}]}`), { a: [value] });
    t.deepEqual(parseJson(`{"a": ${spelling}\n}`), { a: value });
    t.deepEqual(parseJson(stringifyJson([0, value])), [0, value]);
  });
}

test('the careful reader and the writer agree with JSON on all else', (t) => {
  const values = fc.jsonValue({ stringUnit: 'binary' }).map((value) => JSON.stringify(value, smallNumbers));
  const property = fc.property(values, fc.constantFrom(0, 2), (text, indent) => {
    const indented = JSON.stringify(JSON.parse(text), null, indent);
    const value = new JsonReader(new Source(indented, 'in.json')).read();
    return JSON.stringify(value) === text && stringifyJson(value, indent) === indented;
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 500 }));
});

function smallNumbers(_, value) {
  return typeof value === 'number' ? value % 1000 : value;
}

test('__proto__ is a plain key, and of two equal keys the last counts, as on the server', (t) => {
  t.is(stringifyJson(parseJson('{"__proto__":{"a":1.0},"b":1,"b":2}')), '{"__proto__":{"a":1.0},"b":2}');
});

test('lines, indented values in a row and an array all give documents', (t) => {
  const want = [{ a: 1 }, { a: 2 }];
  for (const text of ['{"a":1}\n\n{"a":2}\n', '{\n "a": 1\n}\n{\n "a": 2\n}', '{"a":1}{"a":2}', '[{"a":1},{"a":2}]']) {
    for (const file of ['in.json', 'in.yaml', '<stdin>']) t.deepEqual(valuesOf(text, file), want);
  }
});

test('a part of a JSON document has its place', (t) => {
  const document = parseDocuments('{"a":1}\n{"b":\n [0, {"c": "x\\"yz"}]}', 'in.json')[1];
  t.deepEqual(document.span(['b', 1, 'c']), { file: 'in.json', line: 3, column: 12, endLine: 3, endColumn: 19 });
  t.like(document.span(['b', 1, 'c'], { start: 2 }), { column: 16, endColumn: 17 });
  t.like(document.span(['b'], 'key'), { line: 2, column: 2 });
});

const REFUSED = {
  '{"a":\n{"b":1}\n{}': 'in.json:1:6 bad-json: this is not JSON: expected a value, but the text ends',
  '{"a": tru}': 'in.json:1:7 bad-json: this is not JSON: expected a value, but found `t`',
  '{"a": 1,\n}': 'in.json:2:1 bad-json: this is not JSON: expected a key in double quotes, but found `}`',
  '{"a": [1\n': 'in.json:1:9 bad-json: this is not JSON: expected `,` or `]`, but the text ends',
  '{"a": "b\n"}': 'in.json:1:9 bad-json: this is not JSON: expected the `"` that ends the string, but the line ends',
  '{"a": "\\d"}': 'in.json:1:9 bad-json: this is not JSON: expected an escape such as `\\n` or `\\\\`, but found `d`',
  '{"a":\u00a01}': 'in.json:1:6 bad-json: this is not JSON: expected a value, but found U+00A0',
  '{"a": 1e999}': 'in.json:1:7 bad-json: this number is too large',
};
for (const [text, message] of Object.entries(REFUSED)) {
  test(`${JSON.stringify(text)} is refused at its place`, (t) => {
    t.is(
      refusal(t, () => valuesOf(text, 'in.json')),
      message,
    );
  });
}

test('nesting is read as deep as the server reads it, and refused beyond the limit', (t) => {
  const nested = (depth, core) => `${'{"a":'.repeat(depth)}${core}${'}'.repeat(depth)}`;
  for (const core of ['1', '1.0']) t.notThrows(() => parseJson(nested(10_010, core)));
  t.regex(
    refusal(t, () => valuesOf(nested(500_000, '1'))),
    /^in.yaml:1:50501 too-deep: this is nested more than 10100 levels deep$/,
  );
});
