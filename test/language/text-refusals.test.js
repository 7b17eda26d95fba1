import test from 'ava';
import { cel, cidr, duration, equal, isIP, isSemver, isURL, matchesRe2, quantity, semver, timestamp, url } from 'vapc';
import { bothWays, SPEC } from './support.js';

const VAPC = { cel, cidr, duration, equal, isIP, isSemver, isURL, matchesRe2, quantity, semver, timestamp, url };
const NAMES = 'const { name: text, alias: other = "", alias: pattern = "", count: mode } = spec;';

const sidesOf = (source) =>
  bothWays(
    new Function(...Object.keys(VAPC), `return (spec) => { ${NAMES} return ${source}; };`)(...Object.values(VAPC)),
    '1.34',
  );

for (const source of [
  'text.match(/(?:(a)b)+/)?.[1]',
  'text.match(/^a/m)?.index',
  'text.match(/a*/g)?.length',
  "text.replace(/(?:|a)*/, '')",
  'text.split(/\\b/)',
  'text.split(/(,)/)',
  'text.replace(/a/, other)',
  "text.replace('a', '$&$&')",
  '/a(?!b)c/.test(text)',
  '/(a)\\1/.test(text)',
  '/a{1001}/.test(text)',
  '/a/y.test(text)',
  '/(^a|b)c/m.test(text)',
  'new RegExp(pattern).test(text)',
  'text.match(pattern)',
  'text.charCodeAt(0)',
  'text.repeat(2)',
  'text.normalize()',
  "text.localeCompare('m')",
  "text.lastIndexOf('/', 10)",
  "text.split('/', mode)",
  'text.padStart(mode)',
  'new URL(text).hostname',
  'URL.canParse(text)',
  '/^https:/.test(text) && new URL(text).protocol',
  '/^https:\\/\\/[a-z0-9.]+$/.test(text) && new URL(text).hostname',
  '/^https:\\/\\/[a-z]+\\//.test(text) && new URL(text).pathname',
  'mode & text.length',
]) {
  test(`the help for ${source} ends in code that compiles`, (t) => {
    const [{ help }] = t.throws(() => sidesOf(source)).diagnostics;
    t.notThrows(() => sidesOf(/: `([^`]+)`$/.exec(help)[1]), help);
  });
}

test('`new URL` gives the same parts after a test that leaves only plain URLs', (t) => {
  const guard = String.raw`/^https?:\/\/[a-z]+\.example\.com(\/[a-z]*)*(\?.*)?$/.test(text)`;
  for (const part of ['protocol', 'host', 'hostname', 'origin', 'pathname']) {
    const { inCel } = sidesOf(`${guard} && new URL(text).${part} === other`);
    for (const name of ['', '/', '/a//b/', '?a/b', '/a?b#c'].map((rest) => `https://a.example.com${rest}`))
      t.true(inCel({ ...SPEC, name, alias: new URL(name)[part] }), `${part} of ${name}`);
  }
});

test('`matchesRe2` reads RE2, and fails for what is not', (t) => {
  const { inCel, inJavaScript } = sidesOf('matchesRe2(text, pattern)');
  for (const [alias, expected] of [
    ['(?i)^A\\z', true],
    ['^[[:digit:]]', false],
    ['(?=a)', 'throws'],
  ])
    t.deepEqual(
      [inCel, inJavaScript].map((side) => side({ ...SPEC, alias })),
      [expected, expected],
    );
  t.like(t.throws(() => sidesOf("matchesRe2(text, '(')")).diagnostics, [{ id: 'always-throws' }]);
});

test('bit operators agree on negative, large and fractional numbers', (t) => {
  for (const source of ['& 0o077', '& ~0o644', '| 5', '| -6', '^ 0o70', '^ -3', '<< 29', '>> 3', '>>> 0', '>>> 35']) {
    const { inCel } = sidesOf(`(spec.ratio ${source}) === mode`);
    const native = new Function('n', `return n ${source};`);
    for (const ratio of [0, 0o755, -1, -77.5, 2.9, 2 ** 31, 2 ** 32 + 5, -(2 ** 40) - 3])
      t.true(inCel({ ...SPEC, ratio, count: native(ratio) }), `${ratio} ${source}`);
  }
});
