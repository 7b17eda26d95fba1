import test from 'ava';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyYamlDocuments } from '#base';
import { ACCEPTABLE } from '#analysis/lint';
import { codeBlocks } from '../support/docs.js';
import { makeProject, ROOT, vapc } from '../support/project.js';
import { crd, lintText, manifests, rule } from './support.js';

const documented = (language) => codeBlocks('docs/lint.md').find((block) => block.language === language).code;

test('the example of the docs prints what they show, and only --strict fails on it', async (t) => {
  const cwd = makeProject(t, { 'policy.yaml': documented('yaml') });
  const [plain, strict] = await Promise.all(
    [[], ['--strict']].map((flags) => vapc(['lint', 'policy.yaml', ...flags], { cwd })),
  );
  t.deepEqual(plain, { code: 0, stdout: `${documented('text')}\n`, stderr: '0 errors, 1 warning\n' });
  t.is(strict.code, 1);
});

test('the docs list every finding', (t) => {
  const rows = readFileSync(join(ROOT, 'docs/lint.md'), 'utf8').match(
    /(?<=^\| `)[a-z][a-z-]+(?=` \| (error|warning))/gm,
  );
  t.deepEqual(rows.toSorted(), ACCEPTABLE.toSorted());
});

test('JSON is an array of findings, and --cluster gives the schema', async (t) => {
  const policy = manifests({ on: rule('example.com:widgets', ['DELETE']), check: 'oldObject.spec.sise < 3' });
  const widget = crd({ properties: { size: { type: 'integer' } } });
  const cwd = makeProject(t, { 'p.yaml': stringifyYamlDocuments(policy), 'crd.json': JSON.stringify(widget) });
  const lint = (...flags) => vapc(['lint', '--output', 'json', 'p.yaml', ...flags], { cwd });
  const [without, given] = await Promise.all([lint(), lint('--cluster', 'crd.json')]);
  t.deepEqual([without.code, JSON.parse(without.stdout)], [0, []]);
  t.is(given.code, 1);
  const lines = stringifyYamlDocuments(policy).split('\n');
  const at = lines.findIndex((line) => line.includes('sise'));
  t.deepEqual(JSON.parse(given.stdout), [
    {
      id: 'unknown-field',
      severity: 'error',
      file: 'p.yaml',
      line: at + 1,
      column: lines[at].indexOf('oldObject') + 1,
      message: '`oldObject.spec` has no field `sise`, so reading it is an error',
      help: 'did you mean `size`?',
    },
  ]);
});

test('a file that cannot be read is bad input', async (t) => {
  const { code, stderr } = await vapc(['lint', 'p.yaml'], { cwd: makeProject(t, { 'p.yaml': 'a: [' }) });
  t.is(code, 2);
  t.regex(stderr, /^p\.yaml:1/);
});

test('findings on TypeScript point at the TypeScript, and `accept` reaches the manifest', async (t) => {
  const faulty = `import { policy, resource } from 'vapc';
import { Pod } from 'vapc/k8s';

const Widget = resource<{ spec: { size?: number } }>({ group: 'example.com', version: 'v1', kind: 'Widget', plural: 'widgets', scope: 'Cluster' });
export default [
  policy({
    name: 'images',
    resources: [Pod],
    namespaceSelector: { matchLabels: { tier: 'prod' } },
    rules: {
      pinned: { check: ({ object }) => object.spec.containers.every((c) => c.image?.includes('@')), onlyNewViolations: true },
      pulled: { check: ({ object }) => object.spec.containers.every((c) => c.imagePullPolicy === 'Always'), onlyNewViolations: true },
    },
    accept: { 'bypass-ephemeral-containers': 'nobody may debug', 'bypass-init-containers:pulled': 'they run once' },
  }),
  policy({
    name: 'widgets',
    resources: [Widget],
    operations: ['CREATE'],
    rules: { small: { check: ({ object }) => (object.spec.size ?? 0) < 3 } },
  }),
];
`;
  const cwd = makeProject(t, { 'policies/faulty.ts': faulty, 'policies/accepted.ts': documented('ts') });
  const [source, compiled] = await Promise.all([
    vapc(['lint', '-o', 'json'], { cwd }),
    vapc(['compile', 'policies/accepted.ts', 'policies/faulty.ts'], { cwd }),
  ]);
  t.deepEqual(
    JSON.parse(source.stdout).map(({ id, file, line }) => `${file}:${line} ${id}`),
    ['policies/faulty.ts:11 bypass-init-containers', 'policies/faulty.ts:16 bypass-update'],
  );
  t.deepEqual(
    lintText(compiled.stdout).map(({ id }) => id),
    ['bypass-init-containers', 'bypass-update'],
  );
});
