import test from 'ava';
import fc from 'fast-check';
import { Regex } from '#k8s/values';
import { constant, has, is, lowerAscii, matching, pieceOf, substitution, variable } from '#analysis/solve';
import { agreement } from './agreement.js';

const textOf = (characters, maxLength) => fc.string({ unit: fc.constantFrom(...characters), maxLength });

test.serial('the encoding and the evaluator agree on random expressions', async (t) => {
  const counts = { found: 0, never: 0, unknown: 0 };
  await fc.assert(
    agreement(({ status }) => counts[status]++),
    { seed: 1, numRuns: 40 },
  );
  t.true(counts.found > 100 && counts.never > 0 && counts.unknown < 16, JSON.stringify(counts));
});

test("a pattern's automaton accepts what the evaluator matches", (t) => {
  const atom = fc.constantFrom('a', 'K', '.', '[^a]', '\\w', '\\s', '(a|b+)', '(?i:k)', '(?s:.)', '\\pL', '😀');
  const repeated = fc.tuple(atom, fc.constantFrom('', '', '*', '+', '?', '{2}')).map((parts) => parts.join(''));
  const piece = fc.oneof(repeated, repeated, fc.constantFrom('^', '$', '\\b', '\\B', '(?m:^)', '(?m:$)', '|'));
  const property = fc.property(fc.array(piece, { maxLength: 4 }), textOf('abkK\u212a \né😀', 5), (pieces, text) => {
    const pattern = pieces.join('');
    return has(matching(pattern), text) === Regex.compile(pattern).test(text);
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }));
});

test('a test on a piece of a text is the same test on the whole', (t) => {
  const whole = variable('whole', { example: '' });
  const separator = fc.constantFrom('/', 'ab', 'aa', 'aab');
  const property = fc.property(textOf('aAb/', 8), separator, fc.nat(2), textOf('ab', 2), (text, by, index, word) => {
    const encoded = substitution(() => text)(is(lowerAscii(pieceOf(whole, by, index)), word));
    return encoded === constant((text.split(by)[index] ?? '').toLowerCase() === word);
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }));
});
