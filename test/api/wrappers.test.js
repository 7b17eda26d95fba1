import test from 'ava';
import { nativeAuthorizer, wrappers, wrapperSource } from '#authoring';

const { cidr, duration, equal, format, ip, isCanonicalIP, quantity, semver, timestamp, url } = wrappers;

test('a quantity is a value, whatever the server does to its own', (t) => {
  const limit = quantity('1.5Gi');
  t.true(limit.add(1).isGreaterThan(limit));
  t.is(quantity(2).sub(quantity('500m')).asApproximateFloat(), 1.5);
  t.is(quantity('2Ki').asInteger(), 2048);
  t.throws(() => limit.add(0.5), { message: 'no such overload' });
});

test('each test says whether its parser would succeed', (t) => {
  const texts = { Quantity: '1Gi', URL: 'https://a.example/', IP: '::1', CIDR: '10.0.0.0/8', Semver: '1.0.0' };
  for (const [kind, text] of Object.entries(texts)) {
    t.true(wrappers[`is${kind}`](text));
    t.false(wrappers[`is${kind}`]('nonsense'));
    t.throws(() => wrappers[kind.toLowerCase()]('nonsense'), { name: 'ValueError' });
    t.throws(() => wrappers[`is${kind}`](undefined), { message: 'no such overload' });
  }
});

test('methods give plain JavaScript values', (t) => {
  t.deepEqual(url('https://a.example:8443/?x=1').getQuery(), { x: ['1'] });
  t.true(cidr('10.0.0.0/8').containsIP('10.1.1.1') && cidr('10.0.0.0/8').containsIP(ip('10.1.1.1')));
  t.is(`${cidr('10.1.1.1/8').masked()}`, '10.0.0.0/8');
  t.false(isCanonicalIP('0::1'));
  t.is(semver('v1.30', true).minor(), 30);
  t.is(duration('-1s').getHours(), 0);
  t.is(timestamp(0).add(duration('25h')).getDate(), 2);
  t.true(timestamp('2024-01-02T00:00:00Z').sub(timestamp('2024-01-01T00:00:00Z')).isLessThan(duration('25h')));
  t.deepEqual(['web', 'Web'].map(format.dns1123Label), [true, false]);
});

test('equal compares content', (t) => {
  t.true(equal({ a: [1, { b: null }], c: undefined }, { a: [1, { b: null }] }));
  t.true(equal(undefined, undefined));
  t.true(equal(quantity('1Gi'), quantity('1024Mi')));
  const different = [
    [undefined, null],
    [{ a: null }, {}],
    [[], {}],
    [
      [1, 2],
      [2, 1],
    ],
    [{ a: 1 }, { b: 1 }],
    [1, '1'],
    [JSON.parse('{"__proto__": {}}'), { a: {} }],
    [ip('::1'), ip('::2')],
    [duration('0'), timestamp(0)],
  ];
  for (const [left, right] of different) t.false(equal(left, right) || equal(right, left));
});

test('a captured value can be written as the call that gives it', (t) => {
  const captured = [
    [quantity('1.5Gi'), 'quantity', '1.5Gi'],
    [quantity('1').add(quantity('500m')), 'quantity', '1500m'],
    [duration('90m').add(duration('1ns')), 'duration', '1h30m1ns'],
    [timestamp(0), 'timestamp', '1970-01-01T00:00:00Z'],
    [semver('v1', true), 'semver', '1.0.0'],
    [cidr('10.1.1.1/8').ip(), 'ip', '10.1.1.1'],
    [cidr('::/0'), 'cidr', '::/0'],
    [url('/p'), 'url', '/p'],
  ];
  for (const [value, name, text] of captured) t.deepEqual(wrapperSource(value), { name, text });
  t.is(wrapperSource({ text: '1Gi' }), undefined);
});

test('the native authorizer asks what the CEL one would', (t) => {
  const user = { username: 'alice', groups: [] };
  const request = { group: '', resource: 'pods', subresource: '', namespace: 'shop', name: 'web' };
  const asked = [];
  const authorizer = nativeAuthorizer(user, (query) => ({ allowed: asked.push(query) === 1, reason: '' }), request);
  t.true(authorizer.requestResource.subresource('log').check('get').allowed());
  t.false(authorizer.serviceAccount('shop', 'ci').path('/healthz').check('get').allowed());
  t.deepEqual(asked[0], { ...request, subresource: 'log', user, verb: 'get' });
  t.like(asked[1], { path: '/healthz', user: { username: 'system:serviceaccount:shop:ci' } });
  t.throws(() => authorizer.group('').resource(''), { message: 'resource must not be empty' });
});
