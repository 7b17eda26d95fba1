import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments } from '#base';
import { build, importPolicies } from 'vapc/commands';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';
import { clusterPolicy } from './kyverno-support.js';
import { constraint, deployment, pod, template, validatingPolicy } from './migration.js';

const yaml = (...objects) => objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');

async function importInto(t, files) {
  const root = makeProject(t, files);
  const result = await importPolicies({ paths: [join(root, 'old')], root });
  const textOf = (file) => readFileSync(join(root, file), 'utf8');
  return {
    ...result,
    root,
    textOf,
    fixturesOf: (file) => parseDocuments(textOf(`fixtures/${file}`), file).map(({ value }) => value),
    said: (id) => result.diagnostics.filter((one) => one.id === id).map(({ message }) => message),
  };
}

const kyvernoTest = (results, more) => ({
  apiVersion: 'cli.kyverno.io/v1alpha1',
  kind: 'Test',
  policies: ['../policy.yaml'],
  resources: ['objects.yaml'],
  results: results.map(([resource, result, rule]) => ({ policy: 'p', rule, resources: [resource], result })),
  ...more,
});

test.serial("the guide's example prints what the guide shows, and builds", async (t) => {
  const blocks = codeBlocks('docs/migration.md').filter(({ heading }) => heading === 'An example');
  const files = blocks.filter(({ language }) => language === 'yaml').map(({ code }) => [/^# (.*)/.exec(code)[1], code]);
  const cwd = makeProject(t, Object.fromEntries(files));
  const { code, stdout, stderr } = await vapc(['import', 'old'], { cwd });
  const [, shown] = blocks.find(({ language }) => language === 'console').code.split(/^\$ .*\n/m);
  t.deepEqual([code, stdout + stderr.slice(stderr.indexOf('\nImported'))], [1, shown]);
  t.like(await build({ root: cwd }), { ok: true });
});

test.serial("a result of Kyverno's is for one rule, and the values and user go into the request", async (t) => {
  const rule = (name, expression) => ({
    name,
    match: { any: [{ resources: { kinds: ['Pod'], operations: ['CREATE', 'UPDATE'] } }] },
    validate: { failureAction: 'Enforce', pattern: expression },
  });
  const rules = [rule('no-pid', { spec: { '=(hostPID)': false } }), rule('no-ipc', { spec: { '=(hostIPC)': false } })];
  const result = await importInto(t, {
    'old/policy.yaml': yaml({
      apiVersion: 'kyverno.io/v1',
      kind: 'ClusterPolicy',
      metadata: { name: 'p' },
      spec: { rules },
    }),
    'old/.tests/objects.yaml': yaml(
      pod({ hostIPC: true, misspelt: 1 }, { name: 'good' }),
      pod({}, { name: 'changed' }),
      pod({ hostPID: 'yes' }, { name: 'invalid' }),
      deployment({ hostPID: true }),
    ),
    'old/.tests/user.yaml': yaml({ userInfo: { username: 'alice' } }),
    'old/.tests/kyverno-test.yaml': yaml(
      kyvernoTest(
        [
          ['good', 'pass', 'no-pid'],
          ['changed', 'pass', 'no-pid'],
          ['invalid', 'fail', 'no-pid'],
          ['shop/web', 'fail', 'autogen-no-pid'],
        ],
        {
          userinfo: 'user.yaml',
          values: {
            namespaceSelector: [{ name: 'shop', labels: { tier: 'prod' } }],
            policies: [{ name: 'p', resources: [{ name: 'changed', values: { 'request.operation': 'UPDATE' } }] }],
          },
        },
      ),
    ),
  });
  t.like(result.fixturesOf('p/kyverno.yaml'), [
    { name: 'Pod shop/good', as: { username: 'alice' }, deny: 'noIpc', object: { spec: { misspelt: undefined } } },
    { operation: 'UPDATE', expect: 'allow', cluster: [{ metadata: { labels: { tier: 'prod' } } }] },
    { name: 'Deployment shop/web', deny: 'noPid' },
  ]);
  t.regex(result.textOf('fixtures/p/kyverno.yaml'), /# The original test has no result for noIpc\./);
  t.regex(
    result.said('not-imported').join(),
    /the test of Pod shop\/invalid is left out: `spec.hostPID` of a Pod must be/,
  );
  t.like(await build({ root: result.root, solver: false }), { ok: true });
});

test.serial('a result that the imported policy contradicts is never passed in silence', async (t) => {
  const result = await importInto(t, {
    'old/policy.yaml': yaml(validatingPolicy('p', "object.spec.?dnsPolicy.orValue('') == 'ClusterFirst'")),
    'old/t/objects.yaml': yaml(pod(), pod({ dnsPolicy: 'Default' }, { name: 'wrong' })),
    'old/t/kyverno-test.yaml': yaml(
      kyvernoTest([
        ['web', 'fail'],
        ['wrong', 'pass'],
      ]),
    ),
    'old/u/kyverno-test.yaml': yaml(kyvernoTest([['web', 'fail']])),
  });
  t.deepEqual(result.said('test-differs'), [
    'the test expects Pod shop/web to fail p, which holds only without the defaults and the user that an API server adds',
    'the test expects Pod shop/wrong to pass p, and the imported policy does otherwise',
  ]);
  t.regex(result.said('not-imported').join(), /a test is left out/);
  t.deepEqual(result.fixtures.unfinished, ['p']);
  t.like(await build({ root: result.root, solver: false }), { ok: false });
});

test.serial('a gator suite brings its constraint and its cases', async (t) => {
  const expression = "request.operation == 'UPDATE' || !has(variables.anyObject.spec.hostPID)";
  const cases = [
    ['bad', 'yes'],
    ['update', 'no'],
  ].map(([name, violations]) => ({ name, object: `${name}.yaml`, assertions: [{ violations }] }));
  const tests = [{ template: 'template.yaml', constraint: 'constraint.yaml', cases }];
  const result = await importInto(t, {
    'old/kustomization.yaml': 'resources: [template.yaml]',
    'old/template.yaml': yaml(template('Pid', { validations: [{ expression, message: 'pid' }] })),
    'old/constraint.yaml': yaml(constraint('Pid', 'c', { enforcementAction: 'warn' })),
    'old/bad.yaml': yaml(pod({ hostPID: true })),
    'old/update.yaml': yaml({
      kind: 'AdmissionReview',
      request: { operation: 'UPDATE', object: pod({ hostPID: true }) },
    }),
    'old/suite.yaml': yaml({ apiVersion: 'test.gatekeeper.sh/v1alpha1', kind: 'Suite', tests }),
  });
  t.like(result.fixturesOf('c/gator.yaml'), [
    { name: 'bad', warn: 'pid' },
    { name: 'update', operation: 'UPDATE', expect: 'allow' },
  ]);
  t.deepEqual(result.fixtures, { fromTests: 2, generated: 0, unfinished: [] });
});

test.serial('with no tests, import gives a build its fixtures, its acceptances and its release', async (t) => {
  const old = yaml(
    validatingPolicy('fails', 'object.spec.volumes.map(v, v.name).isSorted()', {
      autogen: { podControllers: { controllers: [] } },
    }),
    validatingPolicy('misspelt', '[object.spec.hostNetwrk].isSorted() || has(object.spec.hostPID)'),
    validatingPolicy('newer', 'object.spec.containers.transformMap(i, c, c.name).size() < 2'),
  );
  const result = await importInto(t, { 'old/policies.yaml': old });
  t.like(result, { needsSetting: false, fixtures: { fromTests: 0 } });
  t.regex(result.textOf('vapc.config.ts'), /kubernetes: '1\.33'/);
  t.regex(result.textOf('policies/misspelt.ts'), /'unknown-field': 'imported as it was: .*hostNetwrk/);
  t.regex(result.said('imported-fault').join(), /fails: the rule `no` fails: no such key: volumes/);
  t.true(result.fixturesOf('fails/generated.yaml').every(({ name }) => name.startsWith('generated: ')));
  t.deepEqual(result.fixtures.unfinished, ['misspelt']);

  const existing = await importInto(t, { 'old/policies.yaml': old, 'policies/mine.ts': '' });
  t.deepEqual([existing.needsSetting, existsSync(join(existing.root, 'vapc.config.ts'))], [true, false]);
});

test.serial(
  'what stops a build and decides nothing is rewritten, and a rule that denies by an error is not',
  async (t) => {
    const alone = { autogen: { podControllers: { controllers: [] } } };
    const pid = { expression: '!has(object.spec.hostPID)', message: 'pid' };
    const result = await importInto(t, {
      'old/policies.yaml': yaml(
        validatingPolicy('ban', 'false', {
          ...alone,
          matchConditions: [{ name: 'pid', expression: 'has(object.spec.hostPID)' }],
        }),
        validatingPolicy('idle', '', {
          ...alone,
          validations: [{ expression: 'size(object.spec.containers) >= 0', message: 'idle' }, pid],
        }),
        validatingPolicy('errs', '', {
          ...alone,
          validations: [
            { expression: 'object.spec.containers.all(c, c.?securityContext.orValue(true))', message: 'errs' },
            pid,
          ],
        }),
        validatingPolicy('mute', '', { ...alone, validations: [{ ...pid, messageExpression: 'string(object.spec)' }] }),
      ),
    });
    t.like(result.fixturesOf('ban/generated.yaml'), [
      { expect: 'allow' },
      { deny: 'no', object: { spec: { hostPID: true } } },
    ]);
    t.like(
      result.diagnostics.filter(({ id }) => id === 'condition-as-check'),
      [{ notes: [{ message: 'this was done in ban' }] }],
    );
    t.regex(result.textOf('policies/idle.ts'), /no request can break it\.\n {4}\/\/ idle: \{/);
    t.regex(result.textOf('policies/mute.ts'), /\/\/ message: /);
    t.regex(result.textOf('policies/errs.ts'), /^ {4}errs: \{/m);
    t.deepEqual(result.fixtures.unfinished, ['errs']);
  },
);

test.serial('a custom kind with the name of a built-in one keeps its own group', async (t) => {
  const resourceRules = [
    { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['roles'] },
  ];
  const result = await importInto(t, {
    'old/policy.yaml': yaml(
      validatingPolicy('p', "object.metadata.name != 'admin'", { matchConstraints: { resourceRules } }),
    ),
    'old/.t/objects.yaml': yaml({ apiVersion: 'example.com/v1', kind: 'Role', metadata: { name: 'admin' } }),
    'old/.t/kyverno-test.yaml': yaml(kyvernoTest([['admin', 'fail']])),
  });
  t.like(result.fixturesOf('p/kyverno.yaml'), [{ resource: 'example.com/v1/roles', deny: 'no' }]);
});

test.serial('a test that gives an unusable fixture does not stop the other policies', async (t) => {
  const result = await importInto(t, {
    'old/policy.yaml': yaml(...['p', 'q'].map((name) => validatingPolicy(name, '!has(object.spec.hostPID)'))),
    'old/.t/objects.yaml': yaml(pod()),
    'old/.t/params.yaml': yaml({ apiVersion: 'v1', kind: 'ConfigMap', data: 'no name' }),
    'old/.t/kyverno-test.yaml': yaml(kyvernoTest([['web', 'pass']], { paramResources: ['params.yaml'] })),
  });
  t.regex([...result.said('not-imported'), ...result.said('import-unfinished')].join(), /name/);
  t.is(result.fixturesOf('q/generated.yaml').length, 2);
});

test.serial('a ban of a whole kind, an idle policy and mutations that conflict all build as imported', async (t) => {
  const on = (kind, more) => ({ match: { any: [{ resources: { kinds: [kind], ...more } }] } });
  const onCreate = on('ConfigMap', { operations: ['CREATE'] });
  const labelling = (name, key, value) =>
    clusterPolicy(name, [{ ...onCreate, mutate: { patchStrategicMerge: { metadata: { labels: { [key]: value } } } } }]);
  const teams = Array.from({ length: 13 }, (_, i) => labelling(`team-${i + 10}`, 'team', `t${i}`));
  const all = (...conditions) => ({ all: conditions.map(([key, value]) => ({ key, operator: 'Equals', value })) });
  const result = await importInto(t, {
    'old/policies.yaml': yaml(
      clusterPolicy('ban', [{ ...on('Endpoints', { operations: ['CREATE'] }), validate: { deny: {} } }]),
      clusterPolicy('idle', [{ ...onCreate, validate: { deny: { conditions: all(['a', 'b']) } } }]),
      clusterPolicy('not-gold', [
        { ...onCreate, validate: { pattern: { metadata: { '=(labels)': { '=(tier)': '!gold' } } } } },
      ]),
      clusterPolicy('only-new', [
        {
          ...on('Secret'),
          preconditions: all(
            ['{{ request.object.metadata.labels.app }}', 'web'],
            ['{{ request.operation }}', 'CREATE'],
          ),
          mutate: { patchStrategicMerge: { immutable: true } },
        },
      ]),
      labelling('gold', 'tier', 'gold'),
      labelling('silver', 'tier', 'silver'),
      ...teams,
    ),
  });
  const acceptedBy = (name) => result.textOf(`policies/${name}.ts`).match(/(?<=')[\w:-]+(?=': 'imported as)/g);
  t.deepEqual(['ban', 'gold', 'silver', 'team-10'].map(acceptedBy), [
    ['vacuous-rule:r0'],
    ['mutation-denied:not-gold', 'order-dependent:silver'],
    null,
    ['order-dependent'],
  ]);
  t.regex(result.textOf('policies/idle.ts'), /no request can break it\.\n\/\/ export default policy/);
  t.is(result.said('imported-fault').filter((message) => message.startsWith('team-')).length, teams.length);
  t.regex(result.said('kyverno-behaviour').join(), /on UPDATE the rule r0 changes nothing/);
  t.deepEqual(result.fixtures.unfinished, []);
  const built = await build({ root: result.root, solver: false });
  t.deepEqual(
    built.diagnostics.filter(({ severity }) => severity === 'error'),
    [],
  );
});

test.serial(
  'objects beside a policy fill its gaps, and a step that always edits gets an unmatched fixture',
  async (t) => {
    const spec = { background: false };
    const alone = { annotations: { 'pod-policies.kyverno.io/autogen-controllers': 'none' } };
    const pull = { patchStrategicMerge: { spec: { containers: [{ '(name)': '*', imagePullPolicy: 'Always' }] } } };
    const append = { patchesJson6902: '[{op: add, path: /spec/tolerations/-, value: {key: spot, operator: Exists}}]' };
    const result = await importInto(t, {
      'old/pull/policy.yaml': yaml(clusterPolicy('pull', [{ mutate: pull }], spec, alone)),
      'old/pull/.chainsaw-test/pods.yaml': yaml({ kind: 'Test' }, pod({}, { name: 'tagged' })),
      'old/pull/.chainsaw-test/broken.yaml': '{',
      'old/spot/policy.yaml': yaml(clusterPolicy('spot', [{ mutate: append }], spec, alone)),
    });
    t.deepEqual(result.fixtures.unfinished, []);
    t.is(result.fixturesOf('pull/generated.yaml').find(({ becomes }) => becomes).object.metadata.name, 'tagged');
    t.is(result.fixturesOf('spot/generated.yaml').at(-1).expect, 'not-matched');
  },
);

test.serial("what only Kyverno's CLI or a DELETE brings about does not stop a build", async (t) => {
  const on = (kind) => ({ match: { any: [{ resources: { kinds: [kind] } }] } });
  const deny = (key, operator, value) => ({ validate: { deny: { conditions: { all: [{ key, operator, value }] } } } });
  const zoneOf = (object) => `{{ request.${object}.metadata.labels.zone || '' }}`;
  const labels = { keep: 'always' };
  const job = (metadata) => ({
    ...pod(),
    apiVersion: 'batch/v1',
    kind: 'Job',
    spec: { template: { metadata, spec: pod({ restartPolicy: 'Never' }).spec } },
  });
  const annotations = { 'container.apparmor.security.beta.kubernetes.io/app': 'runtime/default' };
  const result = await importInto(t, {
    'old/policy.yaml': yaml(
      clusterPolicy('jobs', [
        { ...on('Job'), mutate: { patchStrategicMerge: { spec: { template: { metadata: { labels } } } } } },
      ]),
      clusterPolicy('admins', [{ ...on('Secret'), ...deny('admins', 'AnyNotIn', '{{ request.userInfo.groups }}') }]),
      clusterPolicy('zone', [{ ...on('Node'), ...deny(zoneOf('object'), 'NotEquals', zoneOf('oldObject')) }]),
      clusterPolicy('armor', [{ mutate: { patchStrategicMerge: { metadata: { annotations } } } }]),
    ),
    'old/.tests/objects.yaml': yaml(job({}), { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'token' } }),
    'old/.tests/patched.yaml': yaml(job({ labels })),
    'old/.tests/kyverno-test.yaml': yaml({
      ...kyvernoTest([]),
      results: [
        {
          policy: 'jobs',
          rule: 'r0',
          kind: 'Job',
          resources: ['web'],
          result: 'pass',
          patchedResources: 'patched.yaml',
        },
        { policy: 'admins', rule: 'r0', kind: 'Secret', resources: ['token'], result: 'pass' },
      ],
    }),
  });
  t.regex(result.said('test-differs').join(), /Job .*web, which differs only in the defaults/);
  t.regex(result.said('not-imported').join(), /Secret token is left out: its result depends on who asks/);
  t.notRegex(result.textOf('policies/zone.ts'), /DELETE/);
  t.regex(result.said('kyverno-behaviour').join(), /r0 is not run on the UPDATE of a Pod/);
  t.deepEqual(
    result.fixtures.unfinished.filter((name) => !name.startsWith('admins')),
    [],
  );
});
