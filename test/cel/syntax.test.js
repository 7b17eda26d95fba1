import * as celJs from '@marcbachmann/cel-js';
import test from 'ava';
import fc from 'fast-check';
import { CompileError, isFieldName, isIdentifier, parse, print } from '#cel';
import { rowsOf } from './support/evaluate.js';
import { roundTrip } from './support/properties.js';

const faultOf = (t, text) =>
  t.throws(() => parse(text, { backticks: false }), { instanceOf: CompileError }, text).issues[0].message;

test('reads every form of literal, and writes the plainest', (t) => {
  const table = String.raw`
    0x1F + 010 + 0xAu => 31 + 10 + 10u
    .25 + 1e3 + 1E+21 + -0.0 => 0.25 + 1000.0 + 1e21 + -0.0
    -9223372036854775808 => -9223372036854775808
    "it's" + '''a'b''' => 'it\'s' + 'a\'b'
    '\x41\101\u0041\U0001F433\?' => 'AAA🐳?'
    '\\d+' + r'\' => r'\d+' + '\\'
    '\a\u200b\u00a0\n' => '\u0007\u200b\u00a0\n'
    b'é\377' + br'\n' => b'\xc3\xa9\xff' + b'\\n'
    [,] + [1, ?a,] + {?'k': v,} // note => [] + [1, ?a] + {?'k': v}`;
  for (const [text, printed] of rowsOf(table)) t.is(print(parse(text)), printed);
  t.is(parse(`'''a\r\nb'''`).value, 'a\nb');
});

test('keeps only the parentheses that matter to the parser or to a reader', (t) => {
  const table = `
    (a + (b * c)) - (d - e) => a + b * c - (d - e)
    (a && b) || (!(c.d)) => (a && b) || !c.d
    (a || b) && c => (a || b) && c
    a == b < c => (a == b) < c
    (a ? b : c) ? (d ? e : f) : (g ? h : i) => (a ? b : c) ? (d ? e : f) : g ? h : i
    !!a && !(!a) && -(1) == - -1 => a && !(!a) && -(1) == 1
    has((a + b).c) => has((a + b).c)`;
  for (const [text, printed] of rowsOf(table)) t.is(print(parse(text)), printed);
});

test('breaks long expressions where a reader expects it', (t) => {
  const layouts = [
    `object.spec.containers.all(c,
  !has(c.securityContext) ||
  (
    c.securityContext.runAsUser != 0 &&
    c.securityContext.runAsGroup != 0
  )
)`,
    `'bad: ' +
  variables.containers
    .filter(c, c.image.endsWith(':latest'))
    .map(c, c.name)
    .join(', ')`,
    `object.kind == 'Pod' ? object.spec :
object.kind == 'Job' ? object.spec.template :
null`,
    `request.operation == 'DELETE'
  ? oldObject.metadata
  : object.metadata`,
    `!(request.namespace in [
  'kube-system',
  'kube-public',
  'kube-node-lease'
])`,
    `authorizer
  .group('')
  .resource('pods')
  .check('get')
  .allowed()`,
  ];
  for (const layout of layouts) t.is(print(parse(layout), { width: 48 }), layout);
});

test('refuses what the server does, in its words', (t) => {
  const table = String.raw`
    a b => Syntax error: extraneous input 'b' expecting <EOF>
    (a => Syntax error: missing ')' at '<EOF>'
    a ? b ? c : d : e => Syntax error: mismatched input '?' expecting ':'
    a.in => Syntax error: no viable alternative at input '.in'
    a = b => Syntax error: token recognition error at: '= '
    '\d' => Syntax error: token recognition error at: ''\d'
    9223372036854775808 => invalid int literal
    18446744073709551616u => invalid uint literal
    1e999 => invalid double literal
    '\ud800' => invalid unicode code point
    b'\u0041' => unable to unescape string
    namespace => reserved identifier: namespace
    has(a['b']) => invalid argument to has() macro
    a.all(b.c, true) => argument must be a simple name
    a.all(x, x, true) => duplicate variable name: x
    a.map(__result__, 1) => iteration variable overwrites accumulator variable`;
  for (const [text, message] of rowsOf(table)) t.is(faultOf(t, text), message);
  t.is(faultOf(t, 'a.`b-c`'), "unsupported syntax: '`'");
});

test("has the server's limits on size and nesting", (t) => {
  const nested = (depth) => `${'('.repeat(depth)}1${')'.repeat(depth)}`;
  t.notThrows(() => [nested(249), `a${'.b'.repeat(250)}`, `'${'🐳'.repeat(99_998)}'`].map(parse));
  t.is(faultOf(t, nested(250)), 'expression recursion limit exceeded: 250');
  t.is(faultOf(t, '['.repeat(99_000)), 'expression recursion limit exceeded: 250');
  t.is(faultOf(t, `a${'.b'.repeat(251)}`), 'max recursion depth exceeded');
  t.is(faultOf(t, `1${'+1'.repeat(49_000)}`), 'max recursion depth exceeded');
  t.is(faultOf(t, ' '.repeat(100_001)), 'expression code point size exceeds limit: size: 100001, limit 100000');
});

test('knows which names can be written', (t) => {
  const names = ['a_1', 'namespace', '__result__', 'in', 'a-b', '1a', ''];
  t.deepEqual(names.filter(isIdentifier), ['a_1']);
  t.deepEqual(names.filter(isFieldName), ['a_1', 'namespace', '__result__']);
  t.throws(() => print({ ...parse('a.b'), field: 'b || true' }), { message: /cannot be written as a field/ });
});

test('any tree survives printing and parsing', (t) => {
  t.notThrows(() => fc.assert(roundTrip, { seed: 7, numRuns: 500 }));
});

test('cel-js, as a second reader, finds the same meaning in what is printed', (t) => {
  const texts = [
    '1 - (2 - 3) * -(4) % 5 == -3',
    'true == (1 < 2) ? !(true && false) : false || true',
    String.raw`"a'\\\n\u200b".size() == 5 && r'\d' == "\\d"`,
    '[1, 2].filter(x, x > 1).map(x, {"k": x}).all(m, has(m.k) && m.k in [2])',
  ];
  for (const text of texts) t.true(celJs.evaluate(print(parse(text), { width: 20 })), text);
});
