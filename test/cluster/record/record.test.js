import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments } from '#base';
import { Redactor, writeNewFile } from '#tools/cluster';
import { makeProject, vapc } from '../../support/project.js';
import { deployment, event, lines, liveCluster, namespace } from '../samples.js';

const POLICIES = `
import { can, policy } from 'vapc';
import { Deployment, Secret } from 'vapc/k8s';

export default [
  policy({
    name: 'replicas',
    resources: [Deployment],
    rules: { few: { check: ({ object, authorizer }) => (object.spec.replicas ?? 1) <= 5 || can(authorizer, 'grow', { resource: 'pods' }) } },
    bindings: [{ namespaceSelector: { matchLabels: { tier: 'prod' } } }],
  }),
  policy({
    name: 'secrets',
    resources: [Secret],
    rules: { noPassword: { check: ({ object }) => !object.data?.['password'], message: ({ object }) => \`found \${object.data?.['password']}\` } },
  }),
];
`;

const base64 = (text) => Buffer.from(text).toString('base64');
const secret = (data, annotations) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'db', namespace: 'shop', annotations },
  data,
});
const fixturesIn = (text) => parseDocuments(text, 'recorded.yaml').map(({ value }) => value);

/** The kubeconfig is one that does not exist, so nothing here can reach a cluster but the mocks. */
const run = (cwd, args) => vapc(args, { cwd, env: { KUBECONFIG: join(cwd, 'none') } });

test('placeholders keep which values are equal, and which are empty', (t) => {
  const redactor = new Redactor();
  const before = redactor.clean(secret({ a: base64('hunter2'), b: base64('other'), c: '' }));
  const after = redactor.clean({ ...secret({ b: base64('changed') }), stringData: { a: 'hunter2' } });
  t.deepEqual(before.data, { a: base64('REDACTED-1'), b: base64('REDACTED-2'), c: '' });
  t.deepEqual(after, { ...before, data: { a: base64('REDACTED-1'), b: base64('REDACTED-3') } });
});

test('copies of a value in annotations go too, and so does a token', (t) => {
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': '{}',
    plain: 'is hunter2',
    encoded: base64('hunter2'),
    team: 'shop',
  };
  const { metadata } = new Redactor().clean(secret({ a: base64('hunter2') }, annotations));
  t.deepEqual(metadata.annotations, { plain: 'REDACTED', encoded: 'REDACTED', team: 'shop' });
  t.deepEqual(new Redactor().clean({ kind: 'TokenRequest', status: { token: 'abc' } }), {
    kind: 'TokenRequest',
    status: {},
  });
});

test("a file is never replaced, and an object's name cannot choose its folder", (t) => {
  const directory = makeProject(t);
  const files = ['one', 'two'].map((text) => writeNewFile(directory, 'Role ../../X', text));
  t.deepEqual(readdirSync(directory).sort(), ['recorded-role-x-2.yaml', 'recorded-role-x.yaml']);
  t.is(readFileSync(files[0], 'utf8'), 'one');
});

test('live objects and a log become fixtures that pass, with no secret in them', async (t) => {
  const { file, requests } = await liveCluster(t, {
    '/api/v1/namespaces/shop': namespace('shop', { tier: 'prod' }),
    '/api/v1/namespaces/shop/secrets/db': secret({ password: base64('hunter2') }),
    '/apis/apps/v1/namespaces/shop/deployments/web': deployment('web', 9),
  });
  const RBAC = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'grower' } };
  const created = (user, object) => event('create', user, object, { requestObject: object });
  const cwd = makeProject(t, {
    'policies/all.ts': POLICIES,
    'cluster.jsonl': lines([
      namespace('shop', { tier: 'prod' }),
      { ...RBAC, kind: 'ClusterRole', rules: [{ verbs: ['grow'], apiGroups: [''], resources: ['pods'] }] },
      {
        ...RBAC,
        kind: 'ClusterRoleBinding',
        roleRef: { kind: 'ClusterRole', name: 'grower' },
        subjects: [{ kind: 'User', name: 'root' }],
      },
    ]),
    'audit.log': lines([
      created('root', deployment('web', 9)),
      created('root', deployment('again', 9)),
      created('root', deployment('elsewhere', 9, 'lab')),
      created('bob', secret({ user: base64('hunter2') })),
    ]),
  });

  const live = await run(cwd, ['record', 'deploy/web', 'secret/db', '-n', 'shop', '--kubeconfig', file]);
  t.is(
    live.stdout,
    'fixtures/replicas/recorded-deployment-shop-web.yaml\nfixtures/secrets/recorded-secret-shop-db.yaml\n',
  );
  t.true(requests.every(({ method }) => method === 'GET'));
  const logged = await run(cwd, ['record', '--audit-log', 'audit.log', '--cluster', 'cluster.jsonl']);
  const text = (live.stdout + logged.stdout)
    .trim()
    .split('\n')
    .map((path) => readFileSync(join(cwd, path), 'utf8'))
    .join('---\n');

  t.like(fixturesIn(text), [
    { name: 'Deployment shop/web', deny: 'few', cluster: [{ metadata: { labels: { tier: 'prod' } } }] },
    { name: 'Secret shop/db', deny: 'noPassword' },
    { name: 'root creates deployments shop/web', expect: 'allow', can: [{ verb: 'grow', resource: 'pods' }] },
    { name: 'bob creates secrets shop/db', expect: 'allow' },
  ]);
  t.is(fixturesIn(text).length, 4);
  t.notRegex(text, new RegExp(`hunter2|${base64('hunter2')}`));
  const { cases } = JSON.parse((await run(cwd, ['test', '-o', 'json'])).stdout);
  t.deepEqual(
    cases.map(({ status }) => status),
    ['passed', 'passed', 'passed', 'passed'],
  );
});

test('a manifest is printed with --stdout, and one that no policy concerns is an error', async (t) => {
  const files = {
    'policies/all.ts': POLICIES,
    'db.json': lines([{ ...secret(), stringData: { password: 'hunter2' } }]),
  };
  const cwd = makeProject(t, files);
  const { stdout } = await run(cwd, ['record', 'db.json', '--stdout', '--as', 'alice']);
  t.like(fixturesIn(stdout), [
    { as: 'user alice', deny: 'noPassword', object: { data: { password: base64('REDACTED-1') } } },
  ]);
  t.false(readdirSync(cwd).includes('fixtures'));
  const { code, stderr } = await run(cwd, ['record', 'db.json', '--policy', 'replicas']);
  t.regex(stderr, /^error\[nothing-recorded\]: no policy runs a rule on any of this/);
  t.is(code, 1);
});
