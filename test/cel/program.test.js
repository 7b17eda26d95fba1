import { runInNewContext } from 'node:vm';
import test from 'ava';
import { CelError, describeValue, DYN, LazyVariables, quoteString } from '#cel';
import { programOf } from './support/evaluate.js';
import { exercise } from './support/properties.js';
import { randomExpressions } from './support/random-expressions.js';

function observed(text, object) {
  const seen = [];
  programOf(text).evaluate({ object }, ({ start, end }, value) => {
    seen.push(`${text.slice(start, end)} = ${describeValue(value)}`);
  });
  return seen;
}

test('an observer sees each node that is evaluated, and no other', (t) => {
  t.deepEqual(observed('object.?a.b.orValue(0) > 1 || object.c', { a: { b: 2 } }), [
    "object = {'a': {'b': 2}}",
    "object.?a = optional.of({'b': 2})",
    'object.?a.b = optional.of(2)',
    'object.?a.b.orValue(0) = 2',
    '1 = 1',
    'object.?a.b.orValue(0) > 1 = true',
    'object.?a.b.orValue(0) > 1 || object.c = true',
  ]);
});

test('an observer sees where an error arose, and each turn of a loop', (t) => {
  t.deepEqual(observed('object.a.b', {}).slice(1), [
    'object.a = error: no such key: a',
    'object.a.b = error: no such key: a',
  ]);
  t.deepEqual(observed('object.all(x, x)', [true, false, true]).slice(1, -1), ['x = true', 'x = false']);
});

test('variables are asked for only when they are read, and hand on their errors', (t) => {
  const asked = [];
  const values = { a: new CelError('broken'), b: true, c: true };
  const variables = new LazyVariables((name) => (asked.push(name), values[name]));
  const types = new Map(Object.keys(values).map((name) => [name, DYN]));
  const run = (text) => programOf(text, { variables: types }).evaluate({ variables }).value;
  t.true(run('variables.a || variables.b || variables.c'));
  t.deepEqual(asked, ['a', 'b']);
  t.is(run('variables.a.b').message, 'broken');
});

test('a variable with no value is an error where it is used', (t) => {
  t.is(programOf(`authorizer.path('/')`).evaluate({}).value.message, 'no such attribute(s): authorizer');
});

test('reads objects of another realm, and those with no prototype', (t) => {
  const { evaluate } = programOf('object.a.size() + object.size()');
  t.is(evaluate({ object: runInNewContext('({ a: [1, 2] })') }).value, 3);
  t.is(evaluate({ object: Object.assign(Object.create(null), { a: 'x' }) }).value, 2);
});

test('compares objects that are nested as deeply as the server allows', (t) => {
  const nested = (leaf) => Array.from({ length: 10_000 }).reduce((inner) => ({ a: inner }), leaf);
  const { evaluate } = programOf('object == oldObject');
  t.true(evaluate({ object: nested(1), oldObject: nested(1) }).value);
  t.false(evaluate({ object: nested(1), oldObject: nested(2) }).value);
});

test('text in an expression never becomes JavaScript', (t) => {
  const hostile = ['"];throw 1;//', "');throw 1;//", '`${globalThis.x = 1}`', '*/throw 1;/*', '\u2028throw 1'];
  for (const text of hostile) {
    const literal = quoteString(text);
    t.is(programOf(`object[${literal}] + ${literal}`).evaluate({ object: { [text]: '' } }).value, text);
  }
  const shadowing = '[1].all(cost, [2].all(activation, [3].all(v0, [4].all(k0, cost + activation + v0 + k0 == 10))))';
  t.true(programOf(shadowing).evaluate({}).value);
});

test('evaluates very wide expressions, and the deepest that the server accepts', (t) => {
  const run = (text) => programOf(text).evaluate({ object: { a: 1 } }).value;
  t.true(run(Array(1500).fill('object.a == 1').join('&&')));
  t.is(run(`size([${Array(2000).fill('object.a')}])`), 2000);
  t.is(run(`${'-('.repeat(248)}object.a${')'.repeat(248)}`), 1);
  t.true(run(`${'[1].all(x, '.repeat(240)}true${')'.repeat(240)}`));
});

test('random expressions mean and cost the same when printed, and when observed', (t) => {
  const next = randomExpressions(20);
  const evaluated = Array.from({ length: 1000 }, next).filter(exercise);
  t.true(evaluated.length > 600);
});
