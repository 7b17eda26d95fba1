/** `vapc/commands`, as a program uses it. */
import test from 'ava';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as commands from 'vapc/commands';
import { codeBlocks } from './support/docs.js';
import { makeProject, ROOT, run, vapc, writeFiles } from './support/project.js';

async function starter(t) {
  const root = makeProject(t);
  await commands.init({ directory: root });
  return root;
}

test('every command is exported', async (t) => {
  const { stdout } = await vapc(['--help']);
  const names = [...stdout.split('Commands:')[1].matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  t.true(names.length > 14);
  t.deepEqual(
    names.filter((name) => typeof commands[name] !== 'function'),
    ['help'],
  );
});

test('a function returns what its command prints as JSON, and prints nothing itself', async (t) => {
  const cwd = await starter(t);
  mkdirSync(join(cwd, 'node_modules'), { recursive: true });
  symlinkSync(ROOT, join(cwd, 'node_modules/vapc'));
  writeFiles(cwd, {
    'main.mjs': `import { build, lint, test } from 'vapc/commands';
      await build({ solver: false });
      console.log(JSON.stringify([await test({ solver: false }), await lint()]));`,
    'example.mjs': codeBlocks('docs/commands.md')[0].code,
  });
  const { stdout, stderr, code } = await run(process.execPath, ['main.mjs'], { cwd });
  t.deepEqual([code, stderr], [0, '']);
  const printed = async (...args) => JSON.parse((await vapc([...args, '-o', 'json'], { cwd })).stdout);
  t.deepEqual(JSON.parse(stdout), [await printed('test', '--no-solver'), await printed('lint')]);

  const example = await run(process.execPath, ['example.mjs'], { cwd });
  t.like(example, { code: 0, stderr: '' });
  t.regex(example.stdout, /trusted-images/);
});

test('a failed check is a result, and unusable input is thrown', async (t) => {
  const root = await starter(t);
  const result = await commands.build({ root, check: true, solver: false });
  t.false(result.ok);
  t.true(result.diagnostics.some(({ id }) => id === 'drift'));
  t.false(existsSync(join(root, 'emitted')));
  t.is(process.exitCode, undefined);

  const error = await t.throwsAsync(commands.test({ root: makeProject(t) }), { instanceOf: commands.InputError });
  t.like(error, { exitCode: 2, diagnostics: [{ id: 'no-project' }] });
  t.deepEqual(commands.evaluate({ expression: '1 / 0' }), { error: 'division by zero', phase: 'runtime' });
});

test('a misspelt, missing or mistyped option is refused before any work', async (t) => {
  const root = await starter(t);
  const kubeconfig = join(root, 'none');
  const cases = [
    ['build', { root, chek: true }, { message: 'there is no option `chek`', help: 'did you mean `check`?' }],
    ['audit', { root, kubeconfig, path: [root] }, { help: 'did you mean `paths`?' }],
    ['build', { root, check: 'false' }, { message: '`check` must be true or false' }],
    ['test', { root, policies: 'trusted' }, { message: '`policies` must be an array of strings' }],
    ['replay', { paths: [root] }, { message: 'the option `policies` is required' }],
    ['diff', { old: root }, { message: 'the option `new` is required' }],
    ['compile', undefined, { message: 'the option `paths` is required' }],
    ['lint', root, { message: 'the options must be one object' }],
  ];
  for (const [name, options, expected] of cases) {
    const error = await t.throwsAsync(commands[name](options), { instanceOf: commands.InputError });
    t.like(error.diagnostics[0], { id: 'usage', ...expected });
  }
  t.false(existsSync(join(root, 'emitted')));
  t.throws(() => commands.evaluate({}), { instanceOf: commands.InputError, message: /`expression` is required/ });
});

test("TypeScript that is given by its path is compiled for the config's release", async (t) => {
  const root = makeProject(t, {
    'vapc.config.ts': `export default { kubernetes: '1.36' };`,
    // Sorting needs 1.35, which is after both default releases.
    'policies/first.ts': `import { policy } from 'vapc';
      import { ConfigMap } from 'vapc/k8s';
      export default policy({
        name: 'first',
        resources: [ConfigMap],
        rules: { hasAAndB: { check: ({ object }) => Object.keys(object.data ?? {}).sort().join() === 'a,b' } },
      });`,
    'map.yaml': '{ apiVersion: v1, kind: ConfigMap, metadata: { name: m, namespace: shop }, data: { b: x, a: x } }',
  });
  const [policies, map, old] = ['policies', 'map.yaml', 'old.yaml'].map((name) => join(root, name));
  writeFiles(root, { 'old.yaml': (await commands.compile({ root, paths: [policies] })).yaml });

  t.like(await commands.audit({ root, policies: [policies], paths: [map] }), { ok: true, checked: 1 });
  t.true((await commands.explain({ root, policies: [policies], request: map })).response.allowed);
  t.true((await commands.explain({ root, request: map })).response.allowed);
  const errors = (await commands.lint({ root, paths: [policies] })).filter(({ severity }) => severity === 'error');
  t.deepEqual(errors, []);
  t.like(await commands.diff({ root, old, new: policies }), [{ policy: 'first', relation: 'equivalent' }]);
  await t.throwsAsync(commands.diff({ root, old: policies, new: policies, kubernetes: '1.34' }), {
    message: /needs Kubernetes 1.35/,
  });
});

test('audit names a misspelt kind, and judges the other objects', async (t) => {
  const root = await starter(t);
  const object = (kind, apiVersion = 'v1') =>
    JSON.stringify({
      apiVersion,
      kind,
      metadata: { name: 'a', namespace: 'shop' },
      spec: { containers: [{ name: 'a', image: 'a' }] },
    });
  const objects = [object('pod'), object('Endpoint'), object('deployment', 'apps/v1'), object('Pod')];
  const shop = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'shop', labels: { 'example.com/images': 'trusted' } },
  };
  writeFiles(root, { 'objects.jsonl': [...objects, JSON.stringify(shop)].join('\n') });
  const result = await commands.audit({ root, paths: [join(root, 'objects.jsonl')] });
  t.like(result, { ok: false, complete: false, checked: 2, findings: [{ object: 'Pod shop/a' }] });
  t.deepEqual(
    result.diagnostics.filter(({ id }) => id === 'bad-object').map(({ line, message, help }) => [line, message, help]),
    [
      [1, 'v1 has no kind pod', 'did you mean `Pod`?'],
      [2, 'v1 has no kind Endpoint', 'did you mean `Endpoints`?'],
      [3, 'apps/v1 has no kind deployment', 'did you mean `Deployment`?'],
    ],
  );
});

test('audit does not pass a built-in kind with a wrong apiVersion as one that no policy matches', async (t) => {
  const root = await starter(t);
  const pod = (apiVersion) => JSON.stringify({ apiVersion, kind: 'Pod', metadata: { name: 'a' } });
  // The last may be a custom resource, of a group that no policy covers.
  writeFiles(root, { 'objects.jsonl': ['core/v1', 'v2', 'example.com/v1'].map(pod).join('\n') });
  const { ok, diagnostics } = await commands.audit({ root, paths: [join(root, 'objects.jsonl')], strict: true });
  t.false(ok);
  t.deepEqual(
    diagnostics.filter(({ id }) => id === 'unknown-kind').map(({ line, help }) => [line, help]),
    [1, 2].map((line) => [line, 'check `apiVersion`: Pod is known in v1']),
  );
});
