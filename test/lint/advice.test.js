/** Follows the help of each finding. The finding has to go, and what the policy is there to deny has to stay denied. */
import test from 'ava';
import { admit } from 'vapc/testing';
import { node, serviceAccount } from '#authoring';
import { lint } from '#commands/lint';
import { makeProject } from '../support/project.js';
import { crd, findings, manifests, rule } from './support.js';

const COLLECTOR = serviceAccount('kube-system/generic-garbage-collector');
const object = (kind, metadata = {}, rest = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'a', namespace: 'shop', ...metadata },
  ...rest,
});
const pod = (spec, metadata) =>
  object('Pod', metadata, { spec: { containers: [{ name: 'c', image: 'a/b' }], ...spec } });
const configMap = (metadata, data = { key: 'x' }) => object('ConfigMap', metadata, { data });
const quoted = (help) => [...help.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** `follow` gives the changes that the help asks for. `denied` must be denied afterwards, and `allowed` no longer. */
function advice(title, id, policy, follow, { denied = [], allowed = [] }) {
  test(`${id}: ${title}`, async (t) => {
    const finding = findings(policy).find((one) => one.id === id);
    t.truthy(finding);
    const followed = { ...policy, ...follow(finding.help) };
    const isLeft = (one) => one.id === id || one.severity === 'error' || one.id === 'bypass-cleanup';
    t.deepEqual(findings(followed).filter(isLeft), []);
    for (const request of denied) {
      const { allowed, status } = await admit(manifests(followed), request);
      t.false(allowed, JSON.stringify(request));
      t.notRegex(status?.message ?? '', /resulted in error/);
    }
    for (const request of allowed) {
      t.false((await admit(manifests(policy), request)).allowed);
      t.true((await admit(manifests(followed), request)).allowed, JSON.stringify(request));
    }
  });
}

const owner = { apiVersion: 'v1', kind: 'Secret', name: 'o', uid: 'u' };
const dying = { deletionTimestamp: '2025-01-01T00:00:00Z' };
const held = { finalizers: ['example.com/hold'] };
const owned = { ownerReferences: [owner] };
const update = (before, after, more) => ({ oldObject: configMap(before), object: configMap(after), ...more });
const cleanup = {
  allowed: [update(owned, {}, { as: COLLECTOR })],
  denied: [
    { oldObject: configMap({ ...dying, ...held }, {}), object: configMap({ ...dying, ...held }) },
    { oldObject: configMap({ ...dying, ...held }, {}), object: configMap(dying) },
    update({ ...dying, ...held }, { ...dying, labels: { a: 'b' } }),
    update({ ...dying, ...held }, { ...dying, ...owned }),
    update(held, {}),
    update(owned, {}),
    { oldObject: configMap(owned, {}), object: configMap(), as: COLLECTOR },
    { object: configMap() },
  ],
};
const noKey = { on: rule('configmaps'), check: '!has(object.?data.key)' };
const asCondition = (help) => ({ when: help.slice(help.indexOf('\n') + 1) });
const finalized = update({ ...dying, ...held }, dying);

advice('the condition', 'lockout-finalizers', noKey, asCondition, {
  ...cleanup,
  allowed: [...cleanup.allowed, finalized],
});
for (const id of ['lockout-orphaning', 'bypass-cleanup']) {
  advice('the condition', id, { ...noKey, when: '!has(object.metadata.deletionTimestamp)' }, asCondition, cleanup);
}

test('a rule that protects a finalizer is kept apart from the condition', (t) => {
  const protects =
    "oldObject == null || !('a/b' in oldObject.metadata.?finalizers.orValue([])) || has(object.metadata.finalizers)";
  const { help } = findings({ ...noKey, check: [noKey.check, protects] }).find(({ id }) => id === 'lockout-finalizers');
  t.regex(help, /^move any rule that protects finalizers/);
});

const unlabelled = { on: rule('*:*'), check: 'has(object.metadata.?labels.team)' };
const asExemption = (help) => ({ when: quoted(help)[0] });
const nodeObject = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n' } };
const lease = { ...object('Lease', { namespace: 'kube-node-lease' }), apiVersion: 'coordination.k8s.io/v1' };
const controller = serviceAccount('kube-system/replicaset-controller');
const systemPod = pod({}, { namespace: 'kube-system' });

advice('only controllers, only there', 'lockout-kube-system', unlabelled, asExemption, {
  allowed: [{ object: systemPod, as: controller }],
  denied: [{ object: systemPod }, { object: pod(), as: controller }, { object: nodeObject, as: controller }],
});
advice('only kubelets, only nodes', 'lockout-nodes', unlabelled, asExemption, {
  allowed: [{ object: nodeObject, as: node('n') }],
  denied: [{ object: nodeObject }, { object: pod(), as: node('n') }],
});
advice('only the cluster, only leases', 'lockout-leases', unlabelled, asExemption, {
  allowed: [{ object: lease, as: node('n') }],
  denied: [{ object: lease }, { object: pod(), as: node('n') }],
});

const paramRef = { name: 'limits', parameterNotFoundAction: 'Deny' };
const withParams = { ...noKey, spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } } };
const apart = {
  binding: { paramRef: { ...paramRef, namespace: 'policy' } },
  objects: [configMap({ name: 'limits', namespace: 'policy' })],
};
const outsidePolicy = {
  namespaceSelector: {
    matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['policy'] }],
  },
};

advice('their own namespace', 'lockout-params', { ...withParams, ...apart }, () => ({ match: outsidePolicy }), {
  denied: [{ object: configMap({ name: 'limits' }) }],
});
advice('their own namespace', 'lockout-namespace-deletion', { ...withParams, binding: { paramRef } }, () => apart, {
  denied: [{ object: configMap() }],
});

for (const [check, part] of [
  ['object.spec.hostAliases.size() < 3'],
  ["!(object.spec.nodeName == 'a')", "object.spec.nodeName == 'a'"],
  ['!object.spec.containers.exists(c, c.tty)', 'c.tty'],
  ["object.spec.containers.all(c, c.name == 'x' || c.ports.size() < 2)", 'c.ports.size() < 2'],
  ["has(object.metadata.labels) && object.metadata.labels['a/b'] != 'x'", "object.metadata.labels['a/b'] != 'x'"],
  ["object.spec.?nodeName.value() != 'a'"],
]) {
  const guarded = (help) => ({ check: check.replace(part ?? check, quoted(help)[0]) });
  advice(check, 'unguarded-field', { check }, guarded, { denied: [{ object: pod({}, { labels: { c: 'd' } }) }] });
}
advice(
  'in a match condition, the policy still applies',
  'unguarded-field',
  { when: "object.spec.nodeName == 'a'", check: 'false' },
  (help) => ({ when: quoted(help)[0] }),
  { denied: [{ object: pod() }] },
);

advice(
  'the stored object',
  'null-object',
  { on: rule('configmaps', ['CREATE', 'DELETE']), check: "object.metadata.name != 'a'" },
  (help) => ({ check: `${quoted(help)[0]}.metadata.name != 'a'` }),
  { denied: [{ oldObject: configMap() }, { object: configMap() }] },
);
advice(
  'only the test that needs the old object',
  'null-object',
  { ...noKey, check: `${noKey.check} && object.?data == oldObject.?data && oldObject.kind != ''` },
  (help) => ({
    check: `${noKey.check} && (${quoted(help)[0]} object.?data == oldObject.?data && oldObject.kind != '')`,
  }),
  { denied: [{ object: configMap() }, { oldObject: configMap(), object: configMap({}, {}) }] },
);

const ofCollection = (oldObject) => ({
  kind: { group: '', version: 'v1', kind: oldObject.kind },
  resource: { group: '', version: 'v1', resource: `${oldObject.kind.toLowerCase()}s` },
  namespace: 'shop',
  operation: 'DELETE',
  userInfo: { username: 'u', groups: [] },
  oldObject,
});
const secrets = rule('secrets', ['DELETE']);
advice(
  'the name of the stored object',
  'bypass-delete-collection',
  { on: [rule('configmaps', ['CREATE', 'DELETE'], { resourceNames: ['a'] }), secrets], check: 'false' },
  (help) => ({
    on: [rule('configmaps', ['CREATE'], { resourceNames: ['a'] }), rule('configmaps', ['DELETE']), secrets],
    when: quoted(help)[0],
  }),
  { denied: [ofCollection(configMap()), { object: configMap() }, { oldObject: object('Secret', { name: 'b' }) }] },
);
advice(
  'in place of request.name',
  'bypass-delete-collection',
  { on: rule('configmaps', ['DELETE']), check: "request.?name.orValue('') != 'a'" },
  (help) => ({ check: `${quoted(help)[0]} != 'a'` }),
  { denied: [ofCollection(configMap()), { oldObject: configMap() }] },
);

const list = (name) => `dyn(object.spec.?${name}.orValue([]))`;
const over = (names, test) => `(${names.map(list).join(' + ')}).all(c, ${test})`;
const [TWO, THREE] = [
  ['containers', 'initContainers'],
  ['containers', 'initContainers', 'ephemeralContainers'],
];
const [LIMITED, TRUSTED] = ['has(c.resources.limits)', "c.image.startsWith('a/')"];
const debugged = rule(['pods', 'pods/ephemeralcontainers']);
const limited = { containers: [{ name: 'c', image: 'a/b', resources: { limits: { cpu: '1' } } }] };
const debug = (image) => ({
  subresource: 'ephemeralcontainers',
  oldObject: pod(limited),
  object: pod({ ...limited, ephemeralContainers: [{ name: 'd', image }] }),
});

advice(
  'two lists for limits, three for the rest',
  'lockout-debug',
  { on: debugged, check: over(THREE, `${LIMITED} && ${TRUSTED}`) },
  () => ({ check: [over(TWO, LIMITED), over(THREE, TRUSTED)] }),
  { allowed: [debug('a/b')], denied: [debug('x/b'), { object: pod() }] },
);
advice(
  'both lists',
  'bypass-init-containers',
  { check: over(['containers'], TRUSTED) },
  () => ({ check: over(TWO, TRUSTED) }),
  {
    denied: [{ object: pod({ initContainers: [{ name: 'i', image: 'x' }] }) }],
  },
);
advice(
  'the subresource',
  'bypass-ephemeral-containers',
  { check: over(TWO, TRUSTED) },
  () => ({ on: debugged, check: over(THREE, TRUSTED) }),
  {
    denied: [debug('x/b')],
  },
);
advice('UPDATE too', 'bypass-update', { ...noKey, on: rule('configmaps', ['CREATE']) }, () => noKey, {
  denied: [update({}, {}), { object: configMap() }],
});
advice(
  'a boolean',
  'constant-comparison',
  { check: "object.spec.?hostPID.orValue(false) != 'true'" },
  (help) => ({ check: `object.spec.?hostPID.orValue(false) != ${quoted(help)[0]}` }),
  { denied: [{ object: pod({ hostPID: true }) }] },
);
advice(
  'the key as it is',
  'never-matches',
  { check: '!has(object.metadata.labels) || !has(object.metadata.labels.a__dot__b__slash__c)' },
  (help) => ({ check: `!has(object.metadata.labels) || !(${quoted(help)[0].replace('…', 'object.metadata.labels')})` }),
  { denied: [{ object: pod({}, { labels: { 'a.b/c': 'x' } }) }] },
);
advice(
  'dyn changes no verdict',
  'type-check',
  { check: `object.spec.containers.all(c, ${LIMITED})` },
  (help) => ({ check: `${quoted(help)[1]}.spec.containers.all(c, ${LIMITED})` }),
  { denied: [{ object: pod() }] },
);

const many = (size) => Array.from({ length: size }, (_, at) => ({ name: `n${at}`, image: 'a/b' }));
const UNIQUE = 'object.spec.containers.all(a, object.spec.containers.exists_one(b, a.name == b.name))';
const may = (verb) => `authorizer.group('').resource('pods').check('${verb}').allowed()`;
const MASTER = { username: 'root', groups: ['system:masters'] };

advice(
  'a bound on the list',
  'cost-limit',
  { check: UNIQUE },
  (help) => ({ check: `size(${quoted(help)[0]}) <= 50 && ${UNIQUE}` }),
  { denied: [{ object: pod({ containers: [...many(1), ...many(1)] }) }, { object: pod({ containers: many(900) }) }] },
);
advice(
  'a variable for each authorizer check',
  'cost-limit',
  { check: ['get', 'list', 'watch'].map(may).join(' && ') },
  () => ({
    variables: { gets: may('get'), lists: may('list'), watches: may('watch') },
    check: 'variables.gets && variables.lists && variables.watches',
  }),
  { denied: [{ object: pod() }], allowed: [{ object: pod(), as: MASTER }] },
);
const inData = (test) => `!has(object.data) || object.data.all(k, ${test})`;
const NO_PASSWORD = inData("!object.data[k].matches('password|secret|token|credential|private-key|passphrase')");
advice(
  'an earlier rule for long text',
  'cost-limit',
  { on: rule('configmaps'), check: NO_PASSWORD },
  () => ({ check: [inData('size(object.data[k]) < 50000'), NO_PASSWORD] }),
  { denied: [{ object: configMap({}, { a: 'token' }) }, { object: configMap({}, { a: 'x'.repeat(900_000) }) }] },
);

const ofApps = (kind, spec) => ({ ...object(kind, {}, { spec }), apiVersion: 'apps/v1' });
const deployment = (replicas, spec) => ofApps('Deployment', { replicas, template: { spec: pod(spec).spec } });
const scale = (spec) => ({ ...object('Scale', {}, { spec }), apiVersion: 'autoscaling/v1' });
const scaling = (spec) => ({
  kind: { group: 'autoscaling', version: 'v1', kind: 'Scale' },
  resource: { group: 'apps', version: 'v1', resource: 'deployments' },
  subResource: 'scale',
  name: 'a',
  namespace: 'shop',
  operation: 'UPDATE',
  userInfo: { username: 'u', groups: [] },
  oldObject: scale({ replicas: 2 }),
  object: scale(spec),
});
advice(
  'the subresource, down to zero',
  'bypass-scale',
  { on: rule('apps:deployments'), check: 'object.spec.replicas >= 2' },
  (help) => ({
    on: [rule('apps:deployments'), rule(`apps:${quoted(help)[0]}`, ['UPDATE'])],
    check: `object.spec.?${quoted(help)[1]}.orValue(0) >= 2`,
  }),
  { denied: [scaling({ replicas: 1 }), scaling({}), { object: deployment(1) }] },
);

const TIER = "object.metadata.?labels.tier.orValue('1')";
const tier = (value) => ({ object: pod({}, { labels: { tier: value } }) });
const converted = (help, name, value) =>
  quoted(help)
    .find((code) => code.startsWith(name))
    .replace('…', value);
advice(
  'a number',
  'type-error',
  { check: `${TIER} > 2` },
  (help) => ({ check: `${converted(help, 'int', TIER)} > 2` }),
  {
    denied: [tier('2'), { object: pod() }],
    allowed: [tier('10')],
  },
);
const CPU = "object.spec.?overhead.cpu.orValue('0')";
const overhead = (cpu) => ({ object: pod({ overhead: { cpu } }) });
advice(
  'a quantity',
  'type-error',
  { check: `${CPU} < 2` },
  (help) => ({ check: `${converted(help, 'quantity', CPU)}.isLessThan(quantity('2'))` }),
  { denied: [overhead('2'), overhead('2500m')], allowed: [overhead('500m')] },
);

advice(
  'the nearest name',
  'unknown-field',
  { check: '!has(object.spec.hostNetwrk)' },
  (help) => ({ check: `!has(object.spec.${quoted(help)[0]})` }),
  { denied: [{ object: pod({ hostNetwork: true }) }] },
);
advice(
  'the items of a list',
  'unknown-field',
  { check: "object.spec.containers.image == 'a/b'" },
  (help) => ({ check: `${quoted(help)[0]}.${quoted(help)[1]}(c, c.image == 'a/b')` }),
  { denied: [{ object: pod({ containers: [...many(1), { name: 'x', image: 'x' }] }) }], allowed: [{ object: pod() }] },
);
advice(
  'a path for each kind',
  'unknown-field',
  { on: [rule('pods'), rule('apps:deployments')], check: 'size(object.spec.containers) < 2' },
  (help) => ({
    check: `size(object.${quoted(help)[0]} == 'Pod' ? object.spec.containers : object.spec.template.spec.containers) < 2`,
  }),
  {
    denied: [{ object: pod({ containers: many(2) }) }, { object: deployment(1, { containers: many(2) }) }],
    allowed: [{ object: deployment(1) }],
  },
);

const keyed = { denied: [{ object: configMap() }] };
advice('a binding', 'no-binding', { ...noKey, binding: null }, (help) => asBinding(quoted(help)[0]), keyed);
advice(
  'the nearest policy',
  'no-policy',
  { ...noKey, name: 'no-keys', binding: { policyName: 'no-keyz' } },
  (help) => ({ binding: { policyName: quoted(help)[0] } }),
  keyed,
);
function asBinding(line) {
  return { binding: Object.fromEntries([line.split(': ')]) };
}
const NAMED = "'bad: ' + object.metadata.name";
advice(
  'the field for CEL',
  'cel-in-message',
  { ...noKey, check: { expression: noKey.check, message: NAMED } },
  (help) => ({ check: { expression: noKey.check, [quoted(help)[0]]: NAMED } }),
  keyed,
);
const inBranch = (test) => `object.metadata.name == 'a' ? ${test} : true`;
advice(
  'hasValue',
  'has-in-branch',
  { check: inBranch('has(object.metadata.?labels.tier)') },
  (help) => ({ check: inBranch(quoted(help)[0].replace('a.?b.?c', 'object.metadata.?labels.?tier')) }),
  { denied: [{ object: pod() }], allowed: [tier('1')] },
);
const widgets = (free) => [crd({ properties: { size: { type: 'integer' }, free: { type: 'object', ...free } } })];
const openCrd = {
  on: rule('example.com:widgets'),
  objects: widgets({ additionalProperties: true }),
  check: '!has(object.spec.size)',
};
const sized = {
  denied: [{ object: { ...object('Widget', {}, { spec: { size: 1 } }), apiVersion: 'example.com/v1' } }],
};
advice(
  'the other spelling',
  'crd-crashes-type-check',
  openCrd,
  (help) => ({ objects: widgets({ [quoted(help)[0].split(':')[0]]: true }) }),
  sized,
);
advice(
  'any version',
  'crd-crashes-type-check',
  openCrd,
  (help) => ({ on: { ...openCrd.on, apiVersions: [quoted(help)[1].slice(1, -1)] } }),
  sized,
);

const matching = (changes) => ({ on: { ...rule('apps:deployments'), ...changes }, check: 'false' });
const created = { denied: [{ object: deployment(1) }] };
for (const [id, title, wrong, right] of [
  ['unknown-resource', 'the plural', { resources: ['Deployment'] }, (help) => ({ resources: quoted(help) })],
  ['unknown-resource', 'the group', { apiGroups: [''] }, (help) => ({ apiGroups: [quoted(help)[1]] })],
  [
    'unknown-resource',
    'the version',
    { apiVersions: ['v2'] },
    (help) => ({ apiVersions: [/^use (\w+)/.exec(help)[1]] }),
  ],
  ['never-matches', 'no scope', { scope: 'Cluster' }, (help) => ({ [quoted(help)[0]]: undefined })],
  ['never-matches', 'the operation', { operations: ['CONNECT'] }, (help) => ({ operations: help.match(/[A-Z]{6,}/g) })],
]) {
  advice(title, id, matching(wrong), (help) => matching({ ...wrong, ...right(help) }), created);
}
advice(
  'the subresource',
  'unknown-resource',
  matching({ resources: ['deployments/scales'] }),
  (help) => matching({ resources: quoted(help) }),
  { denied: [scaling({})] },
);
advice(
  'the kind of the params',
  'unknown-resource',
  { ...noKey, ...apart, match: outsidePolicy, spec: { paramKind: { apiVersion: 'v1', kind: 'Configmap' } } },
  (help) => ({ spec: { paramKind: { apiVersion: quoted(help)[0], kind: /mean (\w+)/.exec(help)[1] } } }),
  keyed,
);

test('the help for TypeScript compiles, and mends what it is for', async (t) => {
  const source = ({
    when = [],
    resources = "only(ConfigMap, { names: ['keep'] })",
    options = '',
  }) => `import { only, policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { containers, notOnlyCleaningUp, workloads } from 'vapc/rules';
export default [
  policy({
    name: 'limits',
    resources: workloads,
    when: { ${when.slice(0, 2).join(', ')} },
    rules: { limited: { check: ({ object }) => containers(object${options}).every((c) => c.resources?.limits?.['memory'] !== undefined) } },
  }),
  policy({ name: 'keep', resources: [${resources}], operations: ['DELETE'], when: { ${when[2] ?? ''} }, rules: { never: { check: ({ oldObject }) => oldObject.data === undefined } } }),
];
`;
  const lintOf = (changes) => lint({ root: makeProject(t, { 'policies/p.ts': source(changes) }) });
  const before = await lintOf({});
  const help = (id) => quoted(before.find((one) => one.id === id).help);
  t.deepEqual(before.map(({ id }) => id).sort(), [
    'bypass-delete-collection',
    'lockout-debug',
    'lockout-finalizers',
    'lockout-kube-system',
  ]);
  const after = await lintOf({
    when: [
      help('lockout-finalizers')[0],
      `notSystem: ${help('lockout-kube-system')[1]}`,
      `named: ${help('bypass-delete-collection')[1]}`,
    ],
    resources: 'ConfigMap',
    options: /^containers\(object(.*)\)$/.exec(help('lockout-debug')[1])[1],
  });
  t.deepEqual(after, []);
});
