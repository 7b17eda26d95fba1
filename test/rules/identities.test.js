import test from 'ava';
import { anonymous, bootstrapToken, certificateUser, node, serviceAccount, user } from 'vapc';
import { compile, object, refusal } from './support.js';

const TESTS = {
  deployer: `isUser(who, serviceAccount('shop/deployer'), 'alice')`,
  'own-account': `isUser(who, serviceAccount(object.metadata.namespace, object.metadata.name))`,
  group: `inGroup(who, 'dev', systemGroups.unauthenticated)`,
  account: 'isServiceAccount(who)',
  'local-account': 'isServiceAccount(who, object.metadata.namespace)',
  'named-deployer': `serviceAccountOf(who)?.name === 'deployer'`,
  node: 'isNode(who)',
  'worker-1': `nodeNameOf(who) === 'worker-1'`,
  bootstrap: 'isBootstrapToken(who)',
  anonymous: 'isAnonymous(who)',
  mfa: `extraOf(who, 'Example.com/AMR').includes('mfa')`,
};

const policies = await compile(`
import { extraOf, inGroup, isAnonymous, isBootstrapToken, isNode, isServiceAccount, isUser, nodeNameOf, policy,
  serviceAccount, serviceAccountOf, systemGroups } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default [${Object.entries(TESTS).map(
  ([name, code]) => `
  policy({ name: '${name}', resources: [ConfigMap], rules: {
    is: { check: ({ object, request: { userInfo: who } }) => ${code}, message: 'no' },
  } })`,
)}];
`);

const CASES = [
  [serviceAccount('shop/deployer'), ['deployer', 'account', 'local-account', 'named-deployer']],
  [serviceAccount('shop', 'web'), ['own-account', 'account', 'local-account']],
  [serviceAccount('shop-2/deployer'), ['account', 'named-deployer']],
  [node('worker-1'), ['node', 'worker-1']],
  [certificateUser('system:node:worker-1', 'dev'), ['group']],
  [user('mallory', { groups: ['system:nodes', 'system:bootstrappers', 'system:serviceaccounts'] }), []],
  [bootstrapToken('abcdef'), ['bootstrap']],
  [anonymous, ['group', 'anonymous']],
  [user('alice', { extra: { 'EXAMPLE.com/amr': ['pwd', 'mfa'] } }), ['deployer', 'mfa']],
  [{ username: 'no-groups' }, []],
];

for (const [as, expected] of CASES) {
  test(`in CEL, ${as.username} in [${as.groups ?? []}] is: ${expected.join(', ') || 'nothing'}`, (t) => {
    const answers = Object.keys(TESTS).map((name) =>
      refusal(policies, name, { as, object: object('v1', 'ConfigMap') }),
    );
    t.deepEqual(
      answers,
      Object.keys(TESTS).map((name) => (expected.includes(name) ? undefined : 'no')),
    );
  });
}

test('each kind of user gets the groups that the server adds', (t) => {
  t.deepEqual(serviceAccount('shop/web'), {
    username: 'system:serviceaccount:shop:web',
    groups: ['system:serviceaccounts', 'system:serviceaccounts:shop', 'system:authenticated'],
  });
  t.deepEqual(node('a'), { username: 'system:node:a', groups: ['system:nodes', 'system:authenticated'] });
  t.deepEqual(bootstrapToken('abcdef').groups, ['system:bootstrappers', 'system:authenticated']);
  t.deepEqual(certificateUser('alice', 'system:authenticated', 'dev').groups, ['system:authenticated', 'dev']);
  t.deepEqual(user('oidc:bob', { uid: '7' }), { username: 'oidc:bob', uid: '7', groups: ['system:authenticated'] });
  t.deepEqual(anonymous.groups, ['system:unauthenticated']);
});

test('a service account that is written wrongly is an error', (t) => {
  for (const text of ['web', 'shop/', 'a/b/c', 'system:serviceaccount:shop/web']) {
    t.throws(() => serviceAccount(text), { message: `a service account is written "namespace/name", not "${text}"` });
  }
});
