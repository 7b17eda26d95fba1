import test from 'ava';
import { documentOf } from '#base';
import { Cluster } from '#k8s/admission';
import { Admission } from '#targets';
import { resolveConfig } from '#analysis/project';
import { checkRollout, releaseOf } from '#tools/emit';
import { filesOf } from '../support/docs.js';
import { compiled, WIDE_PROJECT } from './project.js';

let project;
const configOf = (settings) => resolveConfig(settings, project.config.root);
const messages = (...args) => checkRollout(...args).map(({ severity, id, message }) => `${severity}[${id}] ${message}`);
const limit = () => project.policies.find(({ definition }) => definition.name === 'replica-limit');
const limitWith = (changes) => ({ ...limit(), definition: { ...limit().definition, ...changes } });
const overriding = (name, override) => configOf({ environments: { prod: { policies: { [name]: override } } } });

test.serial("the docs' project passes its checks", async (t) => {
  project = await compiled(t, WIDE_PROJECT);
  t.deepEqual(checkRollout(project.policies, project.config), []);
});

test('Audit and Warn deny nothing: no broken rule, no error, no missing param and no missing CRD', (t) => {
  const request = (group, kind, resource, labels, rest) => ({
    operation: 'CREATE',
    kind: { group, version: 'v1', kind },
    resource: { group, version: 'v1', resource },
    name: 'x',
    namespace: 'shop',
    object: { kind, metadata: { name: 'x', namespace: 'shop', labels }, ...rest },
  });
  const deployment = (replicas) => request('apps', 'Deployment', 'deployments', {}, { spec: { replicas } });
  const everything = () => true;
  const troubles = [
    [deployment(11), everything],
    [request('', 'Secret', 'secrets', { one: 'yes' }), everything],
    [deployment(1), ({ kind }) => kind !== 'Limits'],
    [deployment(1), () => false],
  ];
  const verdicts = (environment) => {
    const { crds, units } = releaseOf(project.policies, project.config, environment);
    const manifests = {
      policies: units.map((unit) => unit.manifest),
      bindings: units.flatMap((unit) => unit.bindings),
    };
    return troubles.map(([sent, isInstalled]) => {
      const objects = [...crds, ...units.flatMap((unit) => unit.params)].filter(isInstalled);
      const cluster = new Cluster(objects.map((object) => documentOf(object, { file: 'cluster' })));
      return new Admission({ ...manifests, cluster }).admit(sent);
    });
  };
  t.deepEqual(
    verdicts().map(({ allowed }) => allowed),
    [false, false, false, false],
  );
  for (const stage of ['audit', 'warn'])
    t.deepEqual(
      verdicts(stage).map(({ allowed }) => allowed),
      [true, true, true, true],
    );
  t.regex(verdicts('warn')[0].warnings[0], /at most 10 replicas/);
});

test('a policy that is written to warn fails closed once an environment has it deny', async (t) => {
  const source = filesOf('docs/rollout.md')['policies/replica-limit.ts'].replace(
    '[{ paramRef',
    "[{ actions: ['Warn'], paramRef",
  );
  const { policies } = await compiled(t, { 'policies/p.ts': source });
  const [{ manifest, bindings }] = releaseOf(
    policies,
    configOf({ environments: { prod: { actions: ['Deny'] } } }),
    'prod',
  ).units;
  t.is(manifest.spec.failurePolicy, 'Fail');
  t.like(bindings[0].spec, { validationActions: ['Deny'], paramRef: { parameterNotFoundAction: 'Deny' } });
});

test('an exception is warned of from 14 days before its last day, and fails after it', (t) => {
  const at = (time) => messages([limit()], configOf({}), new Date(time));
  const subject = 'replica-limit: the exception from rule `withinLimit` for namespace batch';
  t.deepEqual(at('2099-03-16T23:59:59Z'), []);
  t.deepEqual(at('2099-03-17T00:00:00Z'), [
    `warning[exception-expiring] ${subject} ends in 14 days, on 2099-03-31; after that the build fails`,
  ]);
  t.regex(at('2099-03-31T23:59:59Z')[0], /^warning.* ends today/);
  t.deepEqual(at('2099-04-01T00:00:00Z'), [`error[exception-expired] ${subject} ended on 2099-03-31`]);
});

test('an end date has to be a real day', (t) => {
  for (const until of ['2099-02-30', '2099-13-01', '31/03/2099', '2099-03-31T00:00:00Z', undefined, new Date()]) {
    const policy = limitWith({ exceptions: [{ ...limit().definition.exceptions[0], until }] });
    t.regex(messages([policy], configOf({}))[0], /^error\[exception-date\] .* has no valid end date$/);
  }
});

for (const [title, name, override, message] of [
  ['an unknown policy', 'replica-limt', {}, /there is no policy `replica-limt`$/],
  ['an unknown binding', 'kustomization', { bindings: { three: {} } }, /there is no binding `three`$/],
  [
    'Deny with Warn',
    'replica-limit',
    { actions: ['Deny', 'Warn'] },
    /would refuse the binding replica-limit: spec.validationActions/,
  ],
  ['no action', 'replica-limit', { actions: [] }, /would refuse the binding/],
  [
    'stages that share a failure policy',
    'kustomization',
    { bindings: { one: { actions: ['Warn'] } } },
    /^warning\[mixed-stage\]/,
  ],
]) {
  test(`an environment with ${title} is reported`, (t) => {
    const found = messages(project.policies, overriding(name, override));
    t.is(found.length, 1);
    t.regex(found[0], message);
  });
}

for (const [fields, message] of [
  [{ spec: { maxReplicas: '5' } }, '`spec.maxReplicas` must be an integer'],
  [{ spec: { maxReplica: 5 } }, '`spec.maxReplica` is no field'],
  [{ spec: { maxReplicas: null } }, '`spec.maxReplicas` is required'],
  [{ metadata: { name: 'a', namespace: 'n' } }, '`metadata.namespace` must be left out, as the kind is cluster-scoped'],
]) {
  test(`a param object is refused where ${message}`, (t) => {
    const paramObjects = [{ metadata: { name: 'a' }, spec: { maxReplicas: 5 }, ...fields }];
    const refusal = [`error[param-object] Limits a: ${message}`];
    t.deepEqual(messages([limit()], overriding('replica-limit', { paramObjects })), refusal);
    t.deepEqual(messages([limitWith({ paramObjects })], configOf({})), refusal);
  });
}

test("a param object has to keep its schema's bounds", (t) => {
  const schema = {
    properties: {
      spec: { properties: { maxReplicas: { minimum: 10, exclusiveMinimum: true, maximum: 5, enum: [1] } } },
    },
  };
  t.deepEqual(
    messages([limitWith({ params: { ...limit().definition.params, schema } })], configOf({})).map(
      (text) => text.split('` ')[1],
    ),
    ['must be one of 1', 'must be more than 10', 'must be at most 5'],
  );
});

test('policies share an equal param object, and cannot have two versions of one', (t) => {
  const twin = (changes) => ({
    ...limitWith({ name: 'twin', ...changes }),
    manifest: { ...limit().manifest, metadata: { name: 'twin' } },
  });
  const { crds, units } = releaseOf([twin({}), limit()], configOf({}));
  t.deepEqual([crds.length, ...units.map(({ params }) => params.length)], [1, 1, 0]);
  t.deepEqual(messages([limit(), twin({})], configOf({})), []);
  const paramObjects = [{ metadata: { name: 'standard' }, spec: { maxReplicas: 1 } }];
  t.deepEqual(messages([limit(), twin({ paramObjects })], configOf({})), [
    'error[param-conflict] twin has another version of Limits standard',
  ]);
});
