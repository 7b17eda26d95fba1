import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test from 'ava';
import { readDocuments } from '#base';
import { parseKubernetesVersion } from '#k8s/api';
import { Catalogue, withDefaults } from '#k8s/schema';
import { builtinRbac } from '#k8s/admission';
import { Admission, validateBinding, validatePolicy } from '#targets';
import { audit, build, diff, explain, lint, replay } from 'vapc/commands';
import { codeBlocks } from '../support/docs.js';
import { makeProject } from '../support/project.js';
import { binding, object, policy, rule } from './support.js';

const PODS = { resourceRules: [rule({ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] })] };
const pod = (spec) => object('v1', 'Pod', { name: 'web' }, { spec: { containers: [{ name: 'a' }], ...spec } });
const GROUPED = pod({ schedulingGroup: { podGroupName: 'g' } });
const creation = (group, resource, created) => ({
  uid: '1',
  operation: 'CREATE',
  kind: { group, version: 'v1', kind: created.kind },
  resource: { group, version: 'v1', resource },
  name: created.metadata.name,
  userInfo: { username: 'a' },
  object: created,
});
const review = (created) =>
  object('admission.k8s.io/v1', 'AdmissionReview', undefined, { request: creation('', 'pods', created) });
const podPolicy = (expression) =>
  JSON.stringify(
    object('v1', 'List', {}, { items: [policy({ matchConstraints: PODS, validations: [expression] }), binding()] }),
  );

/** Gives a function from a file's name to its path. */
function folder(t, created = GROUPED, expression = '!has(object.spec.schedulingGroup)') {
  const root = makeProject(t, {
    'policy.json': podPolicy(expression),
    'open.json': podPolicy('true'),
    'pod.json': JSON.stringify(created),
    'review.json': JSON.stringify(review(created)),
  });
  return (name) => join(root, name);
}

/** The messages of the warnings that a command gives, either way. */
async function warningsOf(command, options) {
  const heard = [];
  const result = await command({ ...options, onWarning: (warning) => heard.push(warning) });
  return [...heard, ...(result.diagnostics ?? [])]
    .filter(({ severity }) => severity === 'warning')
    .map(({ message }) => message);
}

const readers = (at) => [
  [audit, { policies: [at('policy.json')], paths: [at('pod.json')] }],
  [explain, { policies: [at('policy.json')], request: at('pod.json') }],
  [replay, { policies: [at('policy.json')], paths: [at('review.json')] }],
];

test('a field that the target lacks is reported with the release that has it', async (t) => {
  for (const [command, options] of readers(folder(t))) {
    t.deepEqual(await warningsOf(command, options), [
      'Pod has no field `spec.schedulingGroup` in Kubernetes 1.34: it came in 1.36',
    ]);
  }
  const [[, options]] = readers(folder(t, pod({ workloadRef: { name: 'w' } })));
  t.deepEqual(await warningsOf(audit, { ...options, kubernetes: '1.36' }), [
    'Pod has no field `spec.workloadRef` in Kubernetes 1.36: only 1.35 has it',
  ]);
});

test('a field of the target is judged, and its gate is named where no server has kept it', async (t) => {
  const [[, auditing], , [, replaying]] = readers(folder(t));
  t.regex(
    (await warningsOf(audit, { ...auditing, kubernetes: '1.36' })).join(),
    /^Kubernetes 1.36 drops .* gate GenericWorkload/,
  );
  t.deepEqual(await warningsOf(replay, { ...replaying, kubernetes: '1.36' }), []);
  t.like(await replay({ ...replaying, kubernetes: '1.36' }), [{ response: { allowed: false } }]);
});

test('a field that no release has is reported', async (t) => {
  const [auditing, , replaying] = readers(folder(t, pod({ hostPid: true })));
  const said = 'Pod has no field `spec.hostPid` in any release from 1.30 to 1.37; it is judged';
  t.deepEqual(await warningsOf(...auditing), [`${said} without it`]);
  t.deepEqual(await warningsOf(...replaying), [`${said} as written`]);
});

test("an unknown field in an audit log's request is reported", async (t) => {
  const objectRef = { apiVersion: 'v1', resource: 'pods', namespace: 'a', name: 'web' };
  const event = { kind: 'Event', apiVersion: 'audit.k8s.io/v1', verb: 'create', user: { username: 'a' }, objectRef };
  const root = makeProject(t, { 'audit.jsonl': JSON.stringify({ ...event, requestObject: pod({ later: true }) }) });
  const options = { policies: [folder(t)('policy.json')], auditLog: [join(root, 'audit.jsonl')] };
  t.regex((await warningsOf(audit, options)).join(), /no field `spec.later` in any release .* without it/);
});

test.serial('diff finds a difference in a later field, and says where the target lacks it', async (t) => {
  const at = folder(t);
  const options = { old: at('policy.json'), new: at('open.json') };
  t.like(await diff({ ...options, kubernetes: '1.36' }), [{ relation: 'looser' }]);
  t.regex((await warningsOf(diff, options)).join(), /schedulingGroup.*came in 1.36/);
});

test('lint reports a guarded read of a later field only under a named target', async (t) => {
  const found = async (at, kubernetes) =>
    (await lint({ paths: [at('policy.json')], kubernetes }))
      .filter(({ message }) => message.includes('came in 1.36'))
      .map(({ id }) => id);
  const guarded = folder(t);
  t.deepEqual(
    [await found(guarded), await found(guarded, '1.35'), await found(guarded, '1.36')],
    [[], ['not-in-release'], []],
  );
  t.deepEqual(await found(folder(t, GROUPED, 'size(object.spec.schedulingGroup) > 0')), ['unguarded-field']);
});

test('a version after the newest known gives one warning', async (t) => {
  for (const [command, options] of readers(folder(t, pod()))) {
    t.deepEqual(await warningsOf(command, { ...options, kubernetes: '1.99' }), [
      'the option `kubernetes` gives Kubernetes 1.99, which vapc does not know, so 1.37 is used',
    ]);
    t.deepEqual(await warningsOf(command, { ...options, kubernetes: 'v1.37.2' }), []);
  }
  await t.throwsAsync(replay({ paths: [], policies: [], kubernetes: 'latest' }), { message: /must be a version/ });
  t.is(parseKubernetesVersion('v1.35.2-eks-4f2c+x'), '1.35');
});

test("a command that reads a cluster takes the server's version", async (t) => {
  let gitVersion;
  const server = createServer(({ url }, response) => {
    const body = { '/version': { gitVersion }, '/api': { versions: [] }, '/apis': { groups: [] } }[url] ?? {
      resources: [],
    };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close().closeAllConnections());
  const config = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [
      { name: 'c', cluster: { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true } },
    ],
    users: [{ name: 'u', user: {} }],
  };
  const [[, options]] = readers(folder(t, GROUPED, 'true'));
  const kubeconfig = join(makeProject(t, { config: JSON.stringify(config) }), 'config');
  const on = (version, more) => ((gitVersion = version), warningsOf(audit, { ...options, kubeconfig, ...more }));
  t.regex((await on('v1.35.1-gke.100')).join(), /in Kubernetes 1.35: it came in 1.36$/);
  t.deepEqual(await on('v1.36.0'), []);
  t.deepEqual(await on('v1.40.0'), ['the server gives Kubernetes v1.40.0, which vapc does not know, so 1.37 is used']);
  t.regex((await on('v1.36.0', { kubernetes: '1.33' })).join(), /in Kubernetes 1.33/);
});

test('built-in roles follow the release, and have nothing of a fork', async (t) => {
  const rulesOf = (release, name) =>
    JSON.stringify(
      builtinRbac(release).find(({ kind, metadata }) => kind === 'ClusterRole' && metadata.name === name)?.rules ?? [],
    );
  for (const [before, from, role, word] of [
    ['1.34', '1.35', 'system:aggregate-to-view', 'events.k8s.io'],
    ['1.35', '1.36', 'system:kube-scheduler', 'resourceclaims/binding'],
    ['1.36', '1.37', 'system:node', 'podcertificaterequests'],
  ]) {
    t.deepEqual(
      [before, from].map((release) => rulesOf(release, role).includes(word)),
      [false, true],
    );
    t.is(JSON.stringify(builtinRbac(from)).match(/openshift|service-ca-|selinux-conflicts|slices\/restricted/g), null);
  }
  const [, , [, options]] = readers(folder(t, pod(), "authorizer.path('/x').check('get').allowed()"));
  t.regex(
    (await warningsOf(replay, { ...options, kubernetes: '1.37' })).join(),
    /roles of Kubernetes 1.37 are derived/,
  );
});

test('defaults follow the release', (t) => {
  const catalogue = new Catalogue();
  const named = (apiVersion, kind, spec) => object(apiVersion, kind, { name: 'a' }, { spec });
  for (const [before, from, written, read, value] of [
    [
      '1.34',
      '1.35',
      pod({ volumes: [{ name: 'v', image: { reference: 'x' } }] }),
      (o) => o.spec.volumes[0].image.pullPolicy,
      'Always',
    ],
    ['1.36', '1.37', named('apps/v1', 'StatefulSet', {}), (o) => o.spec.updateStrategy.rollingUpdate.maxUnavailable, 1],
    ['1.36', '1.37', named('storage.k8s.io/v1', 'CSIDriver', {}), (o) => o.spec.preventPodSchedulingIfMissing, false],
    ['1.36', '1.37', named('autoscaling/v2', 'HorizontalPodAutoscaler', {}), (o) => o.metadata.generation, 1],
  ]) {
    t.deepEqual(
      [before, from].map((kubernetes) => read(withDefaults(written, { catalogue, kubernetes }))),
      [undefined, value],
    );
  }
});

test('from 1.37 the audit annotation lists up to 50 failures', (t) => {
  const listed = (kubernetes) => {
    const policies = [policy({ matchConstraints: PODS, validations: Array(60).fill('false') })];
    const admission = new Admission({ policies, bindings: [binding({ validationActions: ['Audit'] })], kubernetes });
    const [text] = Object.values(admission.admit(creation('', 'pods', pod())).auditAnnotations);
    return JSON.parse(text).map(({ expressionIndex }) => expressionIndex);
  };
  t.deepEqual(listed('1.36'), [0]);
  t.deepEqual(listed('1.37'), [...Array(50).keys()]);
});

const STATIC = 'guard.static.k8s.io';

function denierOf(names, kubernetes, request) {
  const matchConstraints = { resourceRules: [rule({ apiGroups: ['*'], resources: ['*'] })] };
  const policies = names.map((name) => policy({ name, matchConstraints }));
  const admission = new Admission({
    policies,
    bindings: names.map((name) => binding({ name, policyName: name })),
    kubernetes,
  });
  return [admission.admit(request), admission.trace(request).response]
    .map(({ status }) => status?.message.split("'")[1])
    .join();
}

test('only a static policy sees policies, and static ones run first', (t) => {
  const ofPolicy = creation('admissionregistration.k8s.io', 'validatingadmissionpolicies', policy());
  const ofReview = creation(
    'authentication.k8s.io',
    'tokenreviews',
    object('authentication.k8s.io/v1', 'TokenReview', {}),
  );
  t.is(denierOf(['p', STATIC], '1.37', ofPolicy), `${STATIC},${STATIC}`);
  t.is(denierOf(['p'], '1.37', ofPolicy), ',');
  t.is(denierOf([STATIC], '1.36', ofPolicy), ',');
  t.is(denierOf([STATIC], '1.37', ofReview), ',');
  t.is(denierOf(['p', `z${STATIC}`, STATIC], '1.37', creation('', 'pods', pod())), `${STATIC},${STATIC}`);
});

test('a static policy takes no params, and is bound only by a static binding', (t) => {
  const paths = (problems) => problems.map(({ path }) => path.join('.'));
  const withParams = policy({ name: STATIC, paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } });
  t.deepEqual(paths(validatePolicy(withParams, '1.37')), ['spec.paramKind']);
  t.deepEqual(validatePolicy(withParams, '1.36'), []);
  const paramRef = { name: 'a', parameterNotFoundAction: 'Deny' };
  t.deepEqual(paths(validateBinding(binding({ name: STATIC, policyName: STATIC, paramRef }), '1.37')), [
    'spec.paramRef',
  ]);
  t.deepEqual(paths(validateBinding(binding({ name: STATIC }), '1.37')), ['spec.policyName']);
  t.deepEqual(paths(validateBinding(binding({ policyName: STATIC }), '1.37')), ['spec.policyName']);
});

test("the docs' static policy builds into a directory that the server can read", async (t) => {
  const { code } = codeBlocks('docs/rollout.md').find((block) => block.code.includes('.static.k8s.io'));
  const fixtures = [
    { name: 'a tenant', oldObject: binding(), deny: 'onlyPlatform' },
    {
      name: 'the platform team',
      object: policy(),
      as: { username: 'a', groups: ['platform-admins'] },
      expect: 'allow',
    },
  ];
  const root = makeProject(t, {
    'vapc.config.ts': "export default { kubernetes: '1.38' };",
    'policies/guard.ts': code.replace('  rules:', "  bindings: [{}, { actions: ['Audit'] }],\n  rules:"),
    'fixtures/guard-policies.static.k8s.io/all.json': JSON.stringify({ fixtures }),
  });
  t.deepEqual(await warningsOf(build, { root, solver: false }), [
    'the config gives Kubernetes 1.38, which vapc does not know, so 1.37 is used',
  ]);
  const directory = join(root, 'emitted/static');
  t.deepEqual(readdirSync(directory), ['guard-policies.static.k8s.io.yaml']);
  t.deepEqual(
    readDocuments(directory).map(({ value }) => value.metadata.name.replace('.static.k8s.io', '*')),
    ['guard-policies*', 'guard-policies*', 'guard-policies-2*'],
  );
  t.false(existsSync(join(root, 'emitted/guard-policies.static.k8s.io.yaml')));
  t.deepEqual(await lint({ paths: [directory], kubernetes: '1.37' }), []);
  const at = folder(t, pod());
  const reading = (...policies) => warningsOf(replay, { policies, paths: [at('review.json')], kubernetes: '1.37' });
  t.regex((await reading(join(root, 'emitted'), at('open.json'))).join(), /static policies in .* are left out/);
  t.deepEqual(await reading(join(root, 'emitted'), directory), []);
  t.deepEqual((await lint({ paths: [directory] })).map(({ id }) => id).slice(0, 2), ['not-static', 'never-matches']);
});

test("a fixture's field that the target lacks is a warning", async (t) => {
  const fixtures = [
    { name: 'plain', object: pod(), expect: 'allow' },
    { name: 'named', object: pod({ hostnameOverride: 'a' }), deny: 'r' },
  ];
  const root = makeProject(t, {
    'policies/p.ts': `import { policy } from 'vapc';
      import { Pod } from 'vapc/k8s';
      export default policy({ name: 'p', resources: [Pod], rules: {
        r: { check: ({ object }) => object.spec.hostnameOverride === undefined, message: 'no' } } });`,
    'fixtures/p/all.json': JSON.stringify({ fixtures }),
  });
  const said = async (kubernetes) =>
    (await warningsOf(build, { root, kubernetes, solver: false })).filter((text) => text.includes('came in'));
  t.deepEqual(await said(), []);
  t.deepEqual(await said('1.33'), [
    '`object.spec.hostnameOverride` is never there: Kubernetes 1.33 has no such field, and it came in 1.34',
    'Pod has no field `spec.hostnameOverride` in Kubernetes 1.33: it came in 1.34',
  ]);
});
