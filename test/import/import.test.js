import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { admissionOf, policySetOf } from '#compiler/analysis/project/policy-set.js';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';
import { compareRandomPolicies } from './random-policies.js';
import { bindingOf, documentsOf, importAndRecompile, policyOf, rule } from './support.js';

const example = (language) => codeBlocks('docs/import.md').find((block) => block.language === language).code;
const roundTrip = (t, manifests) => importAndRecompile(policySetOf([], documentsOf(manifests)), makeProject(t));

test.serial("the manual's example gives the module shown, and says what stayed CEL", async (t) => {
  const cwd = makeProject(t, { 'vap.yaml': example('yaml') });
  const { code, stdout, stderr } = await vapc(['import', 'vap.yaml'], { cwd });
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
    stderr: 'error[no-policies]: there is no ValidatingAdmissionPolicy in other.yaml\n\n',
  });
});

test.serial('random validations keep their verdicts under either failure policy', async (t) => {
  const { imported, changed } = await compareRandomPolicies({ seed: 5, count: 120, directory: makeProject(t) });
  t.deepEqual(changed, []);
  t.true(imported.translated > 0.8 * imported.expressions);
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
