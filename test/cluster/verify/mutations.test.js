/** Mutations on a real server: verify, status and record. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments } from '#base';
import { generateRequests } from '#analysis/checks';
import { OBSTRUCTING_PLUGINS, sendFixtures, startServer } from '#tools/cluster';
import { build } from '#commands/build';
import { loadProject } from '#commands/build/project';
import { record } from '#commands/record';
import { status } from '#commands/status';
import { verify } from '#commands/verify';
import { labelDefault, mutationFiles, mutationProject, checkAt } from '../../checks/mutations.js';
import { writeFiles } from '../../support/project.js';
import { testWithServer } from '../real-server.js';

const API = 'admissionregistration.k8s.io/v1beta1';

const WITH_PARAMS = mutationFiles(
  'hosts',
  `params: ConfigMap, operations: ['CREATE', 'UPDATE'], bindings: [{ paramRef: { name: 'hosts', namespace: 'default' } }],
  when: { wanted: ({ object }) => !object.spec.hostNetwork },
  steps: { mirror({ object, params }) {
    for (const c of object.spec.containers)
      if (c.image?.startsWith('docker.io/')) c.image = c.image.replace('docker.io', params.data?.['host'] ?? 'mirror');
  } },`,
  ...[
    `name: created, becomes: { set: { 'spec.containers[0].image': 'own/web:1' } }`,
    `name: updated, operation: UPDATE, becomes: { set: { 'spec.containers[0].image': 'own/web:1' } }`,
    `name: left, set: { 'spec.containers[0].image': 'quay.io/web:1' }, expect: unchanged`,
    'name: skipped, set: { spec.hostNetwork: true }, expect: not-matched',
  ].map(
    (each) =>
      `${each}, cluster: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: hosts, namespace: default }, data: { host: own } }]`,
  ),
  'name: no params, expect: error',
);

// The server takes no value beside `Exists`. vapc does not know that rule.
const REFUSED = mutationFiles(
  'refused',
  `steps: { spot({ object }) { object.spec.tolerations = [{ key: 'spot', operator: 'Exists', value: 'x' }]; } },`,
  'name: invalid, becomes: { set: { spec.tolerations: [{ key: spot, operator: Exists, value: x }] } }',
);

const GENERATED_NAME =
  'name: generated, remove: metadata.name, set: { metadata.generateName: web- }, becomes: { set: { metadata.labels.team: none } }';

testWithServer('fixtures agree, and a result that the server refuses fails', async (t) => {
  const files = {
    ...labelDefault('team', 'team', 'none'),
    ...WITH_PARAMS,
    ...REFUSED,
    'fixtures/team/b.yaml': `{ object: pod, ${GENERATED_NAME} }`,
  };
  const { cases } = await verify({ root: mutationProject(t, files) });
  const others = cases.filter((each) => each.status !== 'passed' || each.diagnostics?.length);
  t.is(cases.length, 9);
  t.deepEqual(
    others.map(({ name }) => name),
    ['invalid'],
    JSON.stringify(others),
  );
  t.regex(JSON.stringify(others[0]), /refuses it once it is mutated.*value must be empty/);
});

testWithServer('generated requests agree, and status follows what is applied', async (t) => {
  const server = await startServer({ mutations: true, disablePlugins: OBSTRUCTING_PLUGINS });
  t.teardown(() => server.stop());
  const { connection, kubeconfig } = server;
  const root = mutationProject(t, labelDefault('team', 'team', 'none'));
  await build({ root, solver: false });

  const { policies, fixtureFiles } = await loadProject({ root });
  const { fixtures: written, cluster } = fixtureFiles.read(policies).get('team');
  const fixtures = [...generateRequests(policies[0], written, cluster, 20)].map((probe) => ({
    ...written[0],
    ...probe,
  }));
  const { results } = await sendFixtures({
    connection,
    isThrowaway: false,
    policies,
    fixtures,
    warn: ({ message }) => t.fail(message),
  });
  t.true(results.filter(({ differences }) => differences?.length === 0).length >= 10);
  t.deepEqual(
    results.flatMap(({ differences = [] }) => differences),
    [],
  );

  const states = async () => (await status({ root, kubeconfig })).objects.map(({ state }) => state);
  t.deepEqual(await states(), ['missing', 'missing']);
  const [policy, binding] = parseDocuments(readFileSync(join(root, 'emitted/team.yaml'), 'utf8'), 'team.yaml').map(
    ({ value }) => value,
  );
  const create = (plural, body) => connection.expect({ method: 'POST', path: `/apis/${API}/${plural}`, body });
  await create('mutatingadmissionpolicies', policy);
  await create('mutatingadmissionpolicybindings', binding);
  await create('mutatingadmissionpolicies', { ...policy, metadata: { ...policy.metadata, name: 'old' } });
  t.deepEqual(await states(), ['in-sync', 'in-sync', 'extra']);
  writeFiles(root, labelDefault('team', 'team', 'other'));
  await build({ root, solver: false });
  t.deepEqual(await states(), ['differs', 'in-sync', 'extra']);
});

for (const [flags, obstacle] of [
  [[], 'does not serve'],
  [[`--runtime-config=${API}=true`], 'stores a MutatingAdmissionPolicy but does not run it'],
]) {
  testWithServer(`verify says so where the server ${obstacle}`, async (t) => {
    const server = await startServer({ flags });
    t.teardown(() => server.stop());
    const warnings = [];
    const root = mutationProject(t, labelDefault('team', 'team', 'none'));
    const report = await verify({
      root,
      kubeconfig: server.kubeconfig,
      writeToContext: 'throwaway',
      onWarning: (each) => warnings.push(each),
    });
    t.deepEqual(
      report.cases.map((each) => each.status),
      ['skipped', 'skipped'],
    );
    t.deepEqual(
      report.diagnostics.map(({ id }) => id),
      ['skipped'],
    );
    t.regex(warnings[0].message, new RegExp(obstacle));
    t.regex(warnings[0].help, /--feature-gates=MutatingAdmissionPolicy=true --runtime-config=/);
  });
}

test('a recorded fixture says what the object becomes, and holds', async (t) => {
  const pod = `{ apiVersion: v1, kind: Pod, metadata: { name: real, labels: { a.b/c: d } }, spec: { containers: [{ name: a, image: b }] } }`;
  const root = mutationProject(t, { ...labelDefault('team', 'team', 'none'), 'pod.yaml': pod });
  const [{ text }] = await record({ root, sources: [join(root, 'pod.yaml')] });
  t.regex(text, /becomes:\n {2}set:\n {4}metadata.labels.team: none\n/);
  const { cases, text: said } = await checkAt(root);
  t.deepEqual([cases.length, said], [3, '']);
});
