import test from 'ava';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseDocuments } from '#base';
import { findBinaries, startServer } from '#tools/cluster';
import { audit } from '#commands/index';
import { codeBlocks } from '../../support/docs.js';
import { makeProject, vapc } from '../../support/project.js';
import { testWithServer } from '../real-server.js';
import { deployment, event, lines, liveCluster, namespace, policy } from '../samples.js';

const FEW = { expression: 'object.spec.replicas <= 5', message: 'at most 5 replicas' };
const DETAILS = {
  name: 'few',
  description: 'Nodes are scarce.',
  severity: 'high',
  link: 'https://wiki.example.com/replicas',
};

function described(rule = DETAILS) {
  const [manifest, binding] = policy('replicas', FEW);
  return [
    { ...manifest, metadata: { name: 'replicas', annotations: { 'vapc/rules': JSON.stringify([rule]) } } },
    binding,
  ];
}

async function reportsOf(t, policies, objects, more = {}) {
  const root = makeProject(t, { 'p.jsonl': lines(policies), 'o.jsonl': lines(objects) });
  const source = more.auditLog
    ? { auditLog: [join(root, 'o.jsonl')] }
    : more.kubeconfig
      ? {}
      : { paths: [join(root, 'o.jsonl')] };
  return (await audit({ policies: [join(root, 'p.jsonl')], policyReports: true, ...more, ...source })).policyReports;
}

const resultsOf = (reports) =>
  Object.fromEntries(reports.flatMap(({ results }) => results).map((each) => [each.policy, each.result]));

test('the example of the docs, and the details of a rule in every format', async (t) => {
  const cwd = makeProject(t, { 'p.jsonl': lines(described()), 'web.yaml': lines([deployment('web', 9)]) });
  const output = async (format) => (await vapc(['audit', '-p', 'p.jsonl', 'web.yaml', '-o', format], { cwd })).stdout;
  const shown = codeBlocks('docs/policy-reports.md').find(({ language }) => language === 'yaml').code;
  t.deepEqual(
    parseDocuments(await output('policy-report'), 'a.yaml').at(-1).value,
    parseDocuments(shown, 'b.yaml')[0].value,
  );
  for (const format of ['text', 'json', 'junit', 'github', 'sarif']) {
    const text = await output(format);
    for (const detail of Object.values(DETAILS)) t.true(text.includes(detail), `${format} has ${detail}`);
  }
});

test('only a rule that ran, was true and lacked no fact is a pass', async (t) => {
  const inProd = { matchResources: { namespaceSelector: { matchLabels: { tier: 'prod' } } } };
  const policies = [
    ...policy('passes', 'true'),
    ...policy('denies', 'false'),
    ...policy('warns', 'false', { binding: { validationActions: ['Warn'] } }),
    ...policy('errs', 'object.spec.absent == 1'),
    ...policy('ignored', 'object.spec.absent == 1', { spec: { failurePolicy: 'Ignore' } }),
    ...policy('skipped', 'false', { spec: { matchConditions: [{ name: 'never', expression: 'false' }] } }),
    ...policy('unmatched', 'false', { rule: { resources: ['secrets'] } }),
    ...policy('selects', 'true', { binding: inProd }),
    ...policy('reads', '!has(namespaceObject.metadata.annotations)'),
    ...policy('params', 'true', {
      spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
      binding: { paramRef: { name: 'p', parameterNotFoundAction: 'Allow' } },
    }),
  ];
  const reports = await reportsOf(t, policies, [deployment('web', 1)]);
  t.deepEqual(resultsOf(reports), {
    passes: 'pass',
    denies: 'fail',
    warns: 'warn',
    errs: 'error',
    ignored: 'error',
    skipped: 'skip',
    selects: 'error',
    reads: 'error',
    params: 'error',
  });
  t.deepEqual(reports[1].summary, { pass: 1, fail: 1, warn: 1, error: 5, skip: 1 });
});

test('a request whose object the log lacks is no pass', async (t) => {
  const reports = await reportsOf(
    t,
    policy('a', 'object.spec.replicas < 5'),
    [event('create', 'alice', deployment('web', 1))],
    { auditLog: true },
  );
  t.like(reports[1].results, [
    { result: 'error', message: 'not judged: the log has no object, so policies that read one were not tried' },
  ]);
});

test('a live object has its uid, and what could not be listed is an error in the namespace that was asked for', async (t) => {
  const web = deployment('web', 1);
  const { file } = await liveCluster(t, {
    '/api/v1/namespaces/shop': namespace('shop'),
    '/apis/apps/v1/namespaces/shop/deployments': [{ ...web, metadata: { ...web.metadata, uid: '1234' } }],
  });
  const policies = [...policy('secrets', 'true', { rule: { resources: ['secrets'] } }), ...policy('replicas', FEW)];
  const reports = await reportsOf(t, policies, [], { kubeconfig: file, namespace: 'shop' });
  t.is(reports.length, 1);
  t.like(reports[0].results, [
    { policy: 'vapc', rule: 'unlisted', result: 'error' },
    { result: 'pass', resources: [{ uid: '1234' }] },
  ]);
});

test('every namespace of a cluster gets a report, which says so if the audit was incomplete', async (t) => {
  const stored = (name, more) => ({ ...namespace(name), metadata: { name, uid: name, ...more } });
  const { file } = await liveCluster(t, {
    '/api/v1/namespaces': [stored('empty'), stored('going', { deletionTimestamp: '2025-01-01T00:00:00Z' })],
    '/apis/apps/v1/deployments': [],
  });
  const rulesBy = async (policies) =>
    (await reportsOf(t, policies, [], { kubeconfig: file })).map(({ metadata, results }) => [
      metadata.namespace,
      ...results.map(({ rule }) => rule),
    ]);
  t.deepEqual(await rulesBy(policy('replicas', FEW)), [[undefined], ['empty']]);
  t.deepEqual(await rulesBy(policy('secrets', 'true', { rule: { resources: ['secrets'] } })), [
    [undefined, 'unlisted'],
    ['empty', 'incomplete'],
  ]);
});

test("a Secret's value is in no report, even where an ignored error quotes it", async (t) => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's', namespace: 'shop' },
    data: { a: 'aHVudGVyMjIy' },
  };
  const rule = { resources: ['secrets'] };
  const policies = [
    ...policy('says', { expression: 'false', messageExpression: "'not ' + object.data.a" }, { rule }),
    ...policy('errs', "object.data[object.data.a] == ''", { rule, spec: { failurePolicy: 'Ignore' } }),
  ];
  const text = JSON.stringify(await reportsOf(t, policies, [secret]));
  t.is(text.match(/REDACTED/g).length, 2);
  t.false(text.includes(secret.data.a));
});

test('an audit that cannot start still prints a report, of its error', async (t) => {
  const { code, stdout } = await vapc(['audit', '-p', 'absent.yaml', '-', '-o', 'policy-report'], {
    cwd: makeProject(t),
    input: lines([deployment('web')]),
  });
  t.like(parseDocuments(stdout, 'r.yaml')[0].value, { metadata: { name: 'vapc-audit' }, summary: { error: 1 } });
  t.is(code, 2);
});

const manyObjects = [
  ...Array.from({ length: 300 }, (_, i) => deployment(`web-${i}`, i < 100 ? 1 : 9)),
  namespace('shop'),
];
const largePolicies = [
  ...described({ ...DETAILS, description: '<é>'.repeat(5000) }),
  ...policy('ns', 'false', { rule: { resources: ['namespaces'] } }),
];

test('a large namespace is split into reports that fit in an annotation, and none loses a result', async (t) => {
  const [cluster, ...parts] = await reportsOf(t, largePolicies, manyObjects);
  t.like(cluster, { kind: 'ClusterPolicyReport', results: [{ resources: [{ kind: 'Namespace', name: 'shop' }] }] });
  t.deepEqual(
    parts.slice(0, 3).map(({ metadata }) => metadata.name),
    ['vapc-audit', 'vapc-audit.2', 'vapc-audit.3'],
  );
  t.is(parts[0].summary.pass, 0);
  t.is(parts.flatMap(({ results }) => results).length, 300);
  for (const part of parts) t.true(Buffer.byteLength(JSON.stringify(part).replace(/[<>]/g, '\\u003c')) < 256 * 1024);
});

/** The fields of wgpolicyk8s.io/v1alpha2 that vapc may write. A strict request fails on any other. */
function reportCrd(kind, scope) {
  const string = { type: 'string' };
  const all = (names, type) => Object.fromEntries(names.split(' ').map((name) => [name, type]));
  const object = (properties, required) => ({ type: 'object', properties, required });
  const result = {
    ...all('source policy rule message', string),
    result: { ...string, enum: ['pass', 'fail', 'warn', 'error', 'skip'] },
    severity: { ...string, enum: ['critical', 'high', 'medium', 'low', 'info'] },
    scored: { type: 'boolean' },
    properties: { type: 'object', additionalProperties: string },
    resources: { type: 'array', items: object(all('apiVersion kind namespace name uid', string)) },
  };
  const openAPIV3Schema = object({
    summary: object(all('pass fail warn error skip', { type: 'integer' })),
    results: { type: 'array', items: object(result, ['policy']) },
  });
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: 'v1alpha2', served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.wgpolicyk8s.io` },
    spec: { group: 'wgpolicyk8s.io', scope, names: { kind, plural }, versions },
  };
}

testWithServer('a real server stores every report, with the annotation that kubectl apply adds', async (t) => {
  const server = await startServer({ binaries: findBinaries() });
  t.teardown(() => server.stop());
  const create = (path, body) =>
    server.connection.request({ method: 'POST', path, body, query: { fieldValidation: 'Strict' } });
  await create('/api/v1/namespaces', namespace('shop'));
  for (const crd of [reportCrd('PolicyReport', 'Namespaced'), reportCrd('ClusterPolicyReport', 'Cluster')]) {
    t.true((await create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd)).ok);
    while (!(await server.connection.get(`/apis/wgpolicyk8s.io/v1alpha2/${crd.spec.names.plural}`))) await sleep(100);
  }
  for (const report of await reportsOf(t, largePolicies, manyObjects)) {
    const { namespace: name } = report.metadata;
    const path = `/apis/wgpolicyk8s.io/v1alpha2/${name ? `namespaces/${name}/policyreports` : 'clusterpolicyreports'}`;
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(report) };
    const { body } = await create(path, { ...report, metadata: { ...report.metadata, annotations } });
    t.deepEqual(body.results, report.results, body.message);
  }
});
