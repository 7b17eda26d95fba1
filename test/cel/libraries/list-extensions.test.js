import { table } from './table.js';

// Each row was compared with a 1.34 server, by way of stored policies.
table(
  [
    ['[3, 1, 2].sort()', '[1, 2, 3]', 29],
    ["['b', 'a'].sort()", "['a', 'b']", 19],
    ['dyn([2, 1]).sort()', '[1, 2]', 1],
    ["[dyn(1), dyn('a')].sort()", 'error: list elements must have the same type'],
    ['dyn([[1]]).sort()', 'error: list elements must be comparable'],
    ["['bb', 'a', 'cc'].sortBy(s, size(s))", "['a', 'bb', 'cc']", 74],
    ['[2, 1, 2].distinct()', '[2, 1]', 29],
    ['[1, 2, 3].reverse()', '[3, 2, 1]', 14],
    ['[1, 2, 3].slice(1, 3)', '[2, 3]', 13],
    ['[1].slice(0, 2)', 'error: cannot slice(0, 2), list is length 1'],
    ['[1].slice(1, 0)', 'error: cannot slice(1, 0), start index must be less than or equal to end index'],
    ['[[1], [2, 3]].flatten()', '[1, 2, 3]', 13],
    ['[dyn([[1]]), dyn(2)].flatten(2)', '[1, 2]', 15],
    ['[[1]].flatten(-1)', 'error: level must be non-negative'],
    ['lists.range(3)', '[0, 1, 2]', 14],
    ['lists.range(-1)', '[]', 11],
    [
      '[1 / 0].distinct() == [] || true',
      'error: internal error: interface conversion: *types.Err is not traits.Lister: missing method Add',
    ],
  ],
  { kubernetes: '1.35' },
);

table(
  [
    ['[1].sort()', "refused: undeclared reference to 'sort' (in container '')"],
    ['[1].sortBy(x, x)', "refused: undeclared reference to 'sortBy' (in container '')"],
  ],
  { kubernetes: '1.34' },
);
