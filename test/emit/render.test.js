import test from 'ava';
import { join } from 'node:path';
import { parseDocuments, readDocuments } from '#base';
import { fileName, releaseOf, releaseYaml, renderFiles } from '#tools/emit';
import { run } from '../support/project.js';
import { AWKWARD, compiled, emitted, findProgram, needing, WIDE_PROJECT } from './project.js';

const objectsIn = (text) => parseDocuments(text, 'output').map(({ value }) => value);
const title = ({ kind, metadata }) => `${kind} ${metadata.name}`;
const byTitle = (objects) => Object.fromEntries(objects.map((object) => [title(object), object]));

let project;
const expected = (environment) => objectsIn(releaseYaml(releaseOf(project.policies, project.config, environment)));
/** A chart tells Helm to keep its params, which test/emit/gitops.test.js checks. */
const withoutKeep = (objects) =>
  JSON.parse(JSON.stringify(objects).replaceAll(',"annotations":{"helm.sh/resource-policy":"keep"}', ''));
const environments = () => [undefined, ...Object.keys(project.config.environments)];
const overlay = (directory, environment) => (environment ? join(directory, 'overlays', environment) : directory);

test.serial('the project compiles', async (t) => {
  project = await compiled(t, WIDE_PROJECT);
  t.is(project.policies.length, 2);
});

test('without environments there is a file for each policy, and a kustomization', (t) => {
  const files = renderFiles(project.policies, { ...project.config, environments: {} });
  t.deepEqual([...files.keys()].sort(), [
    '_kustomization.yaml',
    'crds/kustomization.yaml',
    'crds/limits.policy.example.com.yaml',
    'kustomization.yaml',
    'param-names.kustomize',
    'references.kustomize',
    'replica-limit.yaml',
  ]);
  t.deepEqual(objectsIn(files.get('kustomization.yaml'))[0].resources, [
    'crds',
    '_kustomization.yaml',
    'replica-limit.yaml',
    'param-names.kustomize',
  ]);
});

test('a binding comes after its CRD, params and policy, and in a later sync wave', (t) => {
  const wave = ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? '0';
  t.deepEqual(
    expected().map((object) => `${wave(object)} ${title(object)}`),
    [
      '0 CustomResourceDefinition limits.policy.example.com',
      '0 ConfigMap texts',
      '0 ValidatingAdmissionPolicy kustomization',
      '1 ValidatingAdmissionPolicyBinding one',
      '1 ValidatingAdmissionPolicyBinding two',
      '0 Limits standard',
      '0 ValidatingAdmissionPolicy replica-limit',
      '1 ValidatingAdmissionPolicyBinding replica-limit',
    ],
  );
});

test('what is emitted is what was compiled, with the common labels', (t) => {
  const objects = byTitle(expected());
  for (const manifest of project.policies.flatMap((policy) => [policy.manifest, ...policy.bindings])) {
    t.deepEqual(objects[title(manifest)].spec, JSON.parse(JSON.stringify(manifest.spec)));
  }
  for (const { metadata } of Object.values(objects))
    t.like(metadata.labels, { owner: 'platform', 'vapc/generated': 'true' });
  t.deepEqual(Object.values(objects['ConfigMap texts'].data), AWKWARD);
});

test('a comment names each rule, and a name cannot end its comment', (t) => {
  const text = renderFiles(project.policies, project.config).get('base/_kustomization.yaml');
  t.deepEqual(text.match(/(?<=# rule: ).*(?=\n +- expression:)/g), ['named', 'odd\ufffdname']);
});

test('the bytes depend neither on the directory nor on the order of the policies', async (t) => {
  const { policies, config } = await compiled(t, WIDE_PROJECT);
  t.deepEqual([...renderFiles(policies.toReversed(), config)], [...renderFiles(project.policies, project.config)]);
});

test('a file name is short, portable, and stays in its directory', (t) => {
  t.deepEqual(
    ['a.b', 'nul', 'con.x', 'console'].map((name) => fileName(name)),
    ['a.b.yaml', '_nul.yaml', '_con.x.yaml', 'console.yaml'],
  );
  const names = ['../x', '.-.x', 'a:b', 'a;b', `${'a'.repeat(252)}b`, `${'a'.repeat(252)}c`].map((name) =>
    fileName(name),
  );
  for (const name of names) t.regex(name, /^[\w-][\w.-]{0,150}$/);
  t.is(new Set(names).size, names.length);
});

test("a declared type becomes the CRD's schema, unless the CRD is external", (t) => {
  const spec = { type: 'object', required: ['maxReplicas'], properties: { maxReplicas: { type: 'integer' } } };
  t.deepEqual(expected()[0].spec.versions[0].schema.openAPIV3Schema, {
    type: 'object',
    required: ['spec'],
    properties: { spec },
  });
  t.deepEqual(releaseOf(project.policies, { ...project.config, externalCrds: ['limits.policy.example.com'] }).crds, []);
});

test('an environment replaces selectors and params, adds params, and leaves bindings out', (t) => {
  t.is(byTitle(expected('production'))['Limits standard'].spec.maxReplicas, 50);
  t.false(expected('off').some(({ spec }) => spec?.policyName === 'kustomization'));
  const [base, other] = [byTitle(expected()), byTitle(expected('other'))];
  t.deepEqual(other['ConfigMap more'].data, { a: 'b' });
  t.deepEqual(other['ValidatingAdmissionPolicyBinding one'], base['ValidatingAdmissionPolicyBinding one']);
  const { matchResources, paramRef } = other['ValidatingAdmissionPolicyBinding two'].spec;
  t.deepEqual(matchResources.objectSelector, { matchLabels: { three: 'yes' } });
  t.deepEqual(paramRef, { name: 'more', namespace: 'default', parameterNotFoundAction: 'Deny' });
});

for (const format of ['kustomize', 'helm']) {
  test(`vapc reads each environment back from the ${format} format`, async (t) => {
    const directory = await emitted(t, project, { format });
    const withoutCrds = (objects) => byTitle(objects.filter(({ kind }) => kind !== 'CustomResourceDefinition'));
    for (const environment of environments()) {
      const read = readDocuments(overlay(directory, environment), { warn: ({ message }) => t.fail(message) });
      t.deepEqual(withoutCrds(withoutKeep(read.map(({ value }) => value))), withoutCrds(expected(environment)));
    }
  });
}

for (const [program, ...command] of [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
]) {
  needing(test, program)(`${program} builds each environment, with bindings last`, async (t) => {
    const directory = await emitted(t, project);
    for (const environment of environments()) {
      const { stdout, stderr } = await run(findProgram(program), [...command, overlay(directory, environment)]);
      t.is(stderr, '');
      const built = objectsIn(stdout);
      t.deepEqual(byTitle(built), byTitle(expected(environment)));
      const place = (name) => built.findIndex((object) => object.metadata.name === name && !object.spec?.policyName);
      for (const [index, { spec }] of built.entries()) {
        if (spec?.policyName) t.true(index > Math.max(place(spec.policyName), place(spec.paramRef.name)));
      }
    }
  });
}

needing(test, 'helm')("helm renders each environment, and a user's braces stay text", async (t) => {
  const chart = await emitted(t, project, { format: 'helm' });
  const helm = (...args) => run(findProgram('helm'), args, { env: { KUBECONFIG: join(chart, 'none') } });
  t.like(await helm('lint', '--strict', chart), { code: 0 });
  for (const environment of environments()) {
    const { stdout } = await helm('template', chart, '--include-crds', '--set', `environment=${environment ?? ''}`);
    t.deepEqual(byTitle(withoutKeep(objectsIn(stdout))), byTitle(expected(environment)));
  }
  t.regex((await helm('template', chart, '--set', 'environment=prod')).stderr, /there is no environment "prod"/);
});
