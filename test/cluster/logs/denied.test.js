/**
 * real.log has events that kube-apiserver 1.34.3 wrote while kubectl ran into policies.yaml. Reads and managed fields
 * were taken out. The namespace `quiet` was logged at level Metadata, and all else at RequestResponse.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments } from '#base';
import { audit } from '#commands/audit';
import { build } from '#commands/build';
import { explain, explainReport } from '#commands/explain';
import { record } from '#commands/record';
import { makeProject, ROOT, vapc } from '../../support/project.js';
import { deployment, event, lines, liveCluster, namespace, policy } from '../samples.js';

const [LOG, POLICIES] = ['real.log', 'policies.yaml'].map((name) => join(ROOT, 'test/cluster/logs', name));
const REAL = readFileSync(LOG, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const DENIED = REAL.filter(({ responseStatus, level }) => responseStatus.code === 422 && level !== 'Metadata');
const LEAK = /hunter|aHVudGVy/;

async function explained(options) {
  const warnings = [];
  const report = await explainReport({ policies: [POLICIES], onWarning: (each) => warnings.push(each), ...options });
  return { ...report, ...report.explanation, warnings, ids: warnings.map(({ id }) => id) };
}

/** Options for a log of these events, and for these policies if given. */
function inputs(t, events, policies) {
  const root = makeProject(t, { 'audit.log': lines(events), 'p.jsonl': lines(policies ?? []) });
  return { auditLog: [join(root, 'audit.log')], ...(policies && { policies: [join(root, 'p.jsonl')] }) };
}

const deniedBy = (name) => ({
  code: 422,
  message: `ValidatingAdmissionPolicy '${name}' with binding '${name}' denied request: no`,
});

test("each real denial gets the server's verdict and message, from the log alone", async (t) => {
  t.is(DENIED.length, 13);
  for (const { auditID, responseStatus, verb } of DENIED) {
    const { explanation, response, logged, ids } = await explained({ auditLog: [LOG], auditId: auditID.slice(0, 8) });
    t.true(
      responseStatus.message.replace(/aHVud\S+/, 'REDACTED').endsWith(response.status.message),
      responseStatus.message,
    );
    t.like(logged, { auditID, allowed: false, agrees: true });
    t.deepEqual(
      ids.filter((id) => !(verb === 'patch' && id === 'log-assumption')),
      [],
    );
    t.notRegex(JSON.stringify(explanation), LEAK);
  }
});

test('of several denials one has to be chosen, and the error lists them', async (t) => {
  const [problem] = (await t.throwsAsync(explained({ request: LOG }))).diagnostics;
  t.like(problem, { id: 'ambiguous', message: '14 denied requests fit, and one is explained at a time' });
  t.regex(problem.notes[0].message, /^[\da-f-]{36} \S+Z CREATE deployments shop\/web, by admin: denied by shop-rules$/);
  t.notRegex(JSON.stringify(problem), LEAK);
  t.like(await explained({ request: LOG, name: 'deployments/scale' }), {
    request: { object: { spec: { replicas: 8 } }, oldObject: { spec: { replicas: 2 } } },
  });
  const line = REAL.findIndex(({ verb }) => verb === 'delete') + 1;
  t.like(await explained({ request: `${LOG}:${line}` }), { request: { operation: 'DELETE' } });
  t.like((await t.throwsAsync(explained({ request: LOG, auditId: 'nothing' }))).diagnostics, [{ id: 'no-match' }]);
});

test('an event without a body is never shown as admitted, and policies that read no object are tried', async (t) => {
  const [problem] = (await t.throwsAsync(explained({ request: LOG, namespace: 'quiet' }))).diagnostics;
  t.is(problem.id, 'log-lacks-object');
  t.regex(problem.notes[1].message, /^the server refused it: .*bad image$/);

  const policies = [
    ...policy('replicas', 'object.spec.replicas < 3'),
    ...policy('who', "request.userInfo.username != 'eve'"),
  ];
  const bare = event('create', 'eve', deployment('web'), { responseStatus: deniedBy('who') });
  const { policies: tried, logged, unknown } = await explained(inputs(t, [bare], policies));
  t.deepEqual([tried.map((each) => each.policy), logged.agrees, unknown.length], [['who'], true, 1]);
});

test("a message about a Secret is hidden where the Secret's values are not known", async (t) => {
  const { requestObject, responseObject, ...bare } = DENIED.find(({ objectRef }) => objectRef.resource === 'secrets');
  t.regex(JSON.stringify([requestObject, responseObject, bare.responseStatus]), LEAK);
  const { diagnostics } = await t.throwsAsync(explained(inputs(t, [bare])));
  t.regex(diagnostics[0].notes[1].message, /denied request: REDACTED$/);
});

test('a verdict that differs from the logged one is said', async (t) => {
  const web = deployment('web', 9);
  for (const [responseStatus, expression, agrees, said] of [
    [deniedBy('p'), 'true', false, /on the server `p` denied this request, and here it does not/],
    [{ code: 201 }, 'false', false, /the server admitted this request, and vapc denies it/],
    [deniedBy('other'), 'false', undefined, /`other`, is not among these/],
    [{ code: 400, message: 'admission webhook "w" denied the request: no' }, 'true', false, /no admission policy/],
    [{ ...deniedBy('p'), message: `${deniedBy('p').message} way` }, 'false', false, /another message/],
  ]) {
    const events = [event('create', 'eve', web, { requestObject: web, responseStatus })];
    const { logged, warnings } = await explained(inputs(t, events, policy('p', expression)));
    t.is(logged.agrees, agrees);
    t.regex(warnings[0].message, said);
  }
});

test("patches of each kind, and webhooks' patches, are applied", async (t) => {
  const web = deployment('web', 1);
  web.metadata.finalizers = ['a/x', 'a/y'];
  web.spec.template.spec.containers = [
    { name: 'a', image: 'i' },
    { name: 'b', image: 'i' },
  ];
  const after = async (requestObject, annotations) => {
    const events = [
      event('get', 'eve', deployment('web'), { responseObject: web }),
      event('patch', 'eve', deployment('web'), { requestObject, annotations, responseStatus: deniedBy('p') }),
    ];
    const { request, unknown = [] } = await explained(inputs(t, events, policy('p', 'false')));
    const { metadata, spec } = request.object;
    return [
      spec.template.spec.containers.map(({ name, image }) => name + image).join(),
      metadata.finalizers.join(),
      unknown.length,
    ];
  };
  const ofPod = (spec) => ({ spec: { template: { spec } } });
  const order = { '$setElementOrder/containers': [{ name: 'b' }, { name: 'c' }] };
  t.deepEqual(
    await after(
      ofPod({
        ...order,
        containers: [
          { name: 'c', image: 'k' },
          { name: 'a', $patch: 'delete' },
        ],
      }),
    ),
    ['bi,ck', 'a/x,a/y', 0],
  );
  t.deepEqual(await after(ofPod({ containers: [{ name: 'b', image: 'k' }] })), ['ai,bk', 'a/x,a/y', 1]);
  t.deepEqual(await after({ metadata: { '$deleteFromPrimitiveList/finalizers': ['a/x'] } }), ['ai,bi', 'a/y', 0]);
  const remove = [{ op: 'remove', path: '/spec/template/spec/containers/0' }];
  t.deepEqual(await after(remove), ['bi', 'a/x,a/y', 0]);
  const mutated = { 'mutation.webhook.admission.k8s.io/round_0_index_0': '{"webhook":"w","mutated":true}' };
  const patch = { 'patch.webhook.admission.k8s.io/round_0_index_0': JSON.stringify({ webhook: 'w', patch: remove }) };
  t.deepEqual(await after({}, { ...mutated, ...patch }), ['bi', 'a/x,a/y', 0]);
  t.deepEqual(await after({}, mutated), ['ai,bi', 'a/x,a/y', 1]);
});

const LIMITS = (most) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'limits', namespace: 'default' },
  data: { most },
});
const SHOP = namespace('shop', { tier: 'prod' });

function shopCluster(t) {
  const web = deployment('web', 4);
  web.metadata.labels = { team: 'a' };
  web.spec.template.spec.containers[0].image = 'ok/app';
  return liveCluster(t, {
    '/api/v1/namespaces': [SHOP],
    '/api/v1/namespaces/shop': SHOP,
    '/api/v1/configmaps': [LIMITS('3')],
    '/apis/apps/v1/namespaces/shop/deployments/web': web,
  });
}

test("a live object is explained with the cluster's Namespace and params", async (t) => {
  const { file: kubeconfig, requests } = await shopCluster(t);
  const live = { request: 'deploy/web', namespace: 'shop', kubeconfig };
  const withOwnParams = makeProject(t, { 'limits.json': JSON.stringify(LIMITS('100')) });
  t.regex((await explain({ ...live, policies: [POLICIES, withOwnParams] })).response.status.message, /too many: 4$/);
  t.true(requests.every(({ method }) => method === 'GET'));

  const { policies } = inputs(t, [], policy('frozen', 'false', { rule: { operations: ['UPDATE'] } }));
  t.like(await explained({ ...live, policies }), { request: { operation: 'UPDATE' }, response: { allowed: false } });
});

test('the live object stands in for an old one that the log has not shown', async (t) => {
  const { file: kubeconfig } = await shopCluster(t);
  const alone = inputs(
    t,
    DENIED.filter(({ requestURI }) => requestURI.includes('kubectl-label')),
  );
  t.like((await t.throwsAsync(explained(alone))).diagnostics, [{ id: 'log-lacks-object' }]);
  const { request, unknown } = await explained({ ...alone, kubeconfig });
  t.deepEqual(
    [request.oldObject, request.object].map(({ metadata }) => metadata.labels.team),
    ['a', 'b'],
  );
  t.regex(unknown[0], /the object as it is in the cluster now/);
});

const PROJECT = {
  'policies/misc.ts': `import { policy } from 'vapc';
import { Secret } from 'vapc/k8s';
export default policy({ name: 'misc', resources: [Secret], rules: { noPassword: { check: ({ object }) => object.data?.['password'] === undefined, message: 'no' } } });`,
  'policies/shop.ts': `import { policy } from 'vapc';
import { Deployment } from 'vapc/k8s';
export default policy({ name: 'shop-rules', resources: [Deployment], rules: { few: { check: ({ object }) => object.spec.replicas <= 5, message: 'no' } } });`,
};

test('record makes fixtures of denied requests that pass, hold no Secret, and survive a bad line', async (t) => {
  const cwd = makeProject(t, { ...PROJECT, 'audit.log': `nonsense\n${lines(REAL)}` });
  const { auditID } = DENIED.find(({ requestURI }) => requestURI.includes('force=true'));
  const [one] = await record({ root: cwd, sources: [LOG], auditId: auditID, stdout: true });
  t.like(
    parseDocuments(one.text, 'a.yaml').map(({ value }) => value),
    [{ name: 'admin updates deployments shop/web', deny: 'few' }],
  );

  const { code, stdout, stderr } = await vapc(['record', '--audit-log', 'audit.log'], { cwd });
  t.is(code, 2);
  t.regex(stderr, /^audit\.log:1:1 error\[bad-json\]/m);
  t.regex(stderr, /warning\[log-disagrees\]: 5 requests: on the server `shop-rules` denied, and here it does not/);
  const written = stdout
    .trim()
    .split('\n')
    .map((file) => readFileSync(join(cwd, file), 'utf8'));
  t.is(written.length, 2);
  t.notRegex(written.join() + stderr, LEAK);
  const { cases } = JSON.parse((await vapc(['test', '-o', 'json', '--no-solver'], { cwd })).stdout);
  t.true(cases.length >= 4 && cases.every(({ status }) => status === 'passed'));
});

const WITH_PARAMS = {
  'policies/size.ts': `import { policy } from 'vapc';
import { ConfigMap, Deployment } from 'vapc/k8s';
export default policy({ name: 'size', resources: [Deployment], params: ConfigMap,
  paramObjects: [{ metadata: { name: 'limits', namespace: 'default' }, data: { most: '10' } }],
  bindings: [{ paramRef: { name: 'limits', namespace: 'default' }, namespaceSelector: { matchLabels: { tier: 'prod' } } }],
  rules: { few: { check: ({ object, params }) => object.spec.replicas <= Number(params.data?.['most'] ?? '0'), message: 'no' } } });`,
};

test('record takes the Namespace and params of the time from the log, or else from the cluster', async (t) => {
  const web = deployment('web', 4);
  const at = (second) => ({ stageTimestamp: `2025-06-01T10:00:0${second}Z` });
  const stored = (second, resource, object) =>
    event('update', 'root', object, {
      ...at(second),
      objectRef: { apiVersion: 'v1', resource, name: object.metadata.name, namespace: object.metadata.namespace },
      responseObject: object,
    });
  const denied = event('create', 'eve', web, { ...at(3), requestObject: web, responseStatus: deniedBy('size') });
  const admitted = event('create', 'eve', web, { ...at(5), responseObject: web });
  const [shop, low, high] = [
    stored(1, 'namespaces', SHOP),
    stored(2, 'configmaps', LIMITS('3')),
    stored(4, 'configmaps', LIMITS('7')),
  ];
  const root = makeProject(t, WITH_PARAMS);
  const recorded = async (events, options) => {
    const [{ text }] = await record({ root, ...inputs(t, events), stdout: true, ...options });
    return parseDocuments(text, 'a.yaml').map(({ value }) => [value.deny ?? value.expect, value.cluster[1].data.most]);
  };
  t.deepEqual(await recorded([shop, low, denied, high, admitted]), [
    ['few', '3'],
    ['allow', '7'],
  ]);
  const { file: kubeconfig } = await shopCluster(t);
  t.deepEqual(await recorded([denied], { kubeconfig }), [['few', '3']]);
  t.deepEqual(await recorded([high, denied], { kubeconfig }), [['few', '3']], 'later params do not count');
});

test("audit warns where the policies' params replace other ones of the cluster", async (t) => {
  const { file: kubeconfig } = await shopCluster(t);
  const warningsWith = async (most) => {
    const root = makeProject(t, {
      'policies/size.ts': WITH_PARAMS['policies/size.ts'].replace("'10'", `'${most}'`),
      'web.json': JSON.stringify(deployment('web', 2)),
    });
    return (await audit({ root, kubeconfig, paths: [join(root, 'web.json')] })).diagnostics;
  };
  t.like(await warningsWith(10), [{ id: 'cluster-differs', severity: 'warning' }]);
  t.deepEqual(await warningsWith(3), []);
});

test("a live object's deletion is explained where only that reaches a rule", async (t) => {
  const { file: kubeconfig } = await shopCluster(t);
  const guard = policy('guard', "oldObject.metadata.labels.team != 'a'", { rule: { operations: ['DELETE'] } });
  const { policies } = inputs(t, [], [...guard, ...policy('any', 'true')]);
  const live = { request: 'deploy/web', namespace: 'shop', kubeconfig, policies };
  t.like(await explained(live), { request: { operation: 'CREATE' } });
  t.like(await explained({ ...live, policy: ['guard'] }), {
    request: { operation: 'DELETE', name: 'web' },
    response: { allowed: false },
  });
  const emptying = event('deletecollection', 'eve', deployment('web'), { responseStatus: deniedBy('guard') });
  const { diagnostics } = await t.throwsAsync(explained(inputs(t, [emptying], guard)));
  t.regex(diagnostics[0].help, /a whole collection/);
});

test('explain keeps the names of the rules in emitted YAML', async (t) => {
  const fixtures = [
    { name: 'few', object: deployment('web', 5), expect: 'allow' },
    { name: 'many', object: deployment('web', 9), deny: 'few' },
  ];
  const root = makeProject(t, {
    'policies/shop.ts': PROJECT['policies/shop.ts'],
    'fixtures/shop-rules/a.yaml': JSON.stringify({ fixtures }),
    'web.json': JSON.stringify(deployment('web', 9)),
  });
  await build({ root, solver: false });
  const { policies } = await explained({ request: join(root, 'web.json'), policies: [join(root, 'emitted')] });
  t.like(policies, [{ outcome: { deny: ['few'] } }]);
});

test('an event can be piped to explain', async (t) => {
  const cwd = makeProject(t, { 'p.jsonl': lines(policy('shop-rules', 'false')) });
  const { stdout } = await vapc(['explain', '-', '-p', 'p.jsonl'], { cwd, input: lines([DENIED[0]]) });
  t.regex(
    stdout,
    /^CREATE deployments shop\/web, by admin\nrefused: .*: no\nin the log \(.*\): refused: .*bad image\n/,
  );
});

test('params in an API group that does not answer give an error, and no verdict', async (t) => {
  const { file: kubeconfig } = await liveCluster(t, {
    '/apis': { groups: ['apps', 'example.com'].map((name) => ({ name, versions: [{ groupVersion: `${name}/v1` }] })) },
    '/apis/apps/v1/namespaces/shop/deployments/web': deployment('web'),
  });
  const spec = { paramKind: { apiVersion: 'example.com/v1', kind: 'Limits' } };
  const { policies } = inputs(t, [], policy('p', 'true', { spec }));
  const asking = (request) => explained({ request, namespace: 'shop', kubeconfig, policies });
  await t.throwsAsync(asking('deploy/web'), { message: /^example\.com\/v1 did not answer/ });
  await t.throwsAsync(asking('limits/web'), { message: /unless in example\.com\/v1, which did not answer/ });
});
