import test from 'ava';
import { documentOf } from '#base';
import { compareWithCluster } from '#tools/cluster';
import { mockCluster } from './connection/mock-server.js';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const served = (resource, kind, scope) => ({ resource, responseKind: { kind }, scope });
const aggregated = (...items) => ({ body: { kind: 'APIGroupDiscoveryList', items } });
const group = (name, resources, freshness) => ({
  metadata: { name },
  versions: [{ version: 'v1', resources, freshness }],
});
const list = (kind, ...items) => ({ body: { apiVersion: 'v1', kind: `${kind}List`, items } });
const SETTINGS = { metadata: { name: 'settings', namespace: 'policy', labels: { use: 'yes' } } };

/** What status says of a cluster whose one binding has this `paramRef`. */
async function findings(
  t,
  paramRef,
  { type = 'v1 ConfigMap', failurePolicy = 'Fail', labels = { 'vapc/generated': 'true' } } = {},
) {
  const [apiVersion, kind] = type.split(' ');
  const answers = {
    '/api': aggregated(
      group('', [served('configmaps', 'ConfigMap', 'Namespaced'), served('secrets', 'Secret', 'Namespaced')]),
    ),
    '/apis': aggregated(group('g', [served('limits', 'Limits', 'Cluster')]), group('stale', [], 'Stale')),
    [`${ADMISSION}/validatingadmissionpolicies`]: list('ValidatingAdmissionPolicy', {
      metadata: { name: 'p' },
      spec: { failurePolicy, paramKind: { apiVersion, kind } },
    }),
    [`${ADMISSION}/validatingadmissionpolicybindings`]: list('ValidatingAdmissionPolicyBinding', {
      metadata: { name: 'b', labels },
      spec: { policyName: 'p', paramRef: { parameterNotFoundAction: 'Deny', ...paramRef } },
    }),
    '/api/v1/namespaces/policy/configmaps': list('ConfigMap', SETTINGS),
    '/api/v1/namespaces/policy/configmaps/settings': { body: SETTINGS },
    '/api/v1/configmaps metadata.name=settings': list('ConfigMap', SETTINGS),
    '/api/v1/configmaps metadata.name=gone': list('ConfigMap'),
    '/api/v1/namespaces/policy/secrets/settings': { status: 403 },
  };
  const { connection } = await mockCluster(
    t,
    ({ path, query }) => answers[`${path} ${query.fieldSelector ?? ''}`.trim()] ?? { status: 404 },
  );
  const warnings = [];
  const statuses = await compareWithCluster(connection, [], { labels: {}, warn: (warning) => warnings.push(warning) });
  return [...statuses.flatMap(({ diagnostics }) => diagnostics), ...warnings]
    .filter(({ id }) => id !== 'cluster-extra')
    .map(({ severity, message }) => `${severity} ${message}`)
    .join('\n');
}

const inPolicy = (more) => ({ namespace: 'policy', ...more });
const labelled = (use) => inPolicy({ selector: { matchLabels: { use } } });

for (const [title, paramRef, options, pattern] of [
  ['params by name', inPolicy({ name: 'settings' }), {}, /^$/],
  ['params by label', labelled('yes'), {}, /^$/],
  ['params in some namespace', { name: 'settings' }, {}, /^$/],
  ['no params, which it allows', inPolicy({ name: 'gone', parameterNotFoundAction: 'Allow' }), {}, /^$/],
  ['no params, which its policy ignores', inPolicy({ name: 'gone' }), { failurePolicy: 'Ignore' }, /^$/],
  [
    'no params of its name',
    inPolicy({ name: 'gone' }),
    {},
    /^error .* b denies every request .*there is no ConfigMap policy\/gone$/,
  ],
  ['no params with its labels', labelled('no'), {}, /^error .*no ConfigMap in policy has the labels/],
  ['no params in any namespace', { name: 'gone' }, {}, /^error .*no namespace has a ConfigMap gone$/],
  [
    'a kind that is not served',
    { name: 'a', parameterNotFoundAction: 'Allow' },
    { type: 'h/v1 Limits' },
    /^error .*does not serve Limits/,
  ],
  [
    'a namespace for a kind that has none',
    inPolicy({ name: 'a' }),
    { type: 'g/v1 Limits' },
    /^error .*a Limits has none$/,
  ],
  ['a stale API group', { name: 'a' }, { type: 'stale/v1 Limits' }, /^error cannot tell .*stale\/v1 did not answer$/],
  ['params that may not be read', inPolicy({ name: 'settings' }), { type: 'v1 Secret' }, /^warning cannot tell .*403/],
  ['no params, and another owner', inPolicy({ name: 'gone' }), { labels: {} }, /^warning .*denies every request/],
]) {
  test(`status on a binding with ${title}`, async (t) => t.regex(await findings(t, paramRef, options), pattern));
}

test('status does not advise deleting a policy that a parent kustomization may have renamed', async (t) => {
  const named = (name) => ({ metadata: { name, labels: { 'vapc/generated': 'true' } }, spec: {} });
  const answers = {
    [`${ADMISSION}/validatingadmissionpolicies`]: list('ValidatingAdmissionPolicy', named('team-maps'), named('old')),
    [`${ADMISSION}/validatingadmissionpolicybindings`]: list('ValidatingAdmissionPolicyBinding'),
  };
  const { connection } = await mockCluster(t, ({ path }) => answers[path] ?? { status: 404 });
  const emitted = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicy',
    ...named('maps'),
  };
  const [, renamed, old] = await compareWithCluster(connection, [documentOf(emitted, { file: 'a.yaml' })], {
    labels: {},
  });
  t.regex(renamed.diagnostics[0].help, /^it may be maps, renamed .* keep it/);
  t.regex(old.diagnostics[0].help, /^delete it/);
});
