import test from 'ava';
import { compare } from '#analysis/solve';
import { PODS, relationOf, rule, subject } from './support.js';

const UPDATES = { on: rule('example.com', 'widgets', ['UPDATE']) };
const POD_UPDATES = { on: rule('', 'pods', ['UPDATE']) };
const IGNORING = { failurePolicy: 'Ignore' };
const images = (test) => `object.spec.containers.all(c, ${test.replaceAll('$i', 'c.image')})`;
const distinct = 'object.l.all(a, object.l.exists_one(b, a == b))';

// Old, new, how the new one relates to the old, and what else the two policies have.
const CASES = {
  'absence, null and errors': [
    ['object.a == 1', 'has(object.a) && object.a == 1', 'equivalent'],
    ['object.a == 1', 'has(object.a) && object.a == 1', 'stricter', IGNORING],
    ['!has(object.a)', '!has(object.a) || object.a == null', 'looser'],
    ['object.?a.?b.orValue(1) == 1', '!has(object.a) || !has(object.a.b) || object.a.b == 1', 'equivalent'],
    ['object.a == 1 || object.b == 1', 'object.b == 1 || object.a == 1', 'equivalent'],
    ['object.a == 1 || object.b == 1', 'object.a == 1 ? true : object.b == 1', 'stricter'],
    ['object.l.exists(x, x > 0)', 'object.l.filter(x, x > 0).size() > 0', 'stricter'],
    ['object.l.all(x, x > 0)', '!object.l.exists(x, x <= 0)', 'equivalent'],
    ['object.a != true', 'object.a == false', 'stricter'],
  ],
  numbers: [
    ['object.n <= 5', 'object.n < 6', 'looser'],
    ['object.spec.replicas <= 5', 'object.spec.replicas < 6', 'equivalent', { on: rule('apps', 'deployments') }],
    ['type(object.n) == int', 'type(object.n) == int && object.n + 1 > object.n', 'stricter'],
    ['object.n % 2 == 0', 'object.n / 2 * 2 == object.n', 'equivalent'],
    ['object.n % 2 != 0', 'object.n % 2 == 1', 'stricter'],
    ['int(object.s) > 5', 'int(object.s) > 70', 'stricter'],
  ],
  strings: [
    [images("$i.startsWith('a.io/')"), images("$i.startsWith('a.io')"), 'looser', { on: PODS }],
    [images("$i.startsWith('a.io/')"), images("$i.matches('^a\\\\.io/')"), 'equivalent', { on: PODS }],
    [images("$i.startsWith('a.io/')"), images("$i.matches('^a.io/')"), 'looser', { on: PODS }],
    ["object.s.matches('^[a-z]+$')", "object.s.matches('(?i)^[a-z]+$')", 'looser'],
    ["object.s.matches('^(a|b)*$')", "object.s.matches('^(a*b*)*$')", 'equivalent'],
    ["object.s.matches('@sha256:[0-9a-f]{64}$')", "object.s.matches('@sha256:[0-9a-f]{63,64}$')", 'looser'],
    ['size(object.metadata.name) <= 253', 'size(object.metadata.name) <= 63', 'stricter'],
    ["object.s.lowerAscii() == 'on'", "object.s in ['on', 'On', 'oN', 'ON']", 'equivalent'],
    ["object.s.split('/')[0] == 'a'", "object.s == 'a' || object.s.startsWith('a/')", 'equivalent'],
    ["object.s.split(':').size() == 2", "object.s.contains(':')", 'looser'],
    ["object.metadata.name + '-x' == 'a-x'", "object.metadata.name == 'a'", 'equivalent'],
    ["object.s.startsWith(object.t + '/')", 'object.s.startsWith(object.t)', 'looser'],
    ["object.s.substring(0, 2) == 'ab'", "object.s.startsWith('ab')", 'equivalent'],
    ["object.metadata.name.indexOf('x') >= 0", "object.metadata.name.contains('x')", 'equivalent'],
    ["object.metadata.name.indexOf('-') <= 20", "object.metadata.name.indexOf('-') <= 21", 'looser'],
    ["object.s.indexOf('x') >= 0", "object.s.contains('x')", 'stricter'],
    [
      'size(object.metadata.name) + size(request.namespace) <= 63',
      'size(object.metadata.name) <= 63',
      'looser',
      { on: PODS },
    ],
    ["object.metadata.name < 'm'", "object.metadata.name <= 'm'", 'looser'],
  ],
  'functions with a constant operand': [
    ['double(size(object.l)) * 1.5 <= 6.0', 'size(object.l) <= 4', 'equivalent'],
    ['double(size(object.l)) / 10.0 + 0.2 <= 0.3', 'size(object.l) <= 1', 'looser'],
    ["object.s.charAt(0) == 'a'", "object.s.startsWith('a')", 'equivalent'],
    ["cidr('10.0.0.0/16').containsIP(object.s)", "cidr('10.0.0.0/8').containsIP(object.s)", 'looser'],
    ["cidr('10.0.0.0/8').containsIP(ip(object.s))", "cidr('fd00::/8').containsIP(ip(object.s))", 'both'],
    [
      "cidr('10.0.0.0/9').containsIP(object.s) || cidr('10.128.0.0/9').containsIP(object.s)",
      "cidr('10.1.2.3/8').containsIP(object.s)",
      'equivalent',
    ],
    [
      'object.spec.containers.map(c, size(c.name)).max() < 9',
      'object.spec.containers.map(c, size(c.name)).min() < 9',
      'looser',
      { on: PODS },
    ],
  ],
  'lists and maps': [
    ['size(object.l) <= 5', 'size(object.l) <= 6', 'looser'],
    ['size(object.spec.containers) <= 100', 'size(object.spec.containers) <= 200', 'looser', { on: PODS }],
    ['size(object.metadata.labels) <= 40', 'size(object.metadata.labels) < 40', 'stricter'],
    ['object.l.filter(x, x == 1).size() <= 7', 'object.l.filter(x, x == 1).size() <= 4', 'stricter'],
    ["!['a', 'b', 'c', 'd', 'e'].all(x, x in object.l)", 'has(object.l) && !("a" in object.l && false)', 'looser'],
    [
      'object.spec.containers.map(c, size(c.name)).sum() <= 5',
      'object.spec.containers.all(c, size(c.name) <= 5)',
      'looser',
      { on: PODS },
    ],
    ["object.l[3] == 'a'", "object.l[4] == 'a'", 'both'],
    [
      "object.metadata.labels.all(k, k != 'a')",
      "has(object.metadata.labels) && !('a' in object.metadata.labels)",
      'equivalent',
    ],
    ["object.m.all(k, object.m[k] != 'x')", "object.m.all(k, k == 'a' || object.m[k] != 'x')", 'looser'],
    [
      "sets.contains(['a', 'b'], object.metadata.finalizers)",
      "object.metadata.finalizers.all(f, f in ['a', 'b'])",
      'equivalent',
    ],
    [distinct, 'object.l.all(a, true)', 'looser'],
    [
      'object.m.all(k, v, v.key == k)',
      'object.m.all(k, v, v.key == k || type(v.key) == string && type(k) == string)',
      'looser',
    ],
  ],
  'deep equality': [
    ['object.spec == oldObject.spec', 'oldObject.spec == object.spec', 'equivalent', UPDATES],
    [
      'object.spec == oldObject.spec',
      'object.spec == oldObject.spec || object.spec.a == oldObject.spec.a',
      'looser',
      UPDATES,
    ],
    [
      'object.spec == oldObject.spec',
      'object.spec == oldObject.spec && object.spec.?os == oldObject.spec.?os',
      'equivalent',
      POD_UPDATES,
    ],
    ['object.spec == oldObject.spec', 'object.spec.containers == oldObject.spec.containers', 'looser', POD_UPDATES],
    ['object.m == {}', 'type(object.m) == map && size(object.m) == 0', 'equivalent'],
    ["object.m == {'a': [1]}", 'object.m.a[0] == 1', 'looser'],
  ],
  libraries: [
    ["quantity(object.s).isLessThan(quantity('1Gi'))", "quantity(object.s).isLessThan(quantity('2Gi'))", 'looser'],
    [
      "quantity(object.s).isLessThan(quantity('1Gi'))",
      "quantity(object.s).compareTo(quantity('1024Mi')) < 0",
      'equivalent',
    ],
    ["duration(object.s) > duration('1h')", "duration(object.s) >= duration('60m')", 'looser'],
    ["object.s.trim() == 'a' && object.n == 1", "object.n == 1 && object.s.trim() == 'a'", 'equivalent'],
    ['isIP(object.s)', "isIP(object.s) && cidr('10.0.0.0/8').containsIP(object.s)", 'stricter'],
  ],
};

for (const [topic, cases] of Object.entries(CASES)) {
  for (const [before, after, relation, more] of cases) {
    test(`${topic}: from ${before} to ${after} is ${relation}`, async (t) => {
      t.is(await relationOf(subject(before, more), subject(after, more)), relation);
    });
  }
}

test('what rests on a function that is not encoded is unknown, with the function', async (t) => {
  const relation = await relationOf(subject("object.s.trim() != 'a'"), subject("object.s.trim().trim() != 'a'"));
  t.regex(relation, /^unknown: the answer depends on `.*trim\(\)`.*, which the encoding does not cover exactly$/);
});

test('the size of a long list of different items does not leave a change beside it unknown', async (t) => {
  const limit = `size(object.metadata.finalizers) <= 11 && ${distinct.replaceAll('object.l', 'object.metadata.finalizers')}`;
  t.is(await relationOf(subject(`${limit} && object.metadata.name != 'a'`), subject(limit)), 'looser');
});

test('a difference that only a long list of different items shows is unknown, until the bound is raised', async (t) => {
  const [before, after] = [16, 17].map((most) =>
    subject(
      `size(object.metadata.finalizers) <= ${most} && ${distinct.replaceAll('object.l', 'object.metadata.finalizers')}`,
    ),
  );
  t.regex(await relationOf(before, after), /^unknown: no request was found with up to 8 different items.*`--bound`/);
  t.is(await relationOf(before, after, { bound: 17, timeout: 120 }), 'looser');
});

test("Z3's resource limit gives unknown", async (t) => {
  const relation = await relationOf(subject('object.n + object.m < 5'), subject('object.n + object.m < 6'), {
    resourceLimit: 1,
  });
  t.is(relation, 'unknown: Z3 reached its resource limit');
});

test('an expression that cannot be encoded does not keep the others from being compared', async (t) => {
  const opaque = 'url(object.u).getQuery().size() == 0';
  t.is(await relationOf(subject([opaque, 'object.a == 1']), subject(['1 == object.a', opaque])), 'equivalent');
});

test('equivalent says for which requests it holds', async (t) => {
  t.like(await compare(subject('object.a == 1'), subject('1 == object.a')), { bound: 'at any size, cost aside' });
});

test('the same question gets the same request, whatever was asked in between', async (t) => {
  const ask = () => compare(subject(images("$i.endsWith(':1')"), { on: PODS }), subject('true', { on: PODS }));
  const first = await ask();
  await compare(subject("object.s.endsWith(':1')"), subject('false'));
  t.deepEqual(await ask(), first);
});
