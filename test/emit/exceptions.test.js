import test from 'ava';
import { join } from 'node:path';
import { policy } from 'vapc';
import { ConfigMap, Deployment, Pod, PodExec } from 'vapc/k8s';
import { workloads } from 'vapc/rules';
import { admit } from 'vapc/testing';
import { allDiagnostics, readDocuments } from '#base';
import { readExceptions } from '#analysis/project';
import { checkRollout, releaseOf } from '#tools/emit';
import { loadProject } from '#commands/build/project';
import { testProject } from '#commands/build/test';
import { filesOf } from '../support/docs.js';
import { makeProject } from '../support/project.js';
import { emitted } from './project.js';

const excepting = (subject, resources = workloads, more = {}) =>
  policy({
    name: 'closed',
    resources,
    rules: { closed: { check: ({ request }) => request.dryRun } },
    exceptions: [{ rule: 'closed', subject, reason: 'a test', until: '2099-01-01', ...more }],
  });
const spec = { containers: [{ name: 'app', image: 'app' }] };
const API_VERSIONS = { Pod: 'v1', ConfigMap: 'v1', Job: 'batch/v1', CronJob: 'batch/v1' };
function object(kind, name, metadata = {}, labels = {}) {
  const template = { metadata: { labels }, spec };
  const specs = {
    Pod: spec,
    ConfigMap: undefined,
    CronJob: { schedule: '@daily', jobTemplate: { spec: { template } } },
  };
  const content = kind in specs ? specs[kind] : { selector: {}, template };
  const apiVersion = API_VERSIONS[kind] ?? 'apps/v1';
  return { apiVersion, kind, metadata: { name, namespace: 'shop', ...metadata }, ...(content && { spec: content }) };
}
const podOf = (kind, name, controller = true) =>
  object('Pod', `${name.slice(0, 57)}-x7k2p`, {
    ownerReferences: [{ apiVersion: 'v1', kind, name, uid: '1', controller }],
  });

async function verdicts(t, subject, admitted, denied) {
  for (const [allowed, requests] of [
    [true, admitted],
    [false, denied],
  ]) {
    for (const request of requests)
      t.like(await admit(subject, request), { allowed, matched: true }, JSON.stringify(request));
  }
}

test("a workload's name covers what it makes, and not its neighbours", async (t) => {
  await verdicts(
    t,
    excepting({ namespace: 'shop', name: 'web' }),
    [
      object('Deployment', 'web'),
      object('ReplicaSet', 'web-796c9d687c'),
      object('Job', 'web-29970000'),
      podOf('ReplicaSet', 'web-796c9d687c'),
      podOf('Job', 'web-29970000'),
      ...['StatefulSet', 'DaemonSet', 'Job'].map((kind) => podOf(kind, 'web')),
    ],
    [
      object('Deployment', 'web', { namespace: 'blog' }),
      object('Deployment', 'web-796c9d687c'),
      object('ReplicaSet', 'web-admin-796c9d687c'),
      object('ReplicaSet', 'web-db'),
      object('Job', 'web-20260131'),
      object('Pod', 'web-0'),
      podOf('ReplicaSet', 'web-admin-796c9d687c'),
      podOf('StatefulSet', 'web-bcdf'),
      podOf('StatefulSet', 'web', false),
    ],
  );
  await verdicts(t, excepting({ name: 'a.b' }), [podOf('ReplicaSet', 'a.b-4567')], [podOf('ReplicaSet', 'axb-4567')]);
});

test('names that are cut are still covered', async (t) => {
  const [long, longest] = ['a'.repeat(70), 'a'.repeat(253)];
  const [own, other] = [long, `${long.slice(1)}b`].map((name) => podOf('ReplicaSet', `${name}-796c9d687c`));
  await verdicts(t, excepting({ namePrefix: long }), [own], [other]);
  await verdicts(t, excepting({ name: longest }), [podOf('ReplicaSet', `${longest.slice(0, 242)}-796c9d687c`)], [own]);
});

test('a prefix is the start of a name, also in a request that has no metadata', async (t) => {
  const exec = (name) => ({ object: { apiVersion: 'v1', kind: 'PodExecOptions' }, request: { name } });
  await verdicts(
    t,
    excepting({ namePrefix: 'old-' }, [Pod, PodExec]),
    [object('Pod', 'old-app'), exec('old-app')],
    [object('Pod', 'bold-app', { generateName: 'old-' }), exec('new-app')],
  );
});

test("labels are a workload's own, unless the policy also judges its Pods", async (t) => {
  const labels = { legacy: 'yes' };
  const [own, ofTemplate] = [object('Deployment', 'a', { labels }), object('Deployment', 'a', {}, labels)];
  await verdicts(t, excepting({ labels }, [Deployment]), [own], [ofTemplate]);
  await verdicts(
    t,
    excepting({ labels }),
    [ofTemplate, object('CronJob', 'a', {}, labels), object('Pod', 'a', { labels })],
    [own, object('CronJob', 'a', { labels }), object('Pod', 'a', { labels: { legacy: 'no' } })],
  );
  const inShop = (metadata) => ({
    object: object('ConfigMap', 'a', { labels }),
    cluster: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', ...metadata } }],
  });
  await verdicts(t, excepting({ namespaceLabels: labels }, [ConfigMap]), [inShop({ labels })], [inShop({})]);
});

test("controllers stand in for a subject's user only where the policy sees every workload", async (t) => {
  const by = (as, made) => ({ as, object: made });
  const ofController = by('serviceaccount kube-system/replicaset-controller', podOf('ReplicaSet', 'web-796c9d687c'));
  const subject = { user: 'alice', name: 'web' };
  await verdicts(
    t,
    excepting(subject),
    [by('user alice', object('Deployment', 'web')), ofController],
    [by('user bob', object('Deployment', 'web')), by('user bob', ofController.object)],
  );
  await verdicts(t, excepting(subject, [Pod]), [], [ofController]);
  await verdicts(t, excepting({ user: 'alice' }), [], [ofController]);
});

test('a subject or a list of environments that would be for everyone is refused', async (t) => {
  for (const [subject, more, message] of [
    [{ namespace: 'a', namePrefix: '' }, {}, /start of a name/],
    [{ namePrefix: 'old-*' }, {}, /no `\*`/],
    [{ labels: {} }, {}, /at least one label/],
    [{ labels: { a: undefined } }, {}, /at least one label/],
    [{ user: 'a' }, { environments: [] }, /at least one environment/],
    [{ user: 'a' }, { environment: 'staging' }, /unknown field `environment`/],
  ])
    await t.throwsAsync(admit(excepting(subject, [Pod], more), object('Pod', 'a')), { message });
});

const DOCS = filesOf('docs/exceptions.md');
const docsWith = (t, file, from, to) =>
  loadProject({ root: makeProject(t, { ...DOCS, [file]: DOCS[file].replace(from, to) }), typeCheck: false });

test("the docs' exception for staging is tested, and is emitted and recorded only there", async (t) => {
  const project = await loadProject({ root: makeProject(t, DOCS) });
  const result = await testProject(project, { solver: false });
  t.deepEqual([result.cases.length, allDiagnostics(result)], [4, []]);
  t.like((await testProject(project, { name: 'in staging' })).cases, [{ status: 'passed' }]);

  for (const [environment, count] of [
    [undefined, 1],
    ['production', 1],
    ['staging', 2],
  ]) {
    const [{ manifest }] = releaseOf(project.policies, project.config, environment).units;
    t.is(readExceptions(manifest.metadata.annotations['vapc/exceptions']).length, count);
    t.is(JSON.stringify(manifest.spec).includes('trial-'), count === 2);
  }
  const directory = await emitted(t, project);
  const trial = object('Pod', 'trial-db');
  t.true(
    (
      await admit(
        readDocuments(join(directory, 'overlays/staging')).map(({ value }) => value),
        trial,
      )
    ).allowed,
  );
  t.false((await admit(join(directory, 'overlays/production'), trial)).allowed);
  t.like(checkRollout(project.policies, project.config, new Date('2099-02-01')), [
    {
      message:
        'registry: the exception from rule `ours` for namespace shop, namePrefix trial- in staging ended on 2099-01-31',
    },
  ]);
});

test("cel-js gives its opinion on a fixture of an environment's exceptions too", async (t) => {
  const project = await loadProject({ root: makeProject(t, filesOf('docs/exceptions.md')), typeCheck: false });
  const { cases, secondOpinion } = await testProject(project, { solver: false });
  t.true(cases.some(({ name }) => name === 'a trial in staging'));
  t.like(secondOpinion, { agreed: cases.length, disagreed: 0 });
});

test("an environment's exception can fail a fixture and refute an invariant", async (t) => {
  const invariant = `invariants: { noTrials: { denies: ({ object }) => object.kind === 'Pod' && object.metadata.name === 'trial-db' && !object.metadata.ownerReferences && object.spec.hostPID === true } },`;
  const rules = `rules: { ours: { check: ({ object }) => object.kind !== 'Pod' || !object.spec.hostPID } }, ${invariant}`;
  const project = await docsWith(
    t,
    'policies/registry.ts',
    /resources: workloads,\n.*/,
    `resources: [workloads[0]], ${rules}`,
  );
  const { invariants } = await testProject(project, {});
  t.deepEqual(
    invariants.map(({ name, answer }) => `${name}: ${answer}`),
    ['invariant noTrials: proved', 'invariant noTrials with the exceptions of staging: refuted'],
  );
  const other = await docsWith(t, 'policies/registry.ts', "'trial-'", "'test-'");
  const { cases } = await testProject(other, { solver: false });
  t.deepEqual(
    cases.filter(({ status }) => status === 'failed').map(({ name }) => name),
    ['a trial in staging'],
  );
});

test('an unknown environment is an error, and a `*` in a name a warning', async (t) => {
  const { policies, config } = await docsWith(t, 'policies/registry.ts', /'web'([^]*)'staging'/, "'web-*'$1'stagin'");
  t.like(checkRollout(policies, config), [
    { id: 'exception-wildcard', severity: 'warning' },
    { id: 'environment', severity: 'error', help: 'did you mean `staging`?' },
  ]);
  const project = await docsWith(t, 'fixtures/registry/pods.yaml', 'Of: staging', 'Of: production');
  await t.throwsAsync(testProject(project, {}), { message: /no exception for the environment `production`/ });
});

test('a field of a subject that is undefined, or an invalid label, is a warning', async (t) => {
  const subject = "namespace: undefined, name: 'web', labels: { 'a b': 'c', tier: 'old' }";
  const { policies, config } = await docsWith(t, 'policies/registry.ts', "namespace: 'shop', name: 'web'", subject);
  const found = checkRollout(policies, config);
  t.deepEqual(
    found.map(({ id, severity, message }) => [id, severity, /, (`.*)/.exec(message)[1]]),
    [
      ['exception-subject', 'warning', '`namespace` is undefined, so the exception holds for any namespace'],
      ['exception-subject', 'warning', '`a b=c` is no valid label, so the exception covers nothing'],
    ],
  );
});

test("a mutation's exception knows a Pod by its generateName, and can be for one environment", async (t) => {
  const { policies, config } = await loadProject({
    typeCheck: false,
    root: makeProject(t, {
      'vapc.config.ts': "export default { kubernetes: '1.34', environments: { dev: {} } };",
      'policies/a.ts': `import { mutation } from 'vapc';
        import { Pod } from 'vapc/k8s';
        export default mutation({ name: 'a', resources: [Pod], steps: { pid({ object }) { object.spec.hostPID = true; } },
          exceptions: [{ step: 'pid', subject: { namePrefix: 'old-' }, environments: ['dev'], reason: 'a', until: '2099-01-01' }] });`,
    }),
  });
  const isChanged = async (environment, generateName) => {
    const [{ manifest, bindings }] = releaseOf(policies, config, environment).units;
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { generateName, namespace: 'shop' }, spec };
    return (await admit([manifest, ...bindings], pod, { kubernetes: '1.34' })).object !== undefined;
  };
  t.deepEqual(
    [await isChanged('dev', 'old-'), await isChanged('dev', 'new-'), await isChanged(undefined, 'old-')],
    [false, true, true],
  );
});
