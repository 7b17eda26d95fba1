import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { clusterPolicy, creationOf, importKyverno } from './kyverno-support.js';

const matching = (resources, more) => ({ any: [{ resources, ...more }] });
const deny = (key, operator, value) => ({ deny: { conditions: { all: [{ key, operator, value }] } } });
const needsTeam = { pattern: { metadata: { labels: { team: '?*' } } } };
const ofConfig = { match: matching({ kinds: ['ConfigMap'] }) };
const HOSTILE = '`${process.exit(3)}` \\ \'" */';

const pod = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { containers: [{ name: 'app', image: 'web:1' }], ...spec },
});
const deployment = ({ metadata: { labels, ...metadata }, spec }) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
  spec: { selector: {}, template: { metadata: { labels }, spec } },
});
const config = (metadata = {}, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'c', namespace: 'shop', ...metadata },
  ...(data && { data }),
});
const updateOf = (oldObject, object) => creationOf(object, { operation: 'UPDATE', oldObject });

const MANIFESTS = [
  clusterPolicy(
    'team',
    [{ name: 'needs-team', validate: { message: 'no team in {{ request.object.metadata.name }}', ...needsTeam } }],
    {},
    {
      annotations: {
        'policies.kyverno.io/severity': 'High',
        'policies.kyverno.io/title': 'Team',
        'policies.kyverno.io/description': 'Each Pod has a `team`.\n',
        'policies.kyverno.io/category': 'Labels',
      },
    },
  ),
  {
    apiVersion: 'kyverno.io/v2',
    kind: 'PolicyException',
    metadata: { name: 'ops' },
    spec: {
      exceptions: [{ policyName: 'team', ruleNames: ['needs-team'] }],
      match: matching({ namespaces: ['ops*'] }),
    },
  },
  clusterPolicy('strict', [
    { ...ofConfig, generate: { clone: {} }, validate: { allowExistingViolations: false, ...needsTeam } },
  ]),
  clusterPolicy('selected', [
    { match: matching({ kinds: ['ConfigMap'], selector: { matchLabels: { tier: 'prod' } } }), validate: needsTeam },
  ]),
  clusterPolicy('mode', [{ ...ofConfig, validate: deny('{{ request.object.data.mode }}', 'Equals', 'debug') }]),
  clusterPolicy('lenient', [{ ...ofConfig, validate: deny('{{ request.object.data.mode }}', 'Equals', 'debug') }], {
    failurePolicy: 'Ignore',
  }),
  clusterPolicy('frozen', [
    {
      match: matching({ kinds: ['ConfigMap'], operations: ['UPDATE'] }),
      exclude: { any: [{ subjects: [{ kind: 'Group', name: 'sre' }] }] },
      validate: deny('{{ request.object.data }}', 'NotEquals', '{{ request.oldObject.data }}'),
    },
  ]),
  clusterPolicy('named', [{ ...ofConfig, validate: needsTeam }], {
    validationFailureActionOverrides: [{ action: 'Audit', namespaces: ['dev'] }],
  }),
  clusterPolicy('wild', [
    {
      ...ofConfig,
      validate: {
        ...needsTeam,
        failureAction: 'Audit',
        failureActionOverrides: [{ action: 'Enforce', namespaces: ['prod-*'] }],
      },
    },
  ]),
  clusterPolicy('labelled-namespace', [
    {
      match: matching({ kinds: ['ConfigMap'], namespaceSelector: { matchLabels: { tier: 'prod' } } }),
      validate: needsTeam,
    },
  ]),
  { ...clusterPolicy('local', [{ ...ofConfig, validate: needsTeam }], {}, { namespace: 'shop' }), kind: 'Policy' },
  clusterPolicy('teams', [
    {
      match: matching({ kinds: ['Pod'], operations: ['CREATE'] }),
      context: [{ name: 'known', configMap: { name: 'teams', namespace: 'ops' } }],
      validate: deny("{{ request.object.metadata.labels.team || '' }}", 'AnyNotIn', '{{ known.data.names }}'),
    },
  ]),
  config({ name: 'teams', namespace: 'ops' }, { names: '["web", "db"]' }),
  clusterPolicy('standard', [
    {
      validate: {
        podSecurity: {
          level: 'baseline',
          version: 'v1.30',
          exclude: [{ controlName: 'Host Namespaces' }, { controlName: 'Privileged Containers', images: ['cni*'] }],
        },
      },
    },
  ]),
  clusterPolicy('hostile', [
    {
      ...ofConfig,
      name: HOSTILE,
      validate: { message: `${HOSTILE} {{ request.namespace }}`, pattern: { data: { [HOSTILE]: `${HOSTILE}?` } } },
    },
  ]),
  clusterPolicy('mixed', [
    { ...ofConfig, validate: needsTeam },
    {
      ...ofConfig,
      context: [{ name: 'pods', apiCall: { urlPath: '/api/v1/pods' } }],
      validate: deny('{{ pods }}', 'Equals', 1),
    },
    { ...ofConfig, exclude: { any: [{ clusterRoles: ['admin'] }] }, validate: needsTeam },
    { ...ofConfig, validate: deny('{{ time_now() }}', 'Equals', 1) },
    { ...ofConfig, validate: deny('{{ request.object.[ }}', 'Equals', 1) },
    { match: { any: 'ConfigMap' }, validate: needsTeam },
    { ...ofConfig, generate: { kind: 'Secret' } },
  ]),
];

const directory = mkdtempSync(join(tmpdir(), 'vapc-kyverno-'));
const { imported, compiled, admissionFor } = await importKyverno(MANIFESTS, directory);
test.after.always(() => rmSync(directory, { recursive: true }));

const allows = (name, requests, cluster) =>
  requests.map((one) => admissionFor(name, cluster).admit(one.operation ? one : creationOf(one)).allowed);
const original = (name) => imported.originals.find((one) => one.name === name);

test('a Pod rule covers workloads, and keeps its name, message and annotations', (t) => {
  const owned = pod({}, { labels: { team: 'web' } });
  t.deepEqual(allows('team', [pod(), deployment(pod()), owned, deployment(owned)]), [false, false, true, true]);
  t.regex(admissionFor('team').admit(creationOf(deployment(pod()))).status.message, /no team in web$/);
  t.like(original('team').imported, [
    { rule: 'needs-team', became: [{ file: 'team.ts', policy: 'team', rule: 'needsTeam' }] },
  ]);
  t.like(compiled[0].definition, { description: 'Team: Each Pod has a `team`.', severity: 'high' });
  t.deepEqual(compiled[0].definition.annotations, { 'policies.kyverno.io/category': 'Labels' });
});

test('an exception covers workloads only if it names the generated rule', (t) => {
  const excused = pod({}, { namespace: 'ops-1' });
  t.deepEqual(allows('team', [excused, deployment(excused)]), [true, false]);
});

test('an existing violation can be updated, if the stored object was matched too', (t) => {
  const [bad, good] = [config({ labels: { tier: 'prod' } }), config({ labels: { tier: 'prod', team: 'a' } })];
  t.deepEqual(allows('selected', [updateOf(bad, bad), updateOf(good, bad), updateOf(config(), bad)]), [
    true,
    false,
    false,
  ]);
  t.deepEqual(allows('strict', [updateOf(bad, bad), updateOf(bad, good)]), [false, true]);
});

test('a missing variable is an error, which no earlier violation excuses', (t) => {
  const [debug, plain, empty] = [config({}, { mode: 'debug' }), config({}, { mode: 'a' }), config()];
  t.deepEqual(
    allows('mode', [debug, plain, empty, updateOf(empty, empty), updateOf(empty, debug), updateOf(debug, debug)]),
    [false, true, false, false, false, true],
  );
  t.deepEqual(allows('lenient', [debug, empty]), [false, true]);
});

test('a deny also refuses a deletion, with a warning', (t) => {
  const deletionOf = (oldObject) => creationOf(oldObject, { operation: 'DELETE', object: null, oldObject });
  t.deepEqual(allows('mode', [config({}, { mode: 'debug' }), config({}, { mode: 'a' })].map(deletionOf)), [
    false,
    true,
  ]);
  t.true(imported.diagnostics.some(({ message }) => message.includes('can also refuse a DELETE')));
});

test('a rule can compare with the old object, and exclude callers', (t) => {
  const [before, after] = [config({}, { a: '1' }), config({}, { a: '2' })];
  const bySre = { ...updateOf(before, after), userInfo: { username: 'ada', groups: ['sre'] } };
  t.deepEqual(allows('frozen', [updateOf(before, before), updateOf(before, after), bySre]), [true, false, true]);
});

test('overrides, selectors and a namespaced Policy decide by namespace', (t) => {
  const within = (...names) => names.map((namespace) => config({ namespace }));
  t.deepEqual(allows('named', within('dev', 'shop')), [true, false]);
  t.deepEqual(allows('wild', within('dev', 'prod-1')), [true, false]);
  for (const name of ['named', 'wild'])
    t.truthy(admissionFor(name).admit(creationOf(config({ namespace: 'dev' }))).auditAnnotations);
  t.deepEqual(allows('local', within('dev', 'shop')), [true, false]);
  const shop = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { tier: 'prod' } } };
  t.deepEqual(allows('labelled-namespace', within('dev', 'shop'), [shop]), [true, false]);
});

test('a ConfigMap becomes params, and its JSON array a list', (t) => {
  t.deepEqual(
    allows(
      'teams',
      ['db', 'other'].map((team) => pod({}, { labels: { team } })),
    ),
    [true, false],
  );
});

test('podSecurity keeps its exclusions', (t) => {
  const privileged = (image) => pod({ containers: [{ name: 'a', image, securityContext: { privileged: true } }] });
  t.deepEqual(
    allows('standard', [
      pod({ hostPID: true }),
      privileged('cni:1'),
      privileged('web:1'),
      deployment(privileged('web:1')),
    ]),
    [true, true, false, false],
  );
  t.regex(
    admissionFor('standard').admit(creationOf(privileged('web:1'))).status.message,
    /baseline is not met: privileged$/,
  );
});

test('podSecurity forbids a host in a probe at any version, as Kyverno does', (t) => {
  const livenessProbe = { httpGet: { host: 'example.com', port: 80 } };
  t.deepEqual(allows('standard', [pod({ containers: [{ name: 'a', image: 'a', livenessProbe }] })]), [false]);
});

test('text stays text', (t) => {
  t.deepEqual(allows('hostile', [config({}, { [HOSTILE]: `${HOSTILE}!` }), config({}, { [HOSTILE]: HOSTILE })]), [
    true,
    false,
  ]);
  t.true(admissionFor('hostile').admit(creationOf(config())).status.message.endsWith(`${HOSTILE} shop`));
});

test('each rule that cannot be imported is named with its reason, and the others are imported', (t) => {
  const { imported: kept, leftOut } = original('mixed');
  t.deepEqual(
    kept.map(({ rule }) => rule),
    ['r0'],
  );
  const reasons = [
    /looks up other objects/,
    /caller's roles/,
    /no clock/,
    /cannot read the JMESPath/,
    /`any` has to be a list/,
    /creates other objects/,
  ];
  t.is(leftOut.length, reasons.length);
  reasons.forEach((reason, i) => t.regex(leftOut[i].reason, reason));
  t.is(imported.diagnostics.filter(({ severity }) => severity === 'error').length, reasons.length);
});
