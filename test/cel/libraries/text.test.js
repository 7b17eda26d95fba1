import { table } from './table.js';

const long = `'${'x'.repeat(25)}'`;

table([
  ["'a😀b'.charAt(1)", "'😀'", 1],
  ["'ab'.charAt(2)", "''"],
  ["'ab'.charAt(3)", 'error: index out of range: 3'],
  [
    "['😀ab😀ab'.indexOf('b'), '😀ab😀ab'.indexOf('b', 3), '😀ab😀ab'.lastIndexOf('😀'), 'aba'.lastIndexOf('a', 1)]",
    '[2, 5, 3, 0]',
  ],
  [
    "['ab'.indexOf('', 9), 'ab'.indexOf('a', 9), ''.indexOf('a'), ''.lastIndexOf('a'), 'ab'.lastIndexOf('')]",
    '[9, -1, -1, -1, 2]',
  ],
  ["'ab'.indexOf('a', -1)", 'error: index out of range: -1'],
  [`${long}.indexOf('y')`, '-1', 2],
  ["'ÀbC'.lowerAscii() + 'àbC'.upperAscii()", "'ÀbcàBC'"],
  [`${long}.upperAscii().size()`, '25', 4],
  ["'\\u0085 a \\ufeff'.trim().size()", '3'],
  ["['a😀bc'.substring(2), 'a😀bc'.substring(1, 2), 'ab'.substring(2)]", "['bc', '😀', '']"],
  ["'abc'.substring(2, 1)", 'error: invalid substring range. start: 2, end: 1'],
  ["'abc'.substring(1, 4)", 'error: index out of range: 4'],
  [
    "['a.a.a'.replace('a', '$&'), 'a.a.a'.replace('a', 'b', 2), 'aa'.replace('a', 'b', 0)]",
    "['$&.$&.$&', 'b.b.a', 'aa']",
  ],
  ["['a😀'.replace('', '-'), 'abc'.replace('', '-', 2), ''.replace('', '-')]", "['-a-😀-', '-a-bc', '-']"],
  [
    "['a,b,c'.split(',', 2), 'a,b'.split(',', 0), ''.split(','), 'a😀'.split(''), ''.split('')]",
    "[['a', 'b,c'], [], [''], ['a', '😀'], []]",
  ],
  [`${long}.split('y').size()`, '1', 6],
  [`[${long}, 'y'].join('--').size()`, '28', 7],
  ["[dyn('a'), dyn(1)].join()", 'error: join: invalid input: 1'],
  [`strings.quote('a"\\n\\u0001') == '"a\\\\"\\\\n\\u0001"'`, 'true'],
  ['dyn(1).trim()', 'error: no such overload: trim(int)'],
]);

table([
  ["'%s|%d|%x|%X|%o|%b|%%'.format(['é', 7u, 'é', 255, -8, true])", "'é|7|c3a9|FF|-10|1|%'"],
  ["'%f|%.0f|%.0f|%.2f|%.1f'.format([1234.5, 0.5, 1.5, 0.125, -0.01])", "'1,234.500000|0|2|0.12|-0.0'"],
  ["'%e|%.16e|%f'.format([-0.00015, 9.9999999, '-Infinity'])", "'-1.500000×10⁻⁰⁴|   1.000000×10⁰¹|-∞'"],
  ["'%s %s %s %s'.format([1e6, null, duration('1m'), type('')])", "'1e+06 null 60s string'"],
  [
    "'%s'.format([[1.5, 'a', b'b', timestamp(0), {2: [], 10: null}]])",
    `'[1.500000, "a", b"b", timestamp("1970-01-01T00:00:00Z"), {10:null, 2:[]}]'`,
  ],
  [
    "'%d'.format(['1'])",
    'refused: error during formatting: decimal clause can only be used on integers, was given string',
  ],
  [
    "'%f'.format(['1'])",
    'error: error during formatting: fixed-point clause can only be used on doubles, was given string',
  ],
  ["'%s'.format([[dyn(url('/'))]])", 'error: error during formatting: no formatting function for kubernetes.URL'],
  ["'%d %d'.format([1])", 'refused: index 1 out of range'],
  ["'%d'.format([1, 2])", 'refused: too many arguments supplied to string.format (expected 1, got 2)'],
  ["('%d' + '').format([1, 2])", "'1'"],
  ["'%q'.format([1])", 'refused: could not parse formatting clause: unrecognized formatting clause "q"'],
  ["'50%'.format([1])", 'refused: unexpected end of string'],
  [`${long}.format([]).size()`, '25', 4],
]);

table([
  [
    "['abc'.matches('b'), 'abc'.matches('^b'), 'a\\n'.matches('a$'), '😀'.matches('^.$'), matches('É', '(?i)é')]",
    '[true, false, false, true, true]',
  ],
  [`${long}.matches('^[a-z]+$')`, 'true', 6],
  [`matches(${long}, '^[a-z]+$')`, 'true', 1],
  ["'a'.matches('(?=a)')", 'refused: invalid matches argument'],
  ["'a'.matches('(' + 'a')", 'error: error parsing regexp: missing closing ): `(a`'],
  ["'a'.find('\\\\' + '')", 'error: Illegal regex: error parsing regexp: trailing backslash at end of expression: ``'],
  ["['a12b345'.find('[0-9]+'), 'a'.find('b')]", "['12', '']"],
  [
    "['a1b2c3'.findAll('\\\\d', 2), 'a1'.findAll('\\\\d', 0), 'baa😀'.findAll('a*')]",
    "[['1', '2'], [], ['', 'aa', '']]",
  ],
  [`${long}.findAll('yyyyy')`, '[]', 6],
  ["dyn(1).matches('a')", 'error: no such overload'],
  ["dyn(1).matches('a' + '')", 'error: no such overload: matches'],
  ["'a'.matches(dyn(1))", 'error: no such overload'],
]);

table(
  [
    ["''.indexOf('a')", 'error: index out of range: 0'],
    ["'ab'.lastIndexOf('a', 2)", 'error: index out of range: 2'],
  ],
  { kubernetes: '1.31' },
);
table(
  [
    ["'%e'.format([1.0]).size()", '15'],
    ["''.indexOf('a')", '-1'],
  ],
  { kubernetes: '1.32' },
);
table([["''.lastIndexOf('a')", 'error: index out of range: -1']], { kubernetes: '1.33' });
table(
  [
    [
      "('%' + 's').format([1])",
      'refused: Kubernetes 1.31 crashes on creating a policy that calls format on anything but a literal',
    ],
  ],
  { kubernetes: '1.31' },
);
