import test from 'ava';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { mutation, policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { stringifyYaml } from '#base';
import { detailsOf } from '#targets';
import { compileFiles, compilePolicies } from '#targets/compile';
import { makeProject } from '../support/project.js';

const check = ({ object }) => object.metadata.name !== 'x';
const manifestOf = async (definition) => (await compilePolicies([definition], { kubernetes: '1.34' }))[0].manifest;
const written = (spec) => policy({ name: 'p', resources: [ConfigMap], rules: { a: { check } }, ...spec });
const throughYaml = (manifest) => parseAllDocuments(stringifyYaml(manifest))[0].toJS();

test('details can be read back from YAML, whatever their text, and rules inherit the severity and the link', async (t) => {
  const description = 'a "b": {{ c }}\n---\n# d \\ \u001b é\n';
  const link = 'https://example.com/a?b=c#d';
  const rules = { 'first rule': { check, description, severity: 'critical' }, second: { check } };
  t.deepEqual(detailsOf(throughYaml(await manifestOf(written({ description, severity: 'low', link, rules })))), {
    description,
    severity: 'low',
    link,
    rules: [
      { name: 'first rule', description, severity: 'critical', link },
      { name: 'second', severity: 'low', link },
    ],
  });
});

test('a step with details compiles as its function alone does', async (t) => {
  const edit = ({ object }) => void (object.immutable = true);
  const withStep = (lock) => manifestOf(mutation({ name: 'm', resources: [ConfigMap], steps: { lock } }));
  const [plain, described] = [await withStep(edit), await withStep({ edit, severity: 'info' })];
  t.deepEqual(described.spec, plain.spec);
  t.deepEqual(detailsOf(described), { rules: [{ name: 'lock', severity: 'info' }] });
  t.is(plain.metadata.annotations, undefined);
});

test('a policy with no details has no annotations', async (t) => {
  const manifest = await manifestOf(written());
  t.is(manifest.metadata.annotations, undefined);
  t.deepEqual(detailsOf(manifest), { rules: [{}] });
});

test('annotations that were edited by hand give no wrong details', async (t) => {
  const manifest = await manifestOf(written());
  for (const list of ['{', 'null', '[null]', '"x"', '[{"name":1}]', '[{"name":"a"},{"name":"b"}]']) {
    const annotations = { 'vapc/rules': list, 'vapc/severity': 'dire', 'vapc/link': 'ftp://example.com' };
    t.deepEqual(detailsOf({ ...manifest, metadata: { name: 'p', annotations } }), { rules: [{}] }, list);
  }
});

test('bad details are errors', async (t) => {
  for (const [spec, message] of [
    [{ severity: 'High' }, /`severity` is one of info, low, medium, high, critical/],
    [{ description: ' ' }, /`description` has to be some text/],
    [{ description: 1 }, /`description` has to be some text/],
    [{ link: 'wiki/page' }, /`link` has to be a URL/],
    [{ link: 'https://example.com/a b' }, /`link` has to be a URL/],
    [{ description: 'é'.repeat(40_000) }, /take 800\d\d bytes .* at most 65536 fit/],
  ]) {
    const { diagnostics } = await t.throwsAsync(manifestOf(written(spec)));
    t.regex(diagnostics[0].message, message);
  }
});

test("an error points at the rule's own field", async (t) => {
  const directory = makeProject(t, {
    'p.ts': `import { policy } from 'vapc';
import { Pod } from 'vapc/k8s';
export default policy({ name: 'p', resources: [Pod], severity: 'low', rules: {
  a: { check: () => true, severity: 'high' },
  b: { check: () => true,
       severity: 'hihg' },
} });`,
  });
  const compiling = compileFiles([join(directory, 'p.ts')], { kubernetes: '1.30', typeCheck: false });
  t.like((await t.throwsAsync(compiling)).diagnostics, [{ span: { line: 6 }, help: 'did you mean `high`?' }]);
});
