import test from 'ava';
import { serviceAccount, user } from 'vapc';
import { Namespace } from 'vapc/k8s';
import { grants, protectedObject } from 'vapc/rules';
import { KUBERNETES_VERSIONS } from '#k8s/api';
import { builtinRbac, RbacAuthorizer } from '#k8s/admission';
import { compile, object, refusal } from './support.js';

// The packs' fixtures test the guards with every option given. These are the defaults.
const policies = await compile(`
import { node, policy, user } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { impersonationLimits, namespaceScopedWriter, notOnlyOrphaning, protectedObject } from 'vapc/rules';

const byGroup = impersonationLimits({ users: [], groups: ['system:nodes', 'system:serviceaccounts:ci'] });
const { roles, bindings } = impersonationLimits({ users: [user('root')] });
export default [
  policy({ name: 'protected', ...protectedObject(ConfigMap, { name: 'web' }) }),
  policy({ name: 'scoped', ...namespaceScopedWriter({ writer: 'robot', ownerLabel: 'owner' }) }),
  policy({ name: 'roles', ...roles }),
  policy({ name: 'bindings', ...bindings }),
  policy({ name: 'node', ...impersonationLimits({ users: [node('vault')] }).roles }),
  policy({ name: 'group-roles', ...byGroup.roles }),
  policy({ name: 'group-bindings', ...byGroup.bindings }),
  policy({ name: 'frozen', resources: [ConfigMap], when: { notOnlyOrphaning }, rules: { never: { check: () => false, message: 'frozen' } } }),
];
`);

const RBAC = 'rbac.authorization.k8s.io/v1';

test('an object with no writers is left to admins and the cleaners, in every namespace', (t) => {
  const oldObject = object('v1', 'ConfigMap', {}, { namespace: 'any' });
  const remove = (as) => refusal(policies, 'protected', { oldObject, as });
  t.is(remove(user('bob')), 'only admins may write or delete the ConfigMap web');
  t.is(remove(user('root', { groups: ['system:masters'] })), undefined);
  t.is(remove(serviceAccount('kube-system/namespace-controller')), undefined);
  t.throws(() => protectedObject(Namespace, { name: 'a', namespace: 'a' }), {
    message: 'a Namespace lies in no namespace',
  });
});

test('a scoped writer trusts no namespace unless told to', (t) => {
  const write = (owner) =>
    refusal(policies, 'scoped', { as: user('robot'), object: object('v1', 'Secret', {}, { labels: { owner } }) });
  t.is(write('shop'), undefined);
  t.is(write('kube-system'), 'an object owned by namespace kube-system may only be written in that namespace');
});

test('impersonation limits can protect a person, and protect system:masters unless told otherwise', (t) => {
  const grant = (resource, name) => {
    const rules = [{ apiGroups: [''], resources: [resource], resourceNames: [name], verbs: ['impersonate'] }];
    return refusal(policies, 'roles', { object: object(RBAC, 'Role', { rules }) });
  };
  const message = 'only admins may grant impersonation of root, system:masters';
  t.deepEqual([grant('users', 'root'), grant('groups', 'system:masters')], [message, message]);
  t.is(grant('serviceaccounts', 'root'), undefined);
  const binding = object(RBAC, 'RoleBinding', { roleRef: { kind: 'ClusterRole', name: 'admin' } });
  t.is(refusal(policies, 'bindings', { object: binding }), undefined);
});

test('a node or an account is protected by its own name, and by the groups that come with it', (t) => {
  const isRefused = (policy, resource, name, namespace = 'shop') => {
    const verbs = [resource === 'nodes' ? 'impersonate:arbitrary-node' : 'impersonate:serviceaccount'];
    const rules = [{ apiGroups: ['authentication.k8s.io'], resources: [resource], resourceNames: [name], verbs }];
    return refusal(policies, policy, { object: object(RBAC, 'Role', { rules }, { namespace }) }) !== undefined;
  };
  t.deepEqual([isRefused('node', 'nodes', 'vault'), isRefused('node', 'nodes', 'worker')], [true, false]);
  t.true(isRefused('group-roles', 'nodes', 'worker'));
  t.deepEqual(
    ['ci', 'shop'].map((namespace) => isRefused('group-roles', 'serviceaccounts', 'any', namespace)),
    [true, false],
  );
  const binding = object(RBAC, 'RoleBinding', { roleRef: { kind: 'ClusterRole', name: 'edit' } }, { namespace: 'ci' });
  t.regex(refusal(policies, 'group-bindings', { object: binding }), /only admins may bind it/);
});

test('a built-in role cannot be bound exactly if some release lets its holder impersonate', (t) => {
  const questions = ['users', 'groups', 'serviceaccounts', 'nodes'].flatMap((resource) => [
    ...(resource === 'nodes' ? [] : [{ verb: 'impersonate', group: '', resource }]),
    ...['user-info', 'serviceaccount', 'arbitrary-node'].map((mode) => ({
      verb: `impersonate:${mode}`,
      group: 'authentication.k8s.io',
      resource,
    })),
  ]);
  const bindingOf = (name) =>
    object(
      RBAC,
      'ClusterRoleBinding',
      { roleRef: { kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name: `holder of ${name}` }] },
      { name: `test-${name}`, namespace: undefined },
    );
  const [roles, impersonating] = [new Set(), new Set()];
  for (const release of KUBERNETES_VERSIONS) {
    const names = builtinRbac(release).flatMap(({ kind, metadata }) => (kind === 'ClusterRole' ? metadata.name : []));
    const authorizer = new RbacAuthorizer([...builtinRbac(release), ...names.map(bindingOf)]);
    for (const name of names) {
      roles.add(name);
      const holder = { username: `holder of ${name}`, groups: [] };
      if (
        questions.some(
          (question) =>
            authorizer.authorize({ user: holder, namespace: '', name: '', subresource: '', ...question }).allowed,
        )
      )
        impersonating.add(name);
    }
  }
  const refused = [...roles].filter((name) => refusal(policies, 'bindings', { object: bindingOf(name) }));
  t.deepEqual(refused.sort(), [...impersonating].sort());
  t.deepEqual(refused, ['admin', 'cluster-admin', 'edit', 'system:aggregate-to-edit']);
});

test('notOnlyOrphaning skips a cleaner that removes owners, and nothing else', (t) => {
  const oldObject = object(
    'v1',
    'ConfigMap',
    {},
    { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'a', uid: '1' }] },
  );
  const collector = serviceAccount('kube-system/generic-garbage-collector');
  const update = (as, content) =>
    refusal(policies, 'frozen', { as, oldObject, object: object('v1', 'ConfigMap', content) });
  t.deepEqual(
    [update(collector), update(user('bob')), update(collector, { data: { a: 'b' } })],
    [undefined, 'frozen', 'frozen'],
  );
});

test('grants reads subresources as RBAC does', (t) => {
  const reaches = (name, subresource) =>
    grants({ apiGroups: [''], resources: [name], verbs: ['get'] }, { resource: 'pods', subresource });
  const names = ['pods', 'pods/log', '*/log', '*', 'pods/*', '*/*'];
  t.deepEqual(
    names.filter((name) => reaches(name, 'log')),
    ['pods/log', '*/log', '*'],
  );
  t.deepEqual(
    names.filter((name) => reaches(name)),
    ['pods', '*'],
  );
});
