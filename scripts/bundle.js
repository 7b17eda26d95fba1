// Run after tsc. Node takes about a millisecond to load a module and vapc has hundreds, so each part of compiler/ is
// joined into dist/bundles/PART/. The command line, the package's exports and the tests all load these same files.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { partOf, PARTS } from './parts.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const BUNDLES = join(ROOT, 'dist/bundles');

/**
 * The functions of authoring/ are inlined into users' CEL with the names that they have in the source, which a bundler
 * would change. Of commands/ and cli/, a run loads only a few files.
 */
const LEFT_AS_COMPILED = ['authoring', 'commands', 'cli'];

const sources = readdirSync(join(ROOT, 'compiler'), { recursive: true })
  .map((path) => path.replaceAll(sep, '/'))
  .filter((path) => /\.(ts|json)$/.test(path))
  .sort();

/** A part is entered at its index.ts, and at each NAME.entry.ts: the program of a thread or a process. */
const entriesOf = (part) =>
  sources
    .filter((path) => partOf(path) === part && (path === `${part}/index.ts` || path.endsWith('.entry.ts')))
    .map((path) => join(ROOT, 'dist/compiler', path.replace(/\.ts$/, '.js')));

/** `import` would scan all of ts-morph for its exports, and go round the cache of its compiled code. */
const typescriptThroughCache = {
  name: 'typescript',
  setup(bundler) {
    bundler.onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: 'cached' }));
    bundler.onLoad({ filter: /./, namespace: 'cached' }, () => ({
      contents: `import { tsMorph } from '#language/load'; export const { ts } = tsMorph();`,
    }));
  },
};

/** Node would look `#base` up in package.json anew for each file that imports it. A relative path needs no look-up. */
const partsByPath = (outdir) => ({
  name: 'parts',
  setup(bundler) {
    bundler.onResolve({ filter: /^#/ }, ({ path }) => {
      const file = relative(outdir, fileURLToPath(import.meta.resolve(path)));
      return { external: true, path: `./${file.replaceAll(sep, '/')}` };
    });
  },
});

async function bundle(part) {
  const { outputFiles } = await build({
    entryPoints: entriesOf(part),
    outdir: join(BUNDLES, part),
    entryNames: '[name]',
    bundle: true,
    // What a part loads with `import()` gets a file of its own.
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    tsconfigRaw: {},
    plugins: [typescriptThroughCache, partsByPath(join(BUNDLES, part))],
    write: false,
  });
  return outputFiles;
}

/** The cache tells one build of vapc from another by this. */
function hashOfSources() {
  const hash = createHash('sha256');
  for (const path of sources) hash.update(`${path}\n`).update(readFileSync(join(ROOT, 'compiler', path)));
  return hash.digest('hex');
}

const files = await Promise.all(PARTS.filter((part) => !LEFT_AS_COMPILED.includes(part)).map(bundle));
rmSync(BUNDLES, { recursive: true, force: true });
for (const { path, contents } of files.flat()) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
}
writeFileSync(join(BUNDLES, 'sources.sha256'), hashOfSources());
