/** Installs vapc outside the checkout, as a user would. npm builds it in a copy, since other tests are running dist/. */
import test from 'ava';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeProject, ROOT, run, writeFiles } from './support/project.js';

/** What git ignores, and what is large and has no part in the package. */
const LEFT_OUT = ['.ci', '.git', 'coverage', 'dist', 'node_modules', 'test'];

async function succeed(t, cwd, program, ...args) {
  // `npm test` passes on settings that would point the inner npm at the checkout.
  const { code, stdout, stderr } = await run(program, args, { cwd, env: { npm_config_local_prefix: undefined } });
  t.is(code, 0, `${basename(program)} ${args.join(' ')}\n${stdout}${stderr}`);
  return stdout;
}

function copyOfCheckout(t) {
  const copy = makeProject(t);
  for (const name of readdirSync(ROOT).filter((entry) => !LEFT_OUT.includes(entry))) {
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  }
  return copy;
}

async function installAndBuild(t, source) {
  const project = join(makeProject(t), 'project');
  mkdirSync(project);
  await succeed(t, project, 'npm', 'install', '--prefix', '.', '--prefer-offline', '--no-audit', '--no-fund', source);
  const vapc = (...args) => succeed(t, project, join(project, 'node_modules/.bin/vapc'), ...args);
  await vapc('init');
  await vapc('build');
  t.deepEqual(readdirSync(join(project, 'emitted')), ['kustomization.yaml', 'trusted-images.yaml']);

  // The expected errors show that the types were found, and are not `any`.
  writeFiles(project, {
    'policies/ichor.ts': `import { ichor } from 'vapc/packs/ichor';\nexport default ichor({ group: 'fleet.example.com' });\n`,
    'policies/types.ts': `import type { Operation } from 'vapc';
import type { Pod } from 'vapc/k8s';
// @ts-expect-error
export const operation: Operation = 'PATCH';
// @ts-expect-error
export const misspelt = (pod: Pod) => pod.spec.container;
`,
  });
  await succeed(t, project, process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'));
  t.true(existsSync(join(project, 'node_modules/vapc/docs/fixture.schema.json')));
  return { project, vapc };
}

test.serial('from the packed tarball, a new project builds, has its types, and builds a pack', async (t) => {
  const copy = copyOfCheckout(t);
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const [{ filename }] = JSON.parse(await succeed(t, copy, 'npm', 'pack', '--json'));
  const { project, vapc } = await installAndBuild(t, join(copy, filename));
  await vapc('build');
  t.true(readdirSync(join(project, 'emitted')).some((name) => name.startsWith('ichor')));
  t.regex(await vapc('compile', 'policies/ichor.ts'), /fleet\.example\.com/);
});

test.serial('from a git URL, a new project builds and has its types', async (t) => {
  const copy = copyOfCheckout(t);
  const git = (...args) =>
    succeed(t, copy, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--message', 'Copy the checkout');
  await installAndBuild(t, `git+${pathToFileURL(copy)}`);
});
