import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { admissionOf, policySetOf } from '#analysis/project';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';
import { compareRandomPolicies } from './random-policies.js';
import { bindingOf, documentsOf, importAndRecompile, policyOf, rule } from './support.js';

const example = (language) => codeBlocks('docs/import.md').find((block) => block.language === language).code;
const roundTrip = (t, manifests, kubernetes) =>
  importAndRecompile(policySetOf([], documentsOf(manifests), { kubernetes }), makeProject(t));

test.serial("the manual's example gives the module shown, and says what stayed CEL", async (t) => {
  const cwd = makeProject(t, { 'vap.yaml': example('yaml') });
  const { code, stdout, stderr } = await vapc(['import', 'vap.yaml', '--no-fixtures'], { cwd });
  t.deepEqual([code, stdout], [0, 'policies/pinned-images.ts\n']);
  t.is(readFileSync(join(cwd, 'policies/pinned-images.ts'), 'utf8'), example('ts'));
  t.regex(
    stderr,
    /^vap\.yaml:15:19 warning\[left-as-cel\]: left as CEL in pinned-images\.ts:\d+: this use of `isSorted`/,
  );
  t.regex(stderr, /imported 1 policy: 2 of 3 expressions are TypeScript\n$/);
});

test.serial('replaces no file, and needs a policy', async (t) => {
  const cwd = makeProject(t, { 'vap.yaml': example('yaml'), 'out/pinned-images.ts': 'mine', 'other.yaml': 'a: 1' });
  const { code, stderr } = await vapc(['import', 'vap.yaml', '--out', 'out'], { cwd });
  t.is(code, 2);
  t.regex(stderr, /^out\/pinned-images\.ts error\[file-exists\]: this file exists, and would be replaced/);
  t.deepEqual(
    [readdirSync(join(cwd, 'out')), readFileSync(join(cwd, 'out/pinned-images.ts'), 'utf8')],
    [['pinned-images.ts'], 'mine'],
  );
  t.like(await vapc(['import', 'other.yaml'], { cwd }), {
    code: 2,
    stderr: 'error[no-policies]: there is no policy of Kubernetes, Kyverno or Gatekeeper in other.yaml\n\n',
  });
});

test.serial('random validations keep their verdicts under either failure policy', async (t) => {
  const { imported, changed } = await compareRandomPolicies({
    seed: 5,
    count: 120,
    conditions: 8,
    directory: makeProject(t),
  });
  t.deepEqual(changed, []);
  t.true(imported.translated > 0.8 * imported.expressions);
});

test.serial('random validations keep their verdicts where the type has to be inferred', async (t) => {
  const { imported, changed } = await compareRandomPolicies({
    seed: 6,
    count: 80,
    hasCrd: false,
    directory: makeProject(t),
  });
  t.deepEqual(changed, []);
  t.true(imported.translated > 0.6 * imported.expressions);
});

test.serial('sorting, ranges and a typed pattern keep their results', async (t) => {
  const expressions = [
    `object.spec.names.sort().reverse().join(',') == 'b,a'`,
    `object.spec.names.sortBy(n, size(n)).join(',') == 'a,bb'`,
    'lists.range(size(object.spec.names)).exists(i, i * i == 4)',
  ];
  const variables = [{ name: 'first', expression: `object.spec.names.all(n, n.startsWith('a'))` }];
  const validations = ['variables.first', ...expressions].map((expression) => ({ expression }));
  const { imported, compiled, recompiled } = await roundTrip(
    t,
    [policyOf('p', { variables, validations }, [rule('*', ['*'])]), bindingOf('p')],
    '1.35',
  );
  t.deepEqual(
    imported.diagnostics.map(({ id, message }) => (id === 'inferred-kind' ? id : message)),
    ['inferred-kind'],
  );
  const resultsFor = (names) => {
    const where = { group: 'example.com', version: 'v1' };
    const [kind, resource] = [
      { ...where, kind: 'List' },
      { ...where, resource: 'lists' },
    ];
    const object = { metadata: { name: 'a' }, spec: { names } };
    const [{ bindings }] = admissionOf(recompiled).trace({ operation: 'CREATE', kind, resource, object }).policies;
    return bindings[0].evaluations[0].validations.map(({ value }) => value);
  };
  t.deepEqual(resultsFor(['a', 'b']), [false, true, false, false]);
  t.deepEqual(resultsFor(['bb', 'a']), [false, false, true, false]);
  t.deepEqual(resultsFor(['a', 'a', 'a']), [true, false, false, true]);
  t.notRegex(JSON.stringify(compiled[0].manifest.spec), /type\(/);
});

test.serial('every setting of a policy and its binding comes back', async (t) => {
  const selector = { matchLabels: { tier: 'prod' } };
  const spec = {
    failurePolicy: 'Ignore',
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    matchConstraints: {
      matchPolicy: 'Exact',
      namespaceSelector: selector,
      excludeResourceRules: [rule('', ['pods'], { resourceNames: ['x'] })],
    },
    matchConditions: [{ name: 'people', expression: `request.userInfo.username != 'robot'` }],
    validations: [{ expression: `object.metadata.name != params.metadata.name`, message: 'no', reason: 'Forbidden' }],
    auditAnnotations: [{ key: 'who', valueExpression: 'request.userInfo.username' }],
  };
  const paramRef = { name: 'c', namespace: 'n', parameterNotFoundAction: 'Allow' };
  const binding = bindingOf('p', {
    validationActions: ['Warn', 'Audit'],
    paramRef,
    matchResources: { objectSelector: selector },
  });
  const { compiled, imported } = await roundTrip(t, [policyOf('p', spec), binding]);
  t.like(compiled[0].manifest.spec, spec);
  t.like(compiled[0].bindings, [binding]);
  t.deepEqual(imported.diagnostics, []);
});

test.serial('text stays text, in TypeScript and in raw CEL alike', async (t) => {
  const text = '`${process.exit(3)}` \\n \'" */ $';
  const literal = JSON.stringify(text);
  const validations = [
    { expression: `object.metadata.name != ${literal}`, messageExpression: `${literal} + object.metadata.name` },
    {
      expression: `[variables.text].isSorted() && has(variables.text) && variables.text == ${literal} // \`\${a}`,
      message: text,
    },
  ];
  const policy = policyOf('p', { variables: [{ name: 'text', expression: literal }], validations });
  const { recompiled } = await roundTrip(t, [policy, bindingOf('p')]);
  const where = { group: '', version: 'v1' };
  const request = {
    operation: 'CREATE',
    namespace: 'n',
    kind: { ...where, kind: 'Pod' },
    resource: { ...where, resource: 'pods' },
  };
  const [{ bindings }] = admissionOf(recompiled).trace({ ...request, object: { metadata: { name: text } } }).policies;
  t.deepEqual(
    bindings[0].evaluations[0].failures.map(({ message }) => message),
    [text + text],
  );
});

test.serial(
  'falls back where the compiler refuses, picks the version that raw CEL needs, and binds nothing unbound',
  async (t) => {
    const validations = [
      { expression: `request.operation == 'PATCH'` },
      { expression: '[1].transformMap(i, v, v).size() == 1' },
    ];
    const { imported, compiled } = await roundTrip(t, [policyOf('p', { validations }), bindingOf('other')]);
    t.is(imported.kubernetes, '1.33');
    t.deepEqual(
      imported.diagnostics.map(({ id }) => id),
      ['left-as-cel', 'left-as-cel', 'no-binding', 'no-policy'],
    );
    t.regex(imported.diagnostics[0].message, /the compiler refuses its translation/);
    t.deepEqual(compiled[0].bindings, []);
  },
);

test.serial('leaves out a policy that the authoring API cannot express, and imports the others', async (t) => {
  const validations = [{ expression: 'params == null' }];
  const noParamRef = policyOf('a', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, validations });
  const other = policyOf('b', { validations: [{ expression: 'true' }] });
  const { imported } = await roundTrip(t, [noParamRef, bindingOf('a'), other, bindingOf('b')]);
  t.deepEqual([...imported.files.keys()], ['b.ts']);
  t.like(imported.diagnostics, [{ id: 'not-importable', severity: 'error', span: { file: 'vap.yaml' } }]);
  t.regex(imported.diagnostics[0].message, /^this policy is left out: .*`paramRef`/);
});

const configMap = (name, metadata, data = { type: 'Opaque' }) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'ops', ...metadata },
  data,
});
const refTo = (ref) => ({ paramRef: { parameterNotFoundAction: 'Deny', ...ref } });
const leftOut = ({ diagnostics }) =>
  diagnostics.filter(({ id }) => id === 'not-imported').map(({ message }) => message);

test.serial('the objects that a binding selects become paramObjects, and the others are named', async (t) => {
  const spec = {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: 'object.metadata.name == params.data.type' }],
  };
  const byLabel = { ...bindingOf('p', refTo({ selector: { matchLabels: { a: 'b' } } })), metadata: { name: 'q' } };
  const selected = [configMap('named'), configMap('labelled', { namespace: 'shop', labels: { a: 'b' } })];
  const { imported, compiled } = await roundTrip(t, [
    policyOf('p', spec),
    bindingOf('p', refTo({ name: 'named', namespace: 'ops' })),
    byLabel,
    { ...selected[0], metadata: { ...selected[0].metadata, uid: '1', finalizers: ['example.com/keep'] } },
    selected[1],
    configMap('named', { namespace: 'other' }),
  ]);
  t.deepEqual(
    compiled[0].definition.paramObjects,
    selected.map(({ metadata, data }) => ({ metadata, data })),
  );
  t.like(leftOut(imported), { length: 2, 0: 'metadata.finalizers is left out: a module has no place for it' });
  t.regex(leftOut(imported)[1], /^the ConfigMap named is left out: no imported `paramRef` selects it/);
});

test.serial(
  'params keep fields that nothing reads; a misfit or a Secret is named, and its policy imported',
  async (t) => {
    const using = (name, apiVersion, kind, expression, content) => [
      policyOf(name, { paramKind: { apiVersion, kind }, validations: [{ expression }] }),
      bindingOf(name, refTo({ name })),
      { apiVersion, kind, metadata: { name, namespace: 'ops' }, ...content },
    ];
    const spec = { most: 3, note: null, owners: [{ name: 'a' }] };
    const { imported, compiled } = await roundTrip(t, [
      ...using('a', 'example.com/v1', 'Limit', 'size(object.spec.containers) <= params.spec.most', { spec }),
      ...using('b', 'v1', 'ConfigMap', `params.data.a == 'a'`, { data: { a: 1 } }),
      ...using('c', 'v1', 'Secret', `params.type == 'a'`, { stringData: { password: 'hunter2' } }),
    ]);
    t.deepEqual(
      compiled.map(({ definition }) => definition.paramObjects),
      [[{ metadata: { name: 'a', namespace: 'ops' }, spec }], undefined, undefined],
    );
    t.regex(leftOut(imported)[0], /^the ConfigMap b is left out: the params of b do not compile/);
    t.regex(leftOut(imported)[1], /^the Secret c is left out/);
    t.notRegex([...imported.files.values()].join(), /hunter2/);
  },
);

test.serial('all else that is not imported is named, and comments in CEL are kept', async (t) => {
  const expression = `// people only\nrequest.userInfo.username != 'https://robot'`;
  const validations = [{ expression, message: 'plain', messageExpression: 'request.userInfo.username' }];
  const manifests = [
    policyOf('p', { variables: [{ name: 'spare', expression: '1' }], validations }),
    bindingOf('p'),
    { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration', metadata: { name: 'hook' } },
    { replicas: 3 },
  ];
  const cwd = makeProject(t, { 'vap.yaml': manifests.map((one) => JSON.stringify(one)).join('\n---\n') });
  const { code, stderr } = await vapc(['import', 'vap.yaml'], { cwd });
  t.is(code, 0);
  t.deepEqual(
    [...stderr.matchAll(/\[not-imported\]: (.*) is left out/g)].map(([, what]) => what),
    ['the variable spare', 'this message', 'the MutatingWebhookConfiguration hook', 'this document'],
  );
  t.deepEqual(readFileSync(join(cwd, 'policies/p.ts'), 'utf8').match(/\/\/ .*/g), ['// people only']);
});

test.serial('a boolean variable that can fail is one comparison', async (t) => {
  const variables = [
    { name: 'skip', expression: `'skip' in object.metadata.labels && object.metadata.labels['skip'] == 'yes'` },
  ];
  const validations = [{ expression: `variables.skip || object.metadata.name == 'a'` }];
  const { imported } = await roundTrip(t, [policyOf('p', { variables, validations }), bindingOf('p')]);
  t.deepEqual(imported.files.get('p.ts').match(/^const .*/gm), [
    "const skipOf = (object: Pod) => object.metadata.labels?.['skip'] === 'yes';",
  ]);
});
