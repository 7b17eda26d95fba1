import test from 'ava';
import { serviceAccount, user } from 'vapc';
import { Namespace } from 'vapc/k8s';
import { grants, protectedObject } from 'vapc/rules';
import { compile, object, refusal } from './support.js';

// The packs' fixtures prove the guards with every option given. These are the defaults.
const policies = await compile(`
import { policy, user } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { impersonationLimits, namespaceScopedWriter, protectedObject } from 'vapc/rules';

const { roles, bindings } = impersonationLimits({ users: [user('root')] });
export default [
  policy({ name: 'protected', ...protectedObject(ConfigMap, { name: 'web' }) }),
  policy({ name: 'scoped', ...namespaceScopedWriter({ writer: 'robot', ownerLabel: 'owner' }) }),
  policy({ name: 'roles', ...roles }),
  policy({ name: 'bindings', ...bindings }),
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
