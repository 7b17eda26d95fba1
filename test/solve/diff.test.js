import { join } from 'node:path';
import { parseDocuments } from '#base';
import { policySetOf } from '#analysis/project';
import { DIFF_FORMATS, diffSets } from '#analysis/solve';
import { diff as diffCommand } from '#commands/diff';
import { codeBlocks } from '../support/docs.js';
import { makeProject, run, vapc, writeFiles } from '../support/project.js';
import { manifestsOf, PODS, subject } from './support.js';
import test from 'ava';

const diff = (before, after) =>
  diffSets(...[before, after].map((text) => policySetOf([], parseDocuments(text, 'set.jsonl'))), {});
const relations = (differences) =>
  differences.map(({ policy, relation, change }) => [policy, relation, change].filter(Boolean).join(' '));

test("the docs' example prints what the docs show, and fails the gate", async (t) => {
  const [yaml, session] = ['yaml', 'console'].map(
    (name) => codeBlocks('docs/solver.md').find(({ language }) => language === name).code,
  );
  const cwd = makeProject(t, { 'old.yaml': yaml, 'new.yaml': yaml.replace('.com/', '.com') });
  const [command, ...shown] = session.split('\n');
  const { code, stdout, stderr } = await vapc(command.split(' ').slice(2), { cwd });
  for (const part of shown.join('\n').split('…\n')) t.true(stdout.includes(part), `${part} in ${stdout}`);
  t.deepEqual([code, stderr], [1, '--fail-on looser: images is looser\n']);
});

test('replay decides the reviews of the JSON as claimed', async (t) => {
  const selecting = (tier) =>
    manifestsOf(subject('false', { on: PODS, match: { namespaceSelector: { matchLabels: { tier } } } }));
  const cwd = makeProject(t, { 'old.jsonl': selecting('a'), 'new.jsonl': selecting('b') });
  const { code, stdout } = await vapc(['diff', 'old.jsonl', 'new.jsonl', '--output', 'json'], { cwd });
  const [{ policy, relation, cluster, newlyDenied }] = JSON.parse(stdout);
  t.deepEqual([code, policy, relation, newlyDenied.response.allowed], [0, 'p', 'both', false]);

  writeFiles(cwd, { 'cluster.json': JSON.stringify(cluster.newlyDenied) });
  const replay = async (policies) => {
    const args = ['replay', '--policies', policies, '--cluster', 'cluster.json', '--output', 'json', '-'];
    return JSON.parse((await vapc(args, { cwd, input: JSON.stringify(newlyDenied) })).stdout).response;
  };
  t.true((await replay('old.jsonl')).allowed);
  t.deepEqual(await replay('new.jsonl'), newlyDenied.response);
});

test('unknown does not pass a gate', async (t) => {
  const bindingOnly = (validationActions) =>
    JSON.stringify(subject('true', { binding: { validationActions } }).bindings[0]);
  const cwd = makeProject(t, { 'old.json': bindingOnly(['Deny']), 'new.json': bindingOnly(['Warn']) });
  const { code, stdout } = await vapc(['diff', 'old.json', 'new.json', '--fail-on', 'looser'], { cwd });
  t.is(code, 1);
  t.regex(stdout, /^p: unknown \(its bindings changed, but neither side holds the policy itself\)/);
});

test('a git revision is read with the modules that it imports, and the repository stays as it is', async (t) => {
  const policy = `import { policy } from 'vapc';
    import { ConfigMap } from 'vapc/k8s';
    import { NAMES } from '../names.js';
    export default policy({
      name: 'names',
      resources: [ConfigMap],
      rules: { free: { check: ({ object }) => !NAMES.includes(object.metadata.name) } },
    });`;
  const root = makeProject(t, {
    'team/policies/names.ts': policy,
    'team/names.ts': "export const NAMES = ['a'];",
    'team/bad.yaml': 'a: [',
  });
  const cwd = join(root, 'team');
  const git = (...args) =>
    run('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: root });
  for (const args of [['init'], ['add', '.'], ['commit', '--no-gpg-sign', '-m', 'first']]) await git(...args);
  writeFiles(cwd, { 'names.ts': "export const NAMES = ['a', 'b'];" });

  const { code, stdout } = await vapc(['diff', 'HEAD', 'policies', '--fail-on', 'looser', '--output', 'json'], { cwd });
  t.is(code, 0);
  t.like(JSON.parse(stdout), [{ policy: 'names', relation: 'stricter', newlyDenied: { request: { name: 'b' } } }]);
  t.is((await git('status', '--short')).stdout, ' M team/names.ts\n');

  for (const [old, message] of [
    ['nowhere', /`nowhere` is neither a file, a directory nor a git revision/],
    ['HEAD:nowhere', /revision `HEAD` has no `nowhere`/],
    ['HEAD:bad.yaml', /^HEAD:team\/bad\.yaml:1/],
  ]) {
    const failed = await vapc(['diff', old, 'policies'], { cwd });
    t.is(failed.code, 2);
    t.regex(failed.stderr, message);
  }
});

test('an added policy is stricter, and a removed one looser', async (t) => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => subject('object.n == 1', { name }));
  t.deepEqual(relations(await diff(manifestsOf(a, b), manifestsOf(b, c))), [
    'a looser removed',
    'b equivalent',
    'c stricter added',
  ]);
});

test('a binding is assumed only where neither version has one', async (t) => {
  const unbound = (expression) => JSON.stringify(subject(expression).manifest);
  t.like(await diff(unbound('true'), unbound('false')), [
    { relation: 'stricter', assumedBinding: { spec: { policyName: 'p' } } },
  ]);
  t.like(await diff(manifestsOf(subject('false')), unbound('false')), [
    { relation: 'looser', assumedBinding: undefined },
  ]);
});

test('a change to the params beside a policy is a change', async (t) => {
  const binding = { paramRef: { name: 'allowed', namespace: 'x', parameterNotFoundAction: 'Deny' } };
  const policy = manifestsOf(
    subject('object.metadata.name in params.data', { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, binding }),
  );
  const allowing = (data) =>
    `${policy}\n${JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'allowed', namespace: 'x' }, data })}`;
  t.like(await diff(allowing({ a: '' }), allowing({ a: '', b: '' })), [
    { relation: 'looser', newlyAllowed: { request: { name: 'b' }, cluster: [] } },
  ]);
});

test("in Markdown, a policy's own text stays text", async (t) => {
  const validations = [{ expression: "object.s != '```'", message: '</details> *@team* | x' }];
  const comment = DIFF_FORMATS.markdown(
    await diff(manifestsOf(subject('true')), manifestsOf(subject([], { validations }))),
  );
  t.true(comment.includes('| p | **stricter** | nothing is newly allowed at any size, cost aside |'));
  t.true(comment.includes('denied request: &#60;/details&#62; \\*&#64;team\\* \\| x\n'));
  t.regex(comment, /\n````yaml\n[^]*```[^]*\n````\n\n<\/details>$/);
});

test('as a function, diff returns what the JSON output holds', async (t) => {
  const [before, after] = ['object.n < 5', 'object.n < 6'].map((expression) => manifestsOf(subject(expression)));
  const cwd = makeProject(t, { 'old.jsonl': before, 'new.jsonl': after });
  const { stdout } = await vapc(['diff', 'old.jsonl', 'new.jsonl', '--output', 'json'], { cwd });
  t.deepEqual(await diffCommand({ old: join(cwd, 'old.jsonl'), new: join(cwd, 'new.jsonl') }), JSON.parse(stdout));
});
