// Changes that a server tells apart although every small or well-formed request is treated alike, and their opposites.
import test from 'ava';
import fc from 'fast-check';
import { compare } from '#analysis/solve';
import { holdsAtAnySize, SIZES_CRD } from './sizes.js';
import { PODS, relationOf, rule, subject, widgetCrd, WIDGETS } from './support.js';

const TYPED = { cluster: [SIZES_CRD] };
const SMALL = 'object.a.all(x, x > 0 && x <= 400)';
const may = (name) => `authorizer.group('').resource(${name}).check('get').allowed()`;
const CHECKS = ["'a'", "'b'", "'c'"].map(may);
const refusing = (more) => subject('false', more);

const OF_ANY_SIZE = [
  [[SMALL, 'object.a.sum() <= 1000'], SMALL, 'looser'],
  [[SMALL, 'object.a.sum() <= 100000'], SMALL, 'looser'],
  ['object.a.sum() <= 5', 'object.a.sum() < 6', 'equivalent'],
  [[SMALL, 'object.a.sum() >= 0'], SMALL, 'equivalent'],
  ['size(object.a.filter(x, x > 1)) + size(object.b) <= 40', 'size(object.b) <= 40', 'looser'],
  ['size(object.a.filter(x, x > 1)) > 0', 'object.a.exists(x, x > 1)', 'equivalent'],
  ['![1, 2, 3, 4, 5, 6].all(n, object.a.exists(x, x == n))', 'true', 'looser'],
  ['!object.a.exists(x, object.a.exists(y, object.a.exists(z, x < y && y < z)))', 'true', 'looser'],
  ['object.a.all(i, x, i < 3 || x > 0)', 'true', 'looser'],
  [
    'object.a.all(x, x > 0)',
    'object.a.all(x, x > 0) && (size(object.a) == 0 || object.a[size(object.a) - 1] > 0)',
    'equivalent',
  ],
  ['(object.a + object.b).all(x, x > 0)', 'object.b.all(x, x > 0) && object.a.all(x, x >= 1)', 'equivalent'],
  ['object.m.all(k, k in object.n)', '!object.m.exists(k, !(k in object.n))', 'equivalent'],
  [
    "object.s.split(',').all(p, p in ['a', 'b'])",
    "object.s.split(',').all(p, p == 'b' || p.matches('^a$'))",
    'equivalent',
  ],
];

for (const [before, after, relation] of OF_ANY_SIZE) {
  test.serial(`from ${before} to ${after} is ${relation}`, async (t) => {
    t.is(await relationOf(subject(before), subject(after), TYPED), relation);
  });
}

test.serial('a difference that no search reaches is unknown', async (t) => {
  t.regex(await relationOf(subject("size(object.s.split(',')) <= 40"), subject('true'), TYPED), /^unknown: no request/);
});

test.serial('what holds of a large object is never proved impossible', async (t) => {
  let answers = 0;
  await fc.assert(
    holdsAtAnySize(() => answers++),
    { seed: 1, numRuns: 40 },
  );
  t.is(answers, 40);
});

const JOBS = { on: rule('batch', 'jobs') };
const POD_STATUS = { on: rule('', 'pods/status', ['UPDATE']) };
const DEADLINE = 'object.spec.?activeDeadlineSeconds.orValue(0)';
const exactly = (on) => [refusing({ on }), refusing({ on, match: { matchPolicy: 'Exact' } })];
const onPods = (...expressions) => expressions.map((expression) => subject(expression, { on: PODS }));

const ASSUMPTIONS = {
  'a third authorizer check exceeds the cost limit': [subject(CHECKS), subject(CHECKS.join(' && ')), 'stricter'],
  'two checks do not': [subject(CHECKS.slice(1)), subject(CHECKS.slice(1).join(' && ')), 'equivalent'],
  'checks in a loop count': [subject(CHECKS), subject(`['a', 'b', 'c'].all(r, ${may('r')})`), 'stricter'],
  'a check that is not reached does not count': [
    subject(CHECKS.join(' || ')),
    subject(CHECKS.slice(0, 2).join(' || ')),
    'equivalent',
  ],
  'the checks of all match conditions share a budget': [
    subject('true'),
    subject('true', { matchConditions: [...'abcdefgh'].map((name) => ({ name, expression: may(`'${name}'`) })) }),
    'stricter',
  ],
  'a large integer is rounded': [
    subject(`double(${DEADLINE}) <= 9007199254740992.0`, JOBS),
    subject(`${DEADLINE} <= 9007199254740992`, JOBS),
    'stricter',
  ],
  'a small one is not': [subject(`double(${DEADLINE}) <= 9.5`, JOBS), subject(`${DEADLINE} < 10`, JOBS), 'equivalent'],
  'a double can be NaN': [
    ...onPods(
      'double(object.spec.hostname) == double(object.spec.hostname)',
      'double(object.spec.hostname) != 0.0 || double(object.spec.hostname) == 0.0',
    ),
    'looser',
  ],
  'a status can have any phase': [
    subject(
      "object.status.?phase.orValue('Failed') in ['Pending', 'Running', 'Succeeded', 'Failed', 'Unknown']",
      POD_STATUS,
    ),
    subject('true', POD_STATUS),
    'looser',
  ],
  'a validated enum holds': [
    ...onPods("object.spec.restartPolicy != 'Always'", "object.spec.restartPolicy in ['Never', 'OnFailure']"),
    'equivalent',
  ],
  'an empty list is left out': [
    ...onPods('!has(object.spec.volumes)', 'size(object.spec.?volumes.orValue([])) == 0'),
    'equivalent',
  ],
  'so is false': [...onPods('!has(object.spec.hostPID)', '!object.spec.?hostPID.orValue(false)'), 'equivalent'],
  'but not where Go holds a pointer': [
    ...onPods('!has(object.spec.hostUsers)', '!object.spec.?hostUsers.orValue(false)'),
    'looser',
  ],
  'a quantity has been decoded': [
    ...onPods('true', 'object.spec.?overhead.orValue({}).all(k, isQuantity(object.spec.overhead[k]))'),
    'equivalent',
  ],
  'a wildcard matches equivalent versions': [...exactly(rule('*', '*')), 'looser'],
  'a kind with no CRD may have other versions': [...exactly(WIDGETS), 'looser'],
  'a kind with a CRD has only its own': [...exactly(WIDGETS), 'equivalent', TYPED],
  'a kind of params may not be served': [
    subject('true', {
      paramKind: { apiVersion: 'example.com/v1', kind: 'Limit' },
      binding: { paramRef: { name: 'a', parameterNotFoundAction: 'Allow' } },
    }),
    subject('true'),
    'looser',
  ],
  "a CRD's int32 is not checked": [
    subject('object.?n.orValue(0) <= 2147483647'),
    subject('true'),
    'looser',
    { cluster: [widgetCrd({ type: 'object', properties: { n: { type: 'integer', format: 'int32' } } })] },
  ],
};

for (const [fact, [before, after, relation, options]] of Object.entries(ASSUMPTIONS)) {
  test.serial(`${fact}: ${relation}`, async (t) => t.is(await relationOf(before, after, options), relation));
}

test.serial('a conversion webhook may change any field', async (t) => {
  const schema = { type: 'object', required: ['n'], properties: { n: { type: 'integer' } } };
  const [before, after] = [['v1'], ['v1', 'v2']].map((apiVersions) =>
    subject('object.n < 5', { on: { ...WIDGETS, apiVersions } }),
  );
  const under = (strategy) =>
    relationOf(before, after, { cluster: [widgetCrd(schema, ['v1', 'v2'], { conversion: { strategy } })] });
  t.is(await under('None'), 'equivalent');
  t.regex(await under('Webhook'), /^unknown/);
});

test.serial('an answer that rests on RBAC says so', async (t) => {
  const { bound } = await compare(subject(may("'a'")), subject(may("'*'")));
  t.is(bound, 'at any size, cost aside, where a right by wildcard covers what it does in RBAC');
});

test.serial('the time limit ends a question, and the next one is answered', async (t) => {
  const tail = (text, operator) => `${text}.substring(size(${text}) ${operator} 0 ? 1 : size(${text})) in object.words`;
  const [before, after] = ['>', '>='].map((operator) =>
    subject(`${tail('object.s', '>')} && ${tail('object.words[0]', operator)}`),
  );
  t.is(
    await relationOf(before, after, { ...TYPED, timeout: 0.05 }),
    'unknown: the solver reached its time limit of 0.05 s',
  );
  t.is(await relationOf(subject('object.a[0] < 5'), subject('object.a[0] < 6'), TYPED), 'looser');
});
