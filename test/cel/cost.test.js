import test from 'ava';
import { evaluate, programOf, rowsOf } from './support/evaluate.js';

const TABLES = {
  'a variable and each key applied to it cost 1': `
    o.labels.app => 4
    o.nope.app => 3
    o.labels[o.key] => 6
    o.?nope.app => 2
    has(o.word) => 2
    has((true ? o.labels : o.bare).app) => 2
    true ? o.one : o.zero => 2
    (true ? o.labels : o.bare).app => 3`,
  'constants are free': `
    [1, 2, 3] => 0
    {'a': [int('1')]} => 0
    o.word in ['a', 'b'] => 3
    o.nope in [] => 0
    [o.one] => 13
    {'a': o.one} => 33`,
  'strings cost by length only where the checker knows that they are strings': `
    o.long + o.long => 7
    string(o.long) + string(o.long) => 16
    o.long.startsWith('a') => 7
    o.long.contains('twelve chars') => 11
    o.long == o.wide => 8
    o.long == '' => 3`,
  '`in` costs by length only on a known list': `
    1 in o.ints => 4
    1 in o.ints + [] => 7`,
  'only what is evaluated costs': `
    true || o.yes => 0
    o.?one.orValue(o.zero) => 3
    o.nope.replace(o.word, o.word) => 3`,
  'macros cost what their expansions do': `
    [1, 2].all(x, true) => 7
    [1, 2].all(x, false) => 6
    [1, 2].exists(x, false) => 9
    [1, 2].exists_one(x, true) => 6
    [1, 2].map(x, 0) => 5
    [1, 2].map(x, x) => 27
    [1, 2].filter(x, true) => 27
    [1, 2].transformMap(i, x, 0) => 7
    o.?one.optMap(x, 0) => 5
    o.?one.optMap(x, x + x) => 12`,
};

for (const [title, table] of Object.entries(TABLES)) {
  test(title, (t) => {
    for (const [text, expected] of rowsOf(table)) t.is(evaluate(text).cost, Number(expected), text);
  });
}

test('an expression may cost a million, and no more', (t) => {
  const { evaluate: run } = programOf('object.all(x, true)');
  t.deepEqual(run({ object: Array(333_332).fill(0) }), { value: true, cost: 999_998 });
  t.is(run({ object: Array(333_333).fill(0) }).value.message, 'operation cancelled: actual cost limit exceeded');
});

test('nothing absorbs the limit, and a runaway loop ends at it', (t) => {
  const { evaluate: run } = programOf('object.all(a, object.all(b, object.all(c, true))) || true');
  const { value, cost } = run({ object: Array(10_000).fill(0) });
  t.is(value.message, 'operation cancelled: actual cost limit exceeded');
  t.true(cost < 1_000_010);
});

test('doubling that the cost does not bound ends in an error', (t) => {
  const doubled = (start) => `[${start}]${'.map(x, x + x)'.repeat(40)}`;
  t.is(
    evaluate(doubled('o.ints')).shown,
    'error: too large for vapc to evaluate: a list of more than 10000000 elements',
  );
  t.regex(evaluate(doubled('o.word')).shown, /^error: too large for vapc to evaluate/);
});
