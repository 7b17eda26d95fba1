import test from 'ava';
import { join } from 'node:path';
import { parseDocuments, stringifyYamlDocuments } from '#base';
import { compareWithCluster } from '#tools/cluster';
import { makeProject, vapc } from '../support/project.js';
import { mockCluster } from './connection/mock-server.js';

const apiVersion = 'admissionregistration.k8s.io/v1';
const labels = { 'vapc/generated': 'true', owner: 'us' };
const everywhere = { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {} };
const policy = (name, expression = 'true', metadata = {}) => ({
  apiVersion,
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name, labels, ...metadata },
  spec: { failurePolicy: 'Fail', matchConstraints: everywhere, validations: [{ expression }] },
});
const binding = (name) => ({
  apiVersion,
  kind: 'ValidatingAdmissionPolicyBinding',
  metadata: { name, labels },
  spec: { policyName: name, validationActions: ['Deny'] },
});
const param = (kind, data) => ({ apiVersion: 'v1', kind, metadata: { name: 'p', namespace: 'n' }, data });

function clusterOf(t, live) {
  return mockCluster(t, ({ path }) => {
    if (path === '/version') return { body: { gitVersion: 'v1.34.3' } };
    const kind = { validatingadmissionpolicies: policy().kind, validatingadmissionpolicybindings: binding().kind }[
      path.split('/').at(-1)
    ];
    if (kind) return { body: { items: live.filter((object) => object.kind === kind) } };
    const body = live.find((object) => path === `/api/v1/namespaces/n/${object.kind.toLowerCase()}s/p`);
    return { status: body ? 200 : 404, body };
  });
}

async function compare(t, emitted, live, now) {
  const { connection, requests } = await clusterOf(t, live);
  const documents = parseDocuments(stringifyYamlDocuments(emitted), 'emitted.yaml');
  const statuses = await compareWithCluster(connection, documents, { labels: { owner: 'us' }, now });
  t.true(requests.every(({ method }) => method === 'GET'));
  return {
    states: statuses.map(({ name, state }) => `${name} ${state}`),
    diagnostics: statuses.flatMap((s) => s.diagnostics),
  };
}

test('the policy of a rule that was promoted is explained where it is left over', async (t) => {
  const left = policy('same.new-rule', 'true', { annotations: { 'vapc/part-of': 'same' } });
  const { diagnostics } = await compare(t, [policy('same')], [policy('same'), left]);
  t.regex(diagnostics[0].help, /made for a rule of same .* apply with pruning/);
});

test("it tells what is in sync, changed, missing and left over, and ignores other people's policies", async (t) => {
  const live = [
    policy('same', 'true', { uid: '1', labels: { ...labels, argo: 'app' }, annotations: { a: 'b' } }),
    policy('changed', 'false'),
    policy('old'),
    policy('by-hand', 'true', { labels: {} }),
    policy('theirs', 'true', { labels: { ...labels, owner: 'them' } }),
  ];
  const { states, diagnostics } = await compare(
    t,
    ['same', 'changed', 'new'].map((name) => policy(name)),
    live,
  );
  t.deepEqual(states, ['same in-sync', 'changed differs', 'new missing', 'old extra']);
  t.deepEqual(
    diagnostics.map(({ message }) => message),
    [
      'ValidatingAdmissionPolicy changed is not as it was emitted\nspec.validations[0].expression: emitted "true", the cluster has "false"',
      'ValidatingAdmissionPolicy new is not in the cluster',
      'ValidatingAdmissionPolicy old is in the cluster, but is not emitted any more',
    ],
  );
});

test('a selector or a key that was added in the cluster is a difference', async (t) => {
  const narrowed = { ...binding('a'), spec: { ...binding('a').spec, matchResources: everywhere } };
  const { states } = await compare(
    t,
    [binding('a'), param('ConfigMap', { a: '1' })],
    [narrowed, param('ConfigMap', { a: '1', b: '2' })],
  );
  t.deepEqual(states, ['a differs', 'n/p differs']);
});

test("a Secret's values are never shown", async (t) => {
  const { diagnostics } = await compare(
    t,
    [param('Secret', { a: 'b25l' })],
    [{ ...param('Secret', { a: 'dHdv' }), type: 'Opaque' }],
  );
  t.like(diagnostics, [{ message: 'Secret n/p is not as it was emitted\ndata.a', span: { line: undefined } }]);
});

test("the server's type-check warnings point at the expression", async (t) => {
  const expressionWarnings = [{ fieldRef: 'spec.validations[0].expression', warning: "undefined field 'x'\n" }];
  const { states, diagnostics } = await compare(
    t,
    [policy('a')],
    [{ ...policy('a'), status: { typeChecking: { expressionWarnings } } }],
  );
  t.deepEqual(states, ['a in-sync']);
  const message = "the server's type check of a warns of spec.validations[0].expression\nundefined field 'x'";
  t.like(diagnostics, [{ severity: 'warning', message, span: { line: 15 } }]);
});

test('an exception that has ended is reported for as long as a binding keeps it in force', async (t) => {
  const recorded = (text) => policy('a', 'true', { annotations: { 'vapc/exceptions': text } });
  const excepted = recorded(
    JSON.stringify([{ rule: 'r', subject: { user: 'bob' }, reason: 'why', until: '2030-01-31' }]),
  );
  const messages = async (live, day) =>
    (await compare(t, live, live, new Date(day))).diagnostics.map(({ message }) => message);
  t.deepEqual(await messages([excepted, binding('a')], '2030-02-01'), [
    'a: the exception from rule `r` for user bob ended on 2030-01-31, and is still in force',
  ]);
  t.deepEqual(await messages([excepted, binding('a')], '2030-01-31'), []);
  t.deepEqual(await messages([excepted], '2030-02-01'), []);
  t.regex((await messages([recorded('[null]'), binding('a')], '2030-01-01'))[0], /cannot be read$/);
});

test('the command exits with 0 in sync, 1 on a difference, and 2 with a report when it cannot ask', async (t) => {
  const { file, stop } = await clusterOf(t, [policy('a')]);
  const cwd = makeProject(t, {
    'emitted/kustomization.yaml': 'resources: [a.yaml]',
    'emitted/a.yaml': JSON.stringify(policy('a')),
    'emitted/overlays/prod/a.yaml': JSON.stringify(policy('a', 'false')),
  });
  const status = (...args) => vapc(['status', '--kubeconfig', file, ...args], { cwd });
  t.deepEqual(await status(), {
    code: 0,
    stdout: 'in sync  ValidatingAdmissionPolicy a\n1 of 1 objects in sync in context mock\n',
    stderr: '',
  });
  const differing = await status(join(cwd, 'emitted'), '--environment', 'prod', '--output', 'json');
  t.like(
    [differing.code, JSON.parse(differing.stdout)],
    [1, { ok: false, objects: [{ name: 'a', state: 'differs' }] }],
  );
  t.regex((await status('-e', 'prd')).stderr, /did you mean `prod`/);
  stop();
  const dead = await status('--output', 'junit');
  t.is(dead.code, 2);
  t.regex(dead.stdout, /<failure message="cannot reach/);
});
