import test from 'ava';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { admit } from 'vapc/testing';
import { allDiagnostics } from '#base';
import { resolveConfig } from '#analysis/project';
import { coverageOf } from '#analysis/checks';
import { mutate } from '#commands/build/mutants';
import { loadProject } from '#commands/build/project';
import { selectFixtures, testProject } from '#commands/build/test';
import { compile } from '#commands/compile';
import { diff } from '#commands/diff';
import { importPolicies } from '#commands/import';
import { init } from '#commands/init';
import { lint } from '#commands/lint';
import { codeBlocks } from '../support/docs.js';
import { makeProject, run, vapc, writeFiles } from '../support/project.js';

const config = (defaults, rest = '') => `import { defineConfig } from 'vapc';
import { notOnlyCleaningUp } from 'vapc/rules';
export default defineConfig({
  kubernetes: '1.34',
  defaults: { ${defaults} },
  ${rest}
});`;
const SAFE = "when: { notOnlyCleaningUp }, exemptNamespaces: ['kube-system', 'kube-node-lease']";
const IMPORTS = `import { mutation, policy } from 'vapc';
import { ConfigMap, Deployment, DeploymentScale, Namespace, Pod, PodExec } from 'vapc/k8s';
import { inNamespace, notOnlyCleaningUp } from 'vapc/rules';`;
const one = (name, more = '', resources = 'ConfigMap') =>
  `policy({ name: '${name}', resources: [${resources}], rules: { named: { check: ({ request }) => request.name !== 'bad', message: 'no' } }, ${more} })`;
const moduleOf = (...policies) => `${IMPORTS}\nexport default [\n${policies.join(',\n')}];`;
const project = (t, defaults, policies, files = {}) =>
  makeProject(t, { 'vapc.config.ts': config(defaults), 'policies/all.ts': moduleOf(...policies), ...files });
const load = (root) => loadProject({ root, typeCheck: false });
const specsOf = async (root) =>
  Object.fromEntries((await load(root)).policies.map(({ manifest }) => [manifest.metadata.name, manifest.spec]));
const conditionsOf = ({ matchConditions = [] }) => matchConditions.map(({ name }) => name);
const configMap = (namespace, name = 'bad') => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace } });
const FIXTURES = JSON.stringify({
  fixtures: [
    { name: 'good', object: configMap('shop', 'good'), expect: 'allow' },
    { name: 'bad', object: configMap('shop'), deny: 'named' },
    { name: 'updated', operation: 'UPDATE', object: configMap('shop'), deny: 'named' },
  ],
});
const EXEMPT = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['kube-system', 'kube-node-lease'] };

test('defaults are added to what a policy or mutation has, and each can be skipped', async (t) => {
  const specs = await specsOf(
    project(t, `${SAFE}, objectSelector: { matchLabels: { managed: 'yes' } }, skip: { packed: ['exemptNamespaces'] }`, [
      one('plain'),
      one(
        'own',
        "when: { notOnlyCleaningUp: ({ request }) => !request.dryRun }, namespaceSelector: inNamespace('shop')",
      ),
      one('same', 'when: { mine: notOnlyCleaningUp }'),
      one('creating', "operations: ['CREATE']"),
      one('cluster', '', 'Namespace'),
      one('none', 'skipDefaults: true'),
      one('some', "skipDefaults: ['notOnlyCleaningUp', 'objectSelector']"),
      one('packed'),
      `mutation({ name: 'edit', resources: [ConfigMap], operations: ['UPDATE'], steps: { fix({ object }) { object.immutable = true; } } })`,
    ]),
  );
  const managed = { matchExpressions: [{ key: 'managed', operator: 'In', values: ['yes'] }] };
  const [exempt, added] = [{ matchExpressions: [EXEMPT] }, 'defaults.notOnlyCleaningUp'];
  const shop = { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } };
  for (const [name, ...expected] of [
    ['plain', [added], exempt, managed],
    ['own', ['notOnlyCleaningUp', added], { ...shop, ...exempt }, managed],
    ['same', ['mine'], exempt, managed],
    ['creating', [], exempt, managed],
    ['cluster', [added], {}, managed],
    ['none', [], {}, {}],
    ['some', [], exempt, {}],
    ['packed', [added], {}, managed],
    ['edit', [added], exempt, managed],
  ]) {
    const { namespaceSelector, objectSelector } = specs[name].matchConstraints;
    t.deepEqual([conditionsOf(specs[name]), namespaceSelector, objectSelector], expected, name);
  }
});

test('a default may not switch off what a policy asks for', async (t) => {
  const root = project(t, `${SAFE}, objectSelector: { matchLabels: { managed: 'yes' } }`, [
    one('guard', "namespaceSelector: inNamespace('kube-system')"),
    one(
      'bound',
      "bindings: [{ objectSelector: { matchExpressions: [{ key: 'managed', operator: 'DoesNotExist' }] } }]",
    ),
    one('shell', '', 'PodExec'),
    one('scale', '', 'Deployment, DeploymentScale'),
  ]);
  const { diagnostics } = await t.throwsAsync(load(root));
  t.deepEqual(
    diagnostics.map(({ span, message }) => `${span.line} ${message}`),
    [
      "5 guard selects `kubernetes.io/metadata.name=kube-system`, which the config's `defaults` leave out",
      "6 bound selects `!managed`, which the config's `defaults` leave out",
      "7 shell would never see pods/exec: the config's default `objectSelector` finds no labels in such a request",
      "8 scale would never see deployments/scale: the config's default `objectSelector` finds no labels in such a request",
    ],
  );
  t.regex(diagnostics[0].help, /skipDefaults: \['exemptNamespaces'\]/);
});

test('misspelt names and an environment that selects an exempt namespace are reported', async (t) => {
  const selector = "{ matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } }";
  const root = project(t, '', [one('a', "skipDefaults: ['exemptNamespace']")], {
    'vapc.config.ts': config(
      `${SAFE}, skip: { b: true }`,
      `environments: { dev: { policies: { a: { namespaceSelector: ${selector} } } } }`,
    ),
    'fixtures/a/a.json': FIXTURES,
  });
  const found = allDiagnostics(await testProject(await load(root), { solver: false }));
  t.deepEqual(
    found.map(({ message }) => message),
    [
      'a skips the default `exemptNamespace`, but the config has none of that name',
      '`defaults.skip`: there is no policy `b`',
      "environment `dev`: a selects `kubernetes.io/metadata.name=kube-system`, which the config's `defaults` leave out",
    ],
  );
});

test('a wrong setting is refused in the config', (t) => {
  for (const [defaults, message] of [
    [{ exemptNamespaces: ['kube-*'] }, /whole name/],
    [{ when: { a: 'true' } }, /must be a function/],
    [{ when: { objectSelector: () => true } }, /named otherwise/],
    [{ objectSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }, /some `values`/],
    [{ skip: { a: false } }, /true or a list/],
  ])
    t.regex(t.throws(() => resolveConfig({ defaults }, '/')).diagnostics[0].message, message);
});

test('a fault in a default condition is reported once, in the config', async (t) => {
  for (const [condition, line] of [
    ["odd: ({ request }) => request.userInfo.username.localeCompare('a') > 0", 5],
    ['untyped: ({ object }) => object.metadata.name !== undefined', 5],
    ["'not a name': notOnlyCleaningUp", 5],
  ]) {
    const root = project(t, `when: { ${condition} }`, [one('a'), one('b')]);
    const { diagnostics } = await t.throwsAsync(loadProject({ root, typeCheck: condition.startsWith('untyped') }));
    const places = diagnostics.map(({ span }) => `${span.file}:${span.line}`);
    t.deepEqual([...new Set(places)], [`${join(root, 'vapc.config.ts')}:${line}`], condition);
  }
});

test('defaults ask for no fixtures, and invariants hold within them', async (t) => {
  const invariant = "invariants: { noBad: { denies: ({ request }) => request.name === 'bad' } }";
  const defaults = "when: { notCi: ({ request }) => request.userInfo.username !== 'ci' }, exemptNamespaces: ['a', 'b']";
  const loaded = await load(project(t, defaults, [one('a', invariant)], { 'fixtures/a/a.json': FIXTURES }));
  const result = await testProject(loaded, {});
  t.deepEqual(allDiagnostics(result), []);
  t.regex(result.invariants[0].summary, /^proved .*apart from what the config's defaults exempt$/);
  const [[policy, fixtures]] = selectFixtures(loaded, {});
  const { survivors } = await mutate(policy, fixtures);
  t.deepEqual(
    survivors.filter(({ cel }) => !cel?.includes('request.name')),
    [],
  );
  t.deepEqual(
    coverageOf(policy, fixtures.fixtures).expressions.map(({ name }) => name),
    ['named'],
  );
});

test('a cached build sees a change of the config, and of what it imports', async (t) => {
  const root = project(t, '', [one('a')], {
    'vapc.config.ts': `import { who } from './who.ts';\n${config('when: { notThem: ({ request }) => request.userInfo.username !== who }')}`,
    'who.ts': "export const who = 'first';",
  });
  t.regex((await specsOf(root)).a.matchConditions[0].expression, /first/);
  writeFiles(root, { 'who.ts': "export const who = 'second';" });
  t.regex((await specsOf(root)).a.matchConditions[0].expression, /second/);
  writeFiles(root, { 'vapc.config.ts': config('') });
  t.deepEqual(conditionsOf((await specsOf(root)).a), []);
});

test("a module gets its own project's defaults in every command, and they mend the lock-outs", async (t) => {
  const labelled = `policy({ name: 'a', resources: [ConfigMap], rules: { team: { check: ({ object }) => object.metadata.labels?.['team'] !== undefined, message: 'no' } } })`;
  const [before, after] = [project(t, '', [labelled]), project(t, SAFE, [labelled])];
  const [old, next] = [before, after].map((root) => join(root, 'policies'));
  const warnings = await lint({ paths: [old] });
  t.deepEqual(warnings.map(({ id }) => id).sort(), ['lockout-finalizers', 'lockout-kube-system']);
  for (const { help } of warnings) t.regex(help, /`defaults\.when` of vapc\.config\.ts/);
  t.deepEqual(await lint({ paths: [next], kubernetes: '1.34' }), []);
  t.regex((await compile({ paths: [next] })).yaml, /defaults\.notOnlyCleaningUp/);
  t.like(await diff({ old, new: next }), [{ relation: 'looser' }]);
  t.false((await admit(old, configMap('kube-system'))).allowed);
  t.true((await admit(next, configMap('kube-system'))).allowed);
  t.false((await admit(next, configMap('shop'))).allowed);
});

test('diff takes the defaults of a revision from that revision', async (t) => {
  const root = makeProject(t, { 'policies/all.ts': moduleOf(one('a')) });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Start']])
    await run('git', args, { cwd: root });
  writeFiles(root, { 'vapc.config.ts': config("exemptNamespaces: ['kube-system']") });
  const { stdout } = await vapc(['diff', 'HEAD', 'policies', '--output', 'json'], { cwd: root });
  t.like(JSON.parse(stdout), [{ relation: 'looser' }]);
});

test("the docs' defaults compile", async (t) => {
  const { code } = codeBlocks('docs/configuration.md').find(({ heading }) => heading === 'Defaults');
  const { a } = await specsOf(project(t, '', [one('a')], { 'vapc.config.ts': code }));
  t.deepEqual(conditionsOf(a), ['defaults.notOnlyCleaningUp', 'defaults.notBreakGlass']);
});

test('import says that its policies get the defaults', async (t) => {
  const root = makeProject(t, { 'vapc.config.ts': config(SAFE), 'old/a.ts': moduleOf(one('a', 'skipDefaults: true')) });
  writeFiles(root, { 'a.yaml': (await compile({ paths: [join(root, 'old')] })).yaml });
  const { diagnostics } = await importPolicies({ paths: [join(root, 'a.yaml')], root, fixtures: false });
  t.like(diagnostics[0], { id: 'defaults', severity: 'warning', span: { line: 5 } });
});

test('init writes defaults, unless they would change policies that are there', async (t) => {
  const read = async (files, name) => {
    const directory = makeProject(t, files);
    await init({ directory });
    return readFileSync(join(directory, name), 'utf8');
  };
  t.regex(await read({}, 'vapc.config.ts'), /when: \{ notOnlyCleaningUp \}[^]*exemptNamespaces/);
  t.notRegex(await read({ 'policies/a.ts': moduleOf(one('a')) }, 'vapc.config.ts'), /defaults/);
  t.regex(await read({ 'vapc.config.ts': config('') }, 'policies/trusted-images.ts'), /when: \{ notOnlyCleaningUp \}/);
});
