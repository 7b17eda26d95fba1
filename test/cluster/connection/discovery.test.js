import test from 'ava';
import { discover, findLeftovers, resourcePath } from '#tools/cluster';
import { mockCluster } from './mock-server.js';

const preferredPaths = (resources) => resources.filter(({ preferred }) => preferred).map((each) => resourcePath(each));

test('without the aggregated form each group is asked, and one that fails or hangs is only named', async (t) => {
  const listed = (...names) => ({
    body: { resources: names.map((name) => ({ name, kind: 'K', namespaced: true, verbs: ['list'] })) },
  });
  const groups = [['g/v2', 'g/v1'], ['down/v1'], ['busy/v1'], ['locked/v1'], ['hangs/v1']];
  const answers = {
    '/apis': { body: { groups: groups.map((all) => ({ versions: all.map((groupVersion) => ({ groupVersion })) })) } },
    '/api/v1': listed('pods', 'pods/exec'),
    '/apis/g/v2': listed('things'),
    '/apis/g/v1': listed('things', 'relics'),
    '/apis/down/v1': { status: 503 },
    '/apis/busy/v1': { status: 503, headers: { 'Retry-After': '30' } },
    '/apis/locked/v1': { status: 401 },
  };
  const { connection } = await mockCluster(t, ({ path }) => answers[path], { timeoutMs: 3000 });
  const { resources, unavailable } = await discover(connection);
  t.deepEqual(unavailable, ['down/v1', 'busy/v1', 'locked/v1', 'hangs/v1']);
  t.deepEqual(resources[0].subresources, ['exec']);
  t.deepEqual(preferredPaths(resources), ['/api/v1/pods', '/apis/g/v2/things', '/apis/g/v1/relics']);
});

const resource = (name, more) => ({
  resource: name,
  responseKind: { kind: 'K' },
  scope: 'Namespaced',
  verbs: ['list', 'delete'],
  ...more,
});
const group = (name, resources, freshness = 'Current') => ({
  metadata: { name },
  versions: [{ version: 'v1', resources, freshness }],
});
const aggregated = (...items) => ({ body: { kind: 'APIGroupDiscoveryList', items } });
const AGGREGATED = {
  '/api': aggregated(group(undefined, [resource('pods', { subresources: [{ subresource: 'exec' }] })])),
  '/apis': aggregated(
    group('stale', [resource('olds')], 'Stale'),
    group('g', [resource('things'), resource('others'), resource('holders', { responseKind: undefined })]),
  ),
};

test('the aggregated form takes two requests, and a stale group gives no resources', async (t) => {
  const { connection, requests } = await mockCluster(t, ({ path }) => AGGREGATED[path]);
  const { resources, unavailable } = await discover(connection);
  t.deepEqual(unavailable, ['stale/v1']);
  t.deepEqual(preferredPaths(resources), ['/api/v1/pods', '/apis/g/v1/things', '/apis/g/v1/others']);
  t.like(resources[0], { kind: 'K', singular: 'k', namespaced: true, subresources: ['exec'] });
  t.is(requests.length, 2);
  t.regex(requests[0].headers.accept[0], /v=v2;as=APIGroupDiscoveryList,.*,application\/json$/);
});

test("the search for verify's leftovers waits once for a silent group, and goes on", async (t) => {
  const answers = { ...AGGREGATED, '/api/v1/pods': { body: { items: [] } } };
  const { connection } = await mockCluster(t, ({ path }) => answers[path], { timeoutMs: 3000 });
  const { failures, unavailable } = await findLeftovers(connection);
  t.is(failures.length, 1);
  t.regex(failures[0], /^g could not be searched: .*no answer for 3 s$/);
  t.deepEqual(unavailable, ['stale/v1']);
});
