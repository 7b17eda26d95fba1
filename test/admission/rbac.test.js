import test from 'ava';
import { admissionWith, binding, cart, clusterOf, GROUP, policy, rbac, requestFor } from './support.js';

const ANN = { username: 'ann', groups: ['dev'] };
const GET_PODS = { apiGroups: [''], resources: ['pods'], verbs: ['get'] };

const bind = (role, { kind = 'ClusterRole', namespace, subject = { kind: 'User', name: 'ann' } } = {}) =>
  rbac(
    namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    { name: 'grant', namespace },
    { roleRef: { kind, name: role }, subjects: [subject] },
  );

function ask(objects, query, kubernetes) {
  const resource = { group: '', resource: 'pods', subresource: '', namespace: '', name: '' };
  return clusterOf(objects, kubernetes).authorize({
    user: ANN,
    verb: 'get',
    ...(query?.path ? {} : resource),
    ...query,
  });
}

const RULES = [
  [{}, {}, true],
  [{}, { verb: 'list' }, false],
  [{}, { verb: '*' }, false],
  [{}, { group: 'apps' }, false],
  [{}, { subresource: 'log' }, false],
  [{ resources: ['*'] }, { subresource: 'log' }, true],
  [{ resources: ['*/log'] }, { subresource: 'log' }, true],
  [{ resources: ['pods/*'] }, { subresource: 'log' }, false],
  [{ resourceNames: ['a'] }, { name: 'a' }, true],
  [{ resourceNames: ['a'] }, {}, false],
  [{ resourceNames: ['*'] }, { name: 'a' }, false],
  [{ resources: ['*'] }, { path: '/logs' }, false],
  [{ nonResourceURLs: ['/logs/*'] }, { path: '/logs/a/b' }, true],
  [{ nonResourceURLs: ['/logs/*'] }, { path: '/logs' }, false],
  [{ nonResourceURLs: ['/logs'] }, { path: '/logs' }, true],
];
for (const [fields, query, allowed] of RULES) {
  test(`a rule to get pods with ${JSON.stringify(fields)} ${allowed ? 'allows' : 'does not allow'} ${JSON.stringify(query)}`, (t) => {
    const role = rbac('ClusterRole', { name: 'r' }, { rules: [{ ...GET_PODS, ...fields }] });
    t.is(ask([role, bind('r')], query).allowed, allowed);
  });
}

test('a RoleBinding counts in its namespace alone, and the reason names it', (t) => {
  const role = rbac('Role', { name: 'r', namespace: 'eu' }, { rules: [GET_PODS] });
  const objects = [
    role,
    bind('r', { kind: 'Role', namespace: 'eu', subject: { kind: 'ServiceAccount', name: 'bot' } }),
  ];
  const user = { username: 'system:serviceaccount:eu:bot', groups: [] };
  t.deepEqual(ask(objects, { user, namespace: 'eu' }), {
    allowed: true,
    reason: 'RBAC: allowed by RoleBinding "grant/eu" of Role "r" to ServiceAccount "bot/eu"',
  });
  for (const namespace of ['', 'us']) t.deepEqual(ask(objects, { user, namespace }), { allowed: false, reason: '' });
});

test('a binding to a missing role shows in the reason', (t) => {
  t.is(ask([bind('gone')]).reason, 'RBAC: clusterrole.rbac.authorization.k8s.io "gone" not found');
});

test('the built-in groups, roles and bindings are there', (t) => {
  t.deepEqual(ask([], { user: { username: 'x', groups: ['system:masters'] } }), { allowed: true, reason: '' });
  t.true(ask([], { user: { username: 'x', groups: ['system:authenticated'] }, path: '/apis/apps' }).allowed);
  t.true(ask([], { user: { username: 'system:kube-scheduler', groups: [] } }).allowed);
  const viewer = [bind('view', { subject: { kind: 'Group', name: 'dev' } })];
  t.is(ask(viewer).reason, 'RBAC: allowed by ClusterRoleBinding "grant" of ClusterRole "view" to Group "dev"');
  t.false(ask(viewer, { resource: 'secrets' }).allowed);
});

test('the built-in roles are those of the target release', (t) => {
  const query = {
    user: { username: 'system:kube-scheduler', groups: [] },
    group: 'resource.k8s.io',
    resource: 'resourceclaims',
  };
  t.deepEqual(
    ['1.30', '1.34'].map((release) => ask([], query, release).allowed),
    [false, true],
  );
});

test('aggregation reaches through other aggregates, and replaces the rules that a role was written with', (t) => {
  const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
  const part = rbac('ClusterRole', { name: 'part', labels }, { rules: [{ ...GET_PODS, resources: ['carts'] }] });
  t.true(ask([part, bind('admin')], { resource: 'carts' }).allowed);

  const fields = { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] }, rules: [GET_PODS] };
  t.false(ask([rbac('ClusterRole', { name: 'r', labels: { a: 'b' } }, fields), bind('r')]).allowed);
  t.true(ask([rbac('ClusterRole', { name: 'r', resourceVersion: '7' }, fields), bind('r')]).allowed);
});

test("CEL asks for the requesting user, and requestResource for the request's own object", (t) => {
  const rules = [{ apiGroups: [GROUP], resources: ['carts'], verbs: ['approve'], resourceNames: ['c'] }];
  const manifest = policy({ validations: ['authorizer.requestResource.check("approve").allowed()'] });
  const admission = admissionWith([
    manifest,
    binding(),
    rbac('ClusterRole', { name: 'r' }, { rules }),
    bind('r', { namespace: 'eu' }),
  ]);
  const requests = [{}, { name: 'd' }, { namespace: 'us' }, { userInfo: {} }].map((fields) =>
    requestFor(cart(), fields),
  );
  t.deepEqual(
    requests.map((request) => admission.admit(request).allowed),
    [true, false, false, false],
  );
});
