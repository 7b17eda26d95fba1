import test from 'ava';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compileFiles } from '#targets/compile';
import { filesOf } from '../support/docs.js';
import { makeProject, ROOT, vapc } from '../support/project.js';
import { oneLine } from './support.js';

test('the examples of the authoring page compile', async (t) => {
  const files = filesOf('docs/authoring.md');
  const directory = makeProject(t, files);
  const [pods, , replicas] = await compileFiles(
    Object.keys(files).map((name) => join(directory, name)),
    { kubernetes: '1.30' },
  );
  t.like(pods.manifest.spec, { variables: [{ name: 'containers' }], matchConditions: [{ name: 'notANode' }] });
  t.regex(
    oneLine(replicas.manifest.spec.validations[0].expression),
    /^object\.spec\.replicas <= params\.spec\.replicas \|\| /,
  );
  t.is(
    replicas.manifest.spec.validations[0].messageExpression,
    `'at most ' + string(params.spec.replicas) + ' replicas'`,
  );
});

test("the README's rule builds, and becomes the CEL that it shows", async (t) => {
  const { 'emitted/our-hosts.yaml': shown, ...files } = filesOf('README.md');
  const cwd = makeProject(t, files);
  const { code, stderr } = await vapc(['build'], { cwd });
  t.is(code, 0, stderr);
  const unindented = (text) => text.replace(/^ +/gm, '');
  const emitted = await readFile(join(cwd, 'emitted/our-hosts.yaml'), 'utf8');
  t.true(unindented(emitted).includes(unindented(shown.replace(/^.*\n/, ''))), emitted);
});

test('the rule that the architecture page follows becomes the CEL that it shows', async (t) => {
  const cwd = makeProject(t, filesOf('docs/architecture.md'));
  const [shown] = /- expression: .*/.exec(await readFile(join(ROOT, 'docs/architecture.md'), 'utf8'));
  t.true((await vapc(['compile', 'policies'], { cwd })).stdout.includes(shown));
  t.regex((await vapc(['lint', '--output', 'json'], { cwd })).stdout, /bypass-scale/);
});
