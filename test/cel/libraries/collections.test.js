import { table } from './table.js';

table([
  [
    "[[1, 1, 2].isSorted(), ['b', 'a'].isSorted(), [].isSorted(), [duration('1s'), duration('1m')].isSorted()]",
    '[true, false, true, true]',
  ],
  ["[dyn(1), dyn('a'), dyn(0)].isSorted()", 'true'],
  ['[dyn(1), dyn([])].isSorted()', 'error: no such overload'],
  ['[1, 2, 3].sum()', '6', 3],
  ['[0.5, 0.5].sum()', '1.0'],
  ['[1u, 2u].sum()', '3u'],
  ["[duration('1s'), duration('1m')].sum()", "duration('1m1s')"],
  ['dyn([]).sum()', '0'],
  ['[1.0].filter(x, false).sum()', '0.0'],
  ['[9223372036854775807, 1].sum()', 'error: integer overflow'],
  ['[18446744073709551615u, 1u].sum()', 'error: unsigned integer overflow'],
  ["[duration('2562047h'), duration('1h')].sum()", 'error: integer overflow'],
  ['[dyn(1), dyn(0.5)].sum()', 'error: no such overload'],
  ["dyn(['a']).sum()", 'error: no such overload: sum(list)'],
  ['[dyn(2), dyn(0.5), dyn(1u)].min()', '0.5'],
  ["['b', 'é', 'a'].max()", "'é'"],
  ['[1].filter(x, false).max()', 'error: max called on empty list'],
  ['[[1, 2, 1].indexOf(1), [1, 2, 1].lastIndexOf(1), [1].indexOf(2), dyn([1.0]).indexOf(1)]', '[0, 2, -1, 0]'],
  ["['ééééé', 'short'].indexOf('x')", '-1', 1],
  ["[{'a': [1, 2]}].indexOf({'a': [1, 2]})", '0', 2],
]);

table([
  ['sets.contains([1, 2, 3], [3, 3])', 'true', 7],
  ['sets.contains([], [1])', 'false', 1],
  ['sets.equivalent([1, 2], [2, 1, 1])', 'true', 13],
  ['sets.equivalent([1, 2], [1])', 'false'],
  ['sets.intersects([dyn(1)], [dyn(1.0)])', 'true'],
  ["sets.intersects([['a']], [['b']])", 'false'],
  ['sets.contains(dyn(1), [1])', 'error: no such overload: sets.contains(int, list)'],
]);
