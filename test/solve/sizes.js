// The property behind "at any size": what holds of a large object is never proved impossible.
// Each run draws an object and a few statements, words each so that it is true of the object, and asks for all at once.
import fc from 'fast-check';
import { Admission } from '#targets';
import { canRule } from '#analysis/solve';
import { subject, widgetCrd } from './support.js';

const [INTEGER, TEXT] = [{ type: 'integer' }, { type: 'string' }];
const listOf = (items) => ({ type: 'array', items });
const objectOf = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const MAP = { type: 'object', additionalProperties: INTEGER };

export const SIZES_CRD = widgetCrd(
  objectOf({
    a: listOf(INTEGER),
    b: listOf(INTEGER),
    m: MAP,
    n: MAP,
    rows: listOf(listOf(INTEGER)),
    words: listOf(TEXT),
    s: TEXT,
  }),
);

const number = fc.integer({ min: 0, max: 7 });
const word = fc.constantFrom(...'pqrstuv');
const numbers = fc.array(number, { maxLength: 14, size: 'max' });
const map = fc.dictionary(word, number, { maxKeys: 7, size: 'max', noNullPrototype: true });
const objects = fc
  .record({
    ...{ a: numbers, b: numbers, m: map, n: map, isTwin: fc.boolean() },
    rows: fc.array(fc.array(number, { maxLength: 5 }), { maxLength: 5 }),
    words: fc.array(word, { maxLength: 6 }),
    s: fc.array(word, { maxLength: 15, size: 'max' }).map((pieces) => pieces.join(',')),
  })
  .map(({ isTwin, ...object }) => (isTwin ? { ...object, b: object.a, n: object.m } : object));

/** `L` is a list of numbers, `M` a map, `N` a number, `I` an index and `W` a word. A test is true or false. */
const LISTS = [
  '$a',
  '$a',
  '$a',
  '$b',
  '($a + $b)',
  '([N] + $a)',
  '$a.filter(f, f > N)',
  '$a.map(f, f + 1)',
  '$rows[0]',
];
const TESTS = [
  ...['L.all(x, x < N)', 'L.exists(x, x == N)', 'N in L', 'L.exists_one(x, x == N)', 'L == L', 'L == [N, N]'],
  ...['L.all(x, x in L)', 'L.all(x, L.exists(y, y > x))', 'L.all(x, L.exists_one(y, y == x))', 'L.all(i, x, x >= i)'],
  ...['L.exists(x, L.exists(y, L.exists(z, x < y && y < z)))', '[N, N, N, N].all(x, x in L)', 'L.isSorted()'],
  ...[
    'sets.contains(L, L)',
    'sets.intersects(L, L)',
    '$a.all(i, x, i == 0 || $a[i - 1] <= x + N)',
    'L.exists(x, x > L[0])',
  ],
  ...['$rows.all(r, r.exists(x, x > N))', '$rows.exists(r, size(r) > N)', 'L.all(x, $rows.exists(r, x in r))'],
  ...['M == M', 'M.all(k, M[k] < N)', 'M.all(k, k in M)', 'M.exists(k, v, v == N)', 'W in M', 'M == {W: N}'],
  ...['$words.all(w, w in M)', 'M.all(k, k in $words)', "W in $s.split(',')", "$s.split(',').all(p, p in $words)"],
  ...['size(L) == size(L)', 'size(M) < size(M)', 'L.sum() < L.sum()', 'M.transformMap(k, v, v > N, v) == M'],
];
/** A measure is compared with the value that it has. */
const MEASURES = [
  ...['size(L)', 'L.sum()', 'L.max()', 'L.min()', 'L[I]', 'L.indexOf(N)', 'L.last().orValue(9)', '$a[size($a) - 1]'],
  ...['size(M)', 'M[W]', 'M.map(k, M[k]).sum()', 'size(M.filter(k, M[k] > N))', '$rows.map(r, size(r)).sum()'],
  ...['$rows.map(r, r.sum()).max()', "size($s.split(','))", "size($s.split(',').filter(p, p == W))", '$a[$b[0]]'],
];

const PARTS = {
  L: () => filled(LISTS),
  M: () => fc.constantFrom('$m', '$m', '$n'),
  N: () => number,
  I: () => fc.nat(10),
  W: () => word.map((text) => `'${text}'`),
};

function filled(forms) {
  return fc.constantFrom(...forms).chain((form) => {
    const parts = form.split(/\b([LMNIW])\b/).map((piece, i) => (i % 2 ? PARTS[piece]() : fc.constant(piece)));
    return fc.tuple(...parts).map((texts) => texts.join(''));
  });
}

function evaluate(expression, object) {
  const { manifest, bindings } = subject(expression);
  const place = { group: 'example.com', version: 'v1' };
  const request = {
    kind: { ...place, kind: 'Widget' },
    resource: { ...place, resource: 'widgets' },
    operation: 'CREATE',
    object,
  };
  const [policy] = new Admission({ policies: [manifest], bindings }).trace(request).policies;
  return policy.bindings[0].evaluations[0].validations[0].value;
}

/** The statement as it is true of the object. None, if it is an error there. */
function asTrueOf(object, { form, isMeasure }) {
  const expression = form.replaceAll('$', 'object.');
  const value = evaluate(expression, object);
  if (isMeasure) return typeof value === 'number' ? `${expression} == ${value}` : [];
  return typeof value === 'boolean' ? `${value ? '' : '!'}(${expression})` : [];
}

/** `onAnswer` hears of each answer. */
export function holdsAtAnySize(onAnswer) {
  const statement = fc.oneof(
    { weight: 2, arbitrary: filled(TESTS).map((form) => ({ form })) },
    filled(MEASURES).map((form) => ({ form, isMeasure: true })),
  );
  return fc.asyncProperty(objects, fc.array(statement, { minLength: 2, maxLength: 6 }), async (object, statements) => {
    const expression = ['true', ...statements.flatMap((each) => asTrueOf(object, each))].join(' && ');
    const answer = await canRule(subject(expression), 0, 'pass', {
      cluster: [SIZES_CRD],
      timeout: 5,
      isProofOnly: true,
    });
    onAnswer(answer);
    if (answer.status === 'never') throw new Error(`${expression} is called impossible`);
  });
}
