import test from 'ava';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { nativeEquivalent, Regex } from '#k8s/values';

const PIECES = String.raw`a b K k 😀 . * + ? *? | ( ) (a|ab) (?: ^ $ [ ] [^ - [a-k] [^a] [\w-] {2} {1,} {0,2} {2,1} \d \s \S \w \. \- \n \ `;
const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(''));

test('whatever is translated is valid RE2, and finds what RE2 finds', (t) => {
  const patterns = fc.tuple(fc.constantFrom('', '', '(?i)'), joined(PIECES.trim().split(' '), 6));
  const texts = fc.sample(joined([...'abkK\u212a\u017f😀1-. \n\r\v\u00a0'], 5), { seed: 2, numRuns: 20 });
  let translated = 0;
  for (const pattern of fc.sample(patterns, { seed: 1, numRuns: 3000 }).map((parts) => parts.join(''))) {
    const native = nativeEquivalent(pattern)?.regExp;
    if (native === undefined) continue;
    translated++;
    const linear = RE2JS.compile(pattern);
    const place = (match) => match && [match.index, match[0]];
    t.deepEqual(
      texts.map((text) => place(native.exec(text))),
      texts.map((text) => place(linear.exec(text))),
      pattern,
    );
  }
  t.true(translated > 500);
});

test('everyday patterns are matched natively', (t) => {
  for (const pattern of [
    '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$',
    '@sha256:[0-9a-f]{64}$',
    '^(dev|prod)-\\d+$',
    '(?i)secret',
  ]) {
    t.true(nativeEquivalent(pattern).longestText >= 256, pattern);
  }
});

test('a pattern that would backtrack without end is left to RE2', (t) => {
  for (const pattern of ['^(a+)+$', '^(a|a)*$', '(a*)*b', 'a*a*a*a*a*b']) {
    t.is(nativeEquivalent(pattern), undefined, pattern);
    t.false(Regex.compile(pattern).test(`${'a'.repeat(5000)}!`), pattern);
  }
});

test('a text too long for the native engine gets the same answer', (t) => {
  const regex = Regex.compile('[ab]+c');
  t.is(regex.find('xabc'), 'abc');
  t.is(regex.find(`${'x'.repeat(100_000)}abc`), 'abc');
});

test("nested counts beyond RE2's limit are refused", (t) => {
  t.throws(() => Regex.compile('(a{100}){11}'), { message: 'error parsing regexp: invalid repeat count: `{11}`' });
});
