/** The output under the tools of docs/gitops.md, as far as they go without a cluster. */
import test from 'ava';
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parseDocuments, readDocuments } from '#base';
import { applyingCautions, releaseOf, releaseYaml, renderFiles, writeFiles as writeEmitted } from '#tools/emit';
import { codeBlocks, filesOf } from '../support/docs.js';
import { makeProject, run, vapc, writeFiles } from '../support/project.js';
import { compiled, emitted, findProgram, needing, WIDE_PROJECT } from './project.js';

const objectsIn = (text) => parseDocuments(text, 'output').map(({ value }) => value);
const titlesOf = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort();
const exampleUnder = (title) => codeBlocks('docs/gitops.md').find(({ heading }) => heading === title).code;

/** A binding for each way of finding params. */
const WAYS = {
  'policies/ways.ts': `import { policy } from 'vapc';
import { ConfigMap, Secret } from 'vapc/k8s';
export default policy({
  name: 'ways',
  resources: [Secret],
  params: ConfigMap,
  paramObjects: [
    { metadata: { name: 'named', namespace: 'policy' } },
    { metadata: { name: 'local', namespace: 'shop' } },
    { metadata: { name: 'labelled', namespace: 'policy', labels: { use: 'yes' } } },
  ],
  rules: { open: { check: ({ params }) => params.data?.['closed'] === undefined } },
  bindings: [
    { name: 'by-name', paramRef: { name: 'named', namespace: 'policy' } },
    { name: 'by-namespace', paramRef: { name: 'local' } },
    { name: 'by-label', paramRef: { selector: { matchLabels: { use: 'yes' } }, namespace: 'policy' } },
    { name: 'external', paramRef: { name: 'theirs', namespace: 'policy' } },
  ],
});`,
};

let wide;
let ways;
test.serial('the projects compile', async (t) => {
  [wide, ways] = [await compiled(t, WIDE_PROJECT), await compiled(t, WAYS)];
  t.is(ways.policies[0].bindings.length, 4);
});

/** Runs a program with no kubeconfig or settings of the user's, in the directory that holds `emitted`. */
async function output(t, directory, program, ...args) {
  const cwd = dirname(directory);
  const env = { HOME: cwd, KUBECONFIG: join(cwd, 'none') };
  const { code, stdout, stderr } = await run(findProgram(program), args, { cwd, env });
  t.is(code, 0, stderr);
  return objectsIn(stdout);
}

function underParent(t, directory, parent, program = 'kustomize') {
  writeFiles(dirname(directory), {
    'kustomization.yaml': typeof parent === 'string' ? parent : JSON.stringify(parent),
  });
  return output(t, directory, program, program === 'kubectl' ? 'kustomize' : 'build', '.');
}

/** What the bindings name and do not find among the objects before them. */
function lackedBy(objects) {
  return objects.flatMap(({ spec: { policyName, paramRef } = {} }, at) => {
    const has = ({ name, namespace }) =>
      objects
        .slice(0, at)
        .some(({ metadata }) => metadata.name === name && (!namespace || metadata.namespace === namespace));
    return [{ name: policyName }, paramRef].filter((ref) => ref?.name && !has(ref)).map(({ name }) => name);
  });
}

for (const program of ['kustomize', 'kubectl']) {
  needing(test, program)(`under a parent that renames, ${program} keeps each binding with its params`, async (t) => {
    const renaming = {
      namePrefix: 'a-',
      nameSuffix: '-z',
      labels: [{ pairs: { a: 'b' }, includeSelectors: true }],
      sortOptions: { order: 'fifo' },
    };
    const directory = await emitted(t, wide);
    for (const [path, environment] of [
      ['emitted'],
      ['emitted/overlays/other', 'other'],
      ['emitted/overlays/warn', 'warn'],
    ]) {
      const objects = await underParent(t, directory, { resources: [path], ...renaming }, program);
      t.deepEqual(lackedBy(objects), []);
      t.is(objects.length, objectsIn(releaseYaml(releaseOf(wide.policies, wide.config, environment))).length);
    }
    const objects = await underParent(t, await emitted(t, ways), { resources: ['emitted'], ...renaming }, program);
    t.deepEqual(lackedBy(objects), ['theirs']);
    t.deepEqual(objects.find(({ spec }) => spec?.paramRef?.selector).spec.paramRef.selector, {
      matchLabels: { use: 'yes' },
    });
  });
}

needing(test, 'kustomize')('a renamed mutation keeps its binding', async (t) => {
  const directory = join(makeProject(t), 'emitted');
  const resources = [join(import.meta.dirname, '../../examples/upgraded/emitted')].map((path) =>
    relative(dirname(directory), path),
  );
  const objects = await underParent(t, directory, { resources, namePrefix: 'a-', sortOptions: { order: 'fifo' } });
  const bindings = objects.filter(({ kind }) => kind === 'MutatingAdmissionPolicyBinding');
  t.true(bindings.length > 0 && bindings.every(({ spec }) => spec.policyName.startsWith('a-')));
});

needing(test, 'kustomize')("the docs' parent keeps order and namespaces, which a plain one loses", async (t) => {
  const directory = await emitted(t, wide);
  t.deepEqual(lackedBy(await underParent(t, directory, exampleUnder('A parent kustomization'))), []);
  const plain = await underParent(t, directory, { resources: ['emitted'], namespace: 'platform' });
  t.deepEqual(lackedBy(plain).sort(), ['standard', 'texts', 'texts']);
});

test('a chart keeps the params that a denying binding names, and no others', async (t) => {
  const keptIn = (directory) =>
    titlesOf(
      readDocuments(directory).flatMap(({ value }) =>
        value.metadata.annotations?.['helm.sh/resource-policy'] ? value : [],
      ),
    );
  t.deepEqual(keptIn(await emitted(t, ways, { format: 'helm' })), ['ConfigMap named']);
  t.deepEqual(keptIn(join(await emitted(t, wide, { format: 'helm' }), 'overlays/warn')), []);
});

test('the build says what the files cannot prevent', async (t) => {
  t.deepEqual(applyingCautions(ways.policies, ways.config), [
    'a parent kustomization must not set `namespace`, which moves ConfigMap named, ConfigMap local, ConfigMap labelled to where no binding looks',
  ]);
  t.deepEqual(applyingCautions(ways.policies, { ...ways.config, format: 'helm' }), [
    'delete the bindings before `helm uninstall`, or they deny once it has deleted ConfigMap local, ConfigMap labelled',
  ]);
  const { stdout } = await vapc(['build', '--no-solver'], { cwd: makeProject(t, filesOf('docs/rollout.md')) });
  t.regex(
    stdout,
    /note: a parent kustomization needs `sortOptions: { order: fifo }`, or bindings come before Limits standard/,
  );
});

test('the files for a parent go with the last params', async (t) => {
  const directory = await emitted(t, ways);
  const isThere = () =>
    ['references.kustomize', 'param-names.kustomize'].map((name) => existsSync(join(directory, name)));
  t.deepEqual(isThere(), [true, true]);
  await writeEmitted(directory, renderFiles([], ways.config));
  t.deepEqual(isThere(), [false, false]);
});

const production = () => titlesOf(objectsIn(releaseYaml(releaseOf(wide.policies, wide.config, 'production'))));

needing(test, 'flux')("Flux builds the docs' two Kustomizations: the bindings, and all the rest", async (t) => {
  const directory = await emitted(t, wide);
  const built = [];
  for (const kustomization of objectsIn(exampleUnder('Flux'))) {
    writeFiles(dirname(directory), { 'flux.yaml': JSON.stringify(kustomization) });
    const flags = ['--dry-run', '--kustomization-file', 'flux.yaml', '--path', kustomization.spec.path];
    built.push(
      titlesOf(await output(t, directory, 'flux', 'build', 'kustomization', kustomization.metadata.name, ...flags)),
    );
  }
  const isBinding = (title) => title.includes('Binding ');
  t.deepEqual(built, [production().filter((title) => !isBinding(title)), production().filter(isBinding)]);
});

needing(
  test,
  'argocd',
  'kustomize',
)("Argo CD reads the docs' Application, whose path builds", async (t) => {
  const directory = await emitted(t, wide);
  writeFiles(dirname(directory), { 'application.yaml': exampleUnder('Argo CD') });
  const [{ spec }] = await output(
    t,
    directory,
    'argocd',
    'admin',
    'app',
    'generate-spec',
    '--file',
    'application.yaml',
  );
  t.deepEqual(spec, objectsIn(exampleUnder('Argo CD'))[0].spec);
  t.deepEqual(titlesOf(await output(t, directory, 'kustomize', 'build', spec.source.path)), production());
});
