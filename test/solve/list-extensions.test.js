import test from 'ava';
import { relationOf, subject } from './support.js';

const names = 'object.metadata.finalizers';
const relation = (before, after) => relationOf(subject(before), subject(after), { kubernetes: '1.35' });

const CASES = [
  [
    `size(${names}) < 1 || ${names}.slice(1, size(${names})).all(f, f != 'a')`,
    `${names}.all(i, f, i < 1 || f != 'a')`,
    'equivalent',
  ],
  [`${names}.slice(0, 2).all(f, f != 'a')`, `size(${names}) >= 2 && ${names}.all(f, f != 'a')`, 'stricter'],
  ['[object.a, object.b].reverse()[0] == 1', 'object.a == object.a && object.b == 1', 'equivalent'],
  ['size([string(object.metadata.name), "a"].distinct()) == 1', 'object.metadata.name == "a"', 'equivalent'],
  ['[[size(object.l)], [2]].flatten() == [1, 2]', 'size(object.l) == 1', 'equivalent'],
  ['[size(object.l), 3].sort()[0] == 3', 'size(object.l) >= 3', 'equivalent'],
  ['[size(object.l), 3].sortBy(n, -n)[0] == 3', 'size(object.l) <= 3', 'equivalent'],
  // No `||` absorbs a failure of the list that `distinct` is given.
  ['size([object.a].distinct()) == 2 || true', 'has(object.a)', 'equivalent'],
  ['size([1].sortBy(n, size(string(object.metadata.labels.a)))) == 2 || true', 'true', 'looser'],
  ['size(object.l) in lists.range(3)', 'size(object.l) < 3', 'equivalent'],
];

for (const [before, after, expected] of CASES) {
  test(`from ${before} to ${after} is ${expected}`, async (t) => t.is(await relation(before, after), expected));
}

test('on a list of any length a difference is found, and no equivalence is claimed that only short lists have', async (t) => {
  t.regex(await relation(`size(${names}.distinct()) <= 30`, `size(${names}.distinct()) <= 31`), /^(unknown|looser)/);
  t.is(await relation(`${names}.reverse()[0] == 'a'`, `${names}[0] == 'a'`), 'both');
});
