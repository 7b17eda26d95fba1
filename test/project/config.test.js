import test from 'ava';
import { join } from 'node:path';
import { loadConfig, resolveConfig } from '#analysis/project';
import { codeBlocks } from '../support/docs.js';
import { makeProject } from '../support/project.js';

const load = (t, source) => loadConfig(makeProject(t, { 'vapc.config.ts': source }));

test('a project needs no config', async (t) => {
  const root = makeProject(t);
  t.like(await loadConfig(root), { file: undefined, policies: join(root, 'policies'), format: 'kustomize' });
});

test("the docs' example loads, also as Windows saves it", async (t) => {
  const [{ code }] = codeBlocks('docs/configuration.md');
  for (const source of [code, Buffer.from(`\ufeff${code.replaceAll('\n', '\r\n')}`, 'utf16le')]) {
    const config = await load(t, source);
    t.like(config, {
      emitted: join(config.root, 'deploy/admission'),
      fixtures: join(config.root, 'fixtures'),
      kubernetes: '1.32',
    });
    t.deepEqual(Object.keys(config.environments), ['staging', 'production']);
  }
});

test('a misspelt setting is shown where it stands, with the nearest name', async (t) => {
  const source = `export default {\n  environments: {\n    a: { actions: ['Warn'] },\n    'b-1': { action: ['Warn'] },\n  },\n};`;
  const { diagnostics } = await t.throwsAsync(load(t, source), { name: 'InputError' });
  t.like(diagnostics, [
    {
      id: 'config',
      message: '`environments.b-1.action` is no setting',
      help: 'did you mean `actions`?',
      span: { line: 4, column: 14 },
    },
  ]);
});

test('a config has to have a default export', async (t) => {
  await t.throwsAsync(load(t, 'export const config = {};'), { message: /the config has no default export$/ });
});

for (const [settings, message] of [
  [() => ({}), 'the config must be an object, not a function'],
  [{ kubernetes: 1.3 }, "`kubernetes` must be a version in quotes, from '1.30' up, not 1.3"],
  [{ kubernetes: '1.29' }, "`kubernetes` must be a version in quotes, from '1.30' up, not '1.29'"],
  [{ format: 'yaml' }, "`format` must be one of 'kustomize', 'helm', not 'yaml'"],
  [{ labels: { 'a b': 'c' } }, "`labels[a b]` must be a label key such as `example.com/team`, not 'a b'"],
  [
    { labels: { a: true } },
    '`labels.a` must be a label value of at most 63 letters, digits, `-`, `_` and `.`, not true',
  ],
  [{ environments: { a: { actions: 'Warn' } } }, "`environments.a.actions` must be a list, not 'Warn'"],
  [
    { environments: { '../up': {} } },
    "`environments[../up]` must be a name of at most 63 lower-case letters, digits and dashes, not '../up'",
  ],
  [{ directories: { emitted: '.' } }, '`directories.emitted` must not hold the policies directory'],
  [{ directories: { emitted: 'fixtures/out' } }, '`directories.emitted` must not lie in the fixtures directory'],
  [JSON.parse('{"__proto__": {}}'), '`__proto__` is no setting'],
]) {
  test(`it is refused that ${message}`, (t) => {
    t.throws(() => resolveConfig(settings, '/project'), { name: 'InputError', message });
  });
}
