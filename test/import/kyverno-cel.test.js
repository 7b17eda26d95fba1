import test from 'ava';
import { cronJob, deployment, imported, pod, PODS, validatingPolicy } from './migration.js';

const NO_HOST_PID = '!object.spec.?hostPID.orValue(false)';
const BAD = { hostPID: true };

const exception = (policy, expression, spec = {}) => ({
  apiVersion: 'policies.kyverno.io/v1',
  kind: 'PolicyException',
  metadata: { name: `for-${policy}` },
  spec: {
    policyRefs: [{ kind: 'ValidatingPolicy', name: policy }],
    matchConditions: [{ name: 'which', expression }],
    ...spec,
  },
});
const condition = (expression) => ({ matchConditions: [{ name: 'only', expression }] });

const onPods = (more) => ({ any: [{ resources: { kinds: ['Pod'], operations: ['CREATE', 'UPDATE'], ...more } }] });
const clusterPolicy = (name, rule, spec) => ({
  apiVersion: 'kyverno.io/v1',
  kind: 'ClusterPolicy',
  metadata: { name },
  spec: {
    validationFailureAction: 'Enforce',
    rules: [
      {
        name: 'no-host-pid',
        match: onPods(),
        validate: { cel: { expressions: [{ expression: NO_HOST_PID }] } },
        ...rule,
      },
    ],
    ...spec,
  },
});
const NAMED = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });

const DIGEST = `sha256:${'a'.repeat(64)}`;

/** The registry, repository, tag, digest and identifier, as Kyverno 1.17.1 gives them. Null is no valid name. */
const IMAGES = {
  nginx: 'index.docker.io|library/nginx|latest||latest',
  'docker.io/nginx:1.2': 'index.docker.io|library/nginx|1.2||1.2',
  'localhost/ab': 'index.docker.io|localhost/ab|latest||latest',
  'localhost:5000/ab:1': 'localhost:5000|ab|1||1',
  '[::1]:5000/ab': '[::1]:5000|ab|latest||latest',
  'ghcr.io/a/b:v1': 'ghcr.io|a/b|v1||v1',
  [`ab:1@${DIGEST}`]: `index.docker.io|library/ab||${DIGEST}|${DIGEST}`,
  ...Object.fromEntries(
    ['a', 'nginx:', 'Nginx', 'foo:bar/ab', 'ghcr.io/a', 'ab@sha256:12'].map((name) => [name, null]),
  ),
};
const IMAGE = 'object.spec.containers[0].image';
const IMAGE_PARTS = ['registry', 'repository', 'tag', 'digest', 'identifier'].map(
  (part) => `image(${IMAGE}).${part}()`,
);

const REFUSED = {
  "resource.Get('v1', 'configmaps', 'a', 'b') != null": "Kyverno's `resource.Get` looks up other objects",
  "http.Get('/').ok": "Kyverno's `http.Get` calls a web service",
  "image.GetMetadata('a') != null": "Kyverno's `image.GetMetadata` asks a registry",
  'time.now() > time.now()': "Kyverno's `time.now` needs the clock",
  "sha256('a') != ''": "Kyverno's `sha256` has no counterpart",
  "object.kind != 'object.spec'": 'for controllers, Kyverno replaces the text',
  'object.spec.(': 'its CEL cannot be read',
  'unknown(1)': 'an API server would refuse its CEL',
};

let result;
test.before(async () => {
  result = await imported([
    {
      ...validatingPolicy('plain', NO_HOST_PID),
      metadata: {
        name: 'plain',
        annotations: { 'policies.kyverno.io/title': 'Plain', 'policies.kyverno.io/severity': 'moderate' },
      },
    },
    validatingPolicy('cron-only', NO_HOST_PID, { autogen: { podControllers: { controllers: ['cronjobs'] } } }),
    validatingPolicy('selected', NO_HOST_PID, {
      validationActions: ['Audit'],
      matchConstraints: {
        resourceRules: [PODS],
        objectSelector: { matchExpressions: [{ key: 'x', operator: 'DoesNotExist' }] },
      },
    }),
    validatingPolicy('optional-spec', '!object.?spec.?hostPID.orValue(false)'),
    validatingPolicy('in-prod', NO_HOST_PID, condition("namespaceObject.metadata.name == 'prod'")),
    validatingPolicy('lenient', "object.metadata.labels.tier == 'web'", {
      failurePolicy: 'Ignore',
      autogen: { podControllers: { controllers: [] } },
      ...condition("object.metadata.annotations.check == 'yes'"),
    }),
    validatingPolicy('excepted', NO_HOST_PID),
    exception('excepted', "object.metadata.name == 'agent'"),
    validatingPolicy('images', 'object.spec.containers.all(image, image.image in exceptions.allowedImages)'),
    exception('images', "object.metadata.name == 'agent'", { images: ['web:1'] }),
    validatingPolicy('functions', "cel.bind(u, request.userInfo.username, parseServiceAccount(u).Name == 'ci')", {
      variables: [{ name: 'unused', expression: "http.Get('/')" }],
    }),
    {
      ...validatingPolicy('', NO_HOST_PID),
      kind: 'NamespacedValidatingPolicy',
      metadata: { name: 'own', namespace: 'prod' },
    },
    clusterPolicy('rule', { exclude: { any: [{ resources: { namespaces: ['kube-*'] } }] } }),
    {
      apiVersion: 'kyverno.io/v2',
      kind: 'PolicyException',
      metadata: { name: 'agents' },
      spec: { exceptions: [{ policyName: 'rule', ruleNames: ['no-host-pid'] }], match: onPods({ names: ['agent-*'] }) },
    },
    clusterPolicy('overridden', {}, { validationFailureActionOverrides: [{ action: 'Audit', namespaces: ['dev'] }] }),
    clusterPolicy('selector', { match: onPods({ namespaceSelector: NAMED('prod') }) }),
    clusterPolicy('unselected', { exclude: { any: [{ resources: { namespaceSelector: NAMED('dev') } }] } }),
    clusterPolicy('preconditions', {
      celPreconditions: [{ name: 'big', expression: "object.spec.containers[0].image == 'web:1'" }],
      preconditions: { all: [{ key: '{{ request.namespace }}', operator: 'Equals', value: 'shop' }] },
    }),
    validatingPolicy('parts', `[${IMAGE_PARTS}].join('|') == object.spec.hostname`),
    validatingPolicy('valid', `isImage(${IMAGE})`),
    validatingPolicy('unsure', `image(${IMAGE}).tag() != 'x' && math.least(3, size(${IMAGE})) > 0`),
    validatingPolicy('not-default', "object.metadata.namespace != 'default'"),
    validatingPolicy('scan', NO_HOST_PID, { evaluation: { admission: { enabled: false } } }),
    validatingPolicy('broken', NO_HOST_PID, { validations: 'none' }),
    ...Object.keys(REFUSED).map((expression, i) => validatingPolicy(`refused-${i}`, expression)),
  ]);
});

const verdicts = (name, ...requests) => Promise.all(requests.map((request) => result.verdict(name, request)));

test('a policy on Pods covers their controllers, as autogen does', async (t) => {
  const objects = [pod(), pod(BAD), deployment(), deployment(BAD), cronJob(BAD)];
  t.deepEqual(await verdicts('plain', ...objects), ['pass', 'Deny', 'pass', 'Deny', 'Deny']);
  t.deepEqual(await verdicts('cron-only', ...objects), ['pass', 'Deny', 'skip', 'skip', 'Deny']);
  t.deepEqual(await verdicts('selected', ...objects), ['pass', 'Audit', 'skip', 'skip', 'skip']);
  t.deepEqual(await verdicts('optional-spec', ...objects), ['pass', 'Deny', 'pass', 'pass', 'pass']);
  t.like(result.compiled[0].manifest.metadata, {
    name: 'plain',
    annotations: { 'vapc/description': 'Plain', 'policies.kyverno.io/severity': 'moderate' },
  });
});

test('a condition can read the Namespace, and a namespaced policy keeps to its own', async (t) => {
  t.deepEqual(await verdicts('in-prod', pod(BAD), pod(BAD, { namespace: 'prod' })), ['pass', 'Deny']);
  t.deepEqual(await verdicts('own', pod(BAD), pod(BAD, { namespace: 'prod' })), ['skip', 'Deny']);
});

test('Ignore covers an error in a condition, but not one in a validation', async (t) => {
  t.deepEqual(await verdicts('lenient', pod(), pod({}, { annotations: { check: 'yes' } })), ['skip', 'Deny']);
});

test('an exception turns a policy off, or gives it images to allow', async (t) => {
  t.deepEqual(await verdicts('excepted', pod(BAD), pod(BAD, { name: 'agent' })), ['Deny', 'skip']);
  t.deepEqual(await verdicts('images', pod(), pod({}, { name: 'agent' })), ['Deny', 'pass']);
});

test("Kyverno's functions are rewritten where the server can do the same", async (t) => {
  const by = (as) => ({ as, object: pod() });
  t.deepEqual(await verdicts('functions', by('serviceaccount a/ci'), by('serviceaccount ci/a'), by('ci')), [
    'pass',
    'Deny',
    'Deny',
  ]);
});

test('the rest is refused by name', (t) => {
  for (const [i, reason] of Object.values(REFUSED).entries())
    t.is(result.reasonFor(`refused-${i}`).slice(0, reason.length), reason);
  t.regex(result.reasonFor('scan'), /only scans stored objects/);
  t.is(result.reasonFor('broken'), '`spec.validations` must be a list');
});

test("a ClusterPolicy's cel rule keeps its match, exclude and exceptions", async (t) => {
  const objects = [
    pod(),
    pod(BAD),
    cronJob(BAD),
    pod(BAD, { namespace: 'kube-system' }),
    pod(BAD, { name: 'agent-1' }),
  ];
  t.deepEqual(await verdicts('rule', ...objects), ['pass', 'Deny', 'Deny', 'skip', 'skip']);
  const inside = (...namespaces) => namespaces.map((namespace) => pod(BAD, { namespace }));
  t.deepEqual(await verdicts('overridden', ...inside('dev', 'prod')), ['Audit', 'Deny']);
  t.deepEqual(await verdicts('selector', ...inside('dev', 'prod')), ['skip', 'Deny']);
  t.deepEqual(await verdicts('unselected', ...inside('dev', 'prod')), ['skip', 'Deny']);
  const other = deployment({ ...BAD, containers: [{ name: 'app', image: 'db:1' }] });
  t.deepEqual(await verdicts('preconditions', ...inside('dev', 'shop'), deployment(BAD), other), [
    'skip',
    'Deny',
    'Deny',
    'pass',
  ]);
});

test("an image's name is parsed as Kyverno parses it", async (t) => {
  for (const [image, parts] of Object.entries(IMAGES)) {
    const object = pod({ containers: [{ name: 'app', image }], hostname: parts ?? 'none' });
    for (const name of ['parts', 'valid', 'unsure'])
      t.is(await result.verdict(name, object), parts ? 'pass' : 'Deny', `${name} ${image}`);
  }
});

test('a Pod template has no namespace, which refuses a controller in Kyverno too, and import warns of it', async (t) => {
  t.deepEqual(await verdicts('not-default', pod(), deployment()), ['pass', 'Deny']);
  t.is(result.diagnostics.filter(({ message }) => message.includes('namespace of the Pod template')).length, 1);
});
