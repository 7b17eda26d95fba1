import { table } from './table.js';

table([
  [
    "['1Gi', '.5', '1e3', '+5.k', 'Ki', '', '1 Gi', '1gb', '1e', '1.5.0'].map(s, isQuantity(s))",
    '[true, true, true, true, true, false, false, false, false, false]',
  ],
  [
    "quantity('1KiB')",
    "error: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
  ],
  ["quantity('1K')", "error: unable to parse quantity's suffix"],
  ["quantity('1024Mi') == quantity('1Gi')", 'true', 3],
  ["[quantity('1G').compareTo(quantity('1Gi')), sign(quantity('-1n')), sign(quantity('0'))]", '[-1, -1, 0]'],
  ["quantity('0.0000000001') == quantity('1n') && quantity('16Ei') == quantity('9223372036854775807')", 'true'],
  [
    "['1536Mi', '1.5Gi', '1000m', '1.5k', '9E', '10E'].map(s, quantity(s).isInteger())",
    '[true, false, false, true, true, false]',
  ],
  ["quantity('9E').asInteger()", '9000000000000000000'],
  ["quantity('1.0').asInteger()", 'error: cannot convert value to integer'],
  ["[quantity('250m').asApproximateFloat(), quantity('2Ki').asApproximateFloat()]", '[0.25, 2048.0]'],
  ["quantity('1k').add(24).sub(quantity('1Ki')).asInteger()", '0'],
  ["quantity('9E').add(quantity('9E')).isGreaterThan(quantity('17E'))", 'true'],
  ["quantity('1').add(1) == quantity('2')", 'true'],
  ["quantity('2') == quantity('1').add(1)", 'error: no such overload'],
  ["[quantity('1.5Gi')].map(q, q.add(1).isGreaterThan(q))", '[false]'],
  [
    "[quantity('1Gi')].map(q, [q.isInteger(), q.isLessThan(quantity('1.5Gi')), q.isInteger()])",
    '[[true, true, false]]',
  ],
  ["dyn(quantity('1')) != 1", 'true'],
]);

table([
  [
    "['1.2.3-rc.1+b', 'v1.2.3', '1.2', '01.2.3', '1.2.3-01', '1.2.3+'].map(s, isSemver(s))",
    '[true, false, false, false, false, false]',
  ],
  ["['v1', '01.002', 'v1.2.3-rc', '1.2-rc', ''].map(s, isSemver(s, true))", '[true, true, true, false, false]'],
  ["[semver('v1.20', true)].map(v, [v.major(), v.minor(), v.patch()])", '[[1, 20, 0]]'],
  [
    "['1.0.0-2', '1.0.0-10', '1.0.0-10.1', '1.0.0-a', '1.0.0'].map(s, semver(s).compareTo(semver('1.0.0-10')))",
    '[-1, 0, 1, 1, 1]',
  ],
  ["semver('1.10.0').isGreaterThan(semver('1.9.0'))", 'true', 3],
  ["semver('1.0.0+a') == semver('1.0.0+b')", 'true'],
  ["semver('1.x.0')", 'error: Invalid character(s) found in minor number "x"'],
  ["semver('1.0')", 'error: No Major.Minor.Patch elements found'],
]);

table([["isSemver('1.0.0')", "refused: undeclared reference to 'isSemver' (in container '')"]], { kubernetes: '1.33' });
