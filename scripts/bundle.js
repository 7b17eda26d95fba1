// Run after tsc: puts a one-file twin, X.bundle.js, beside each module whose start-up time counts.
// Node takes over a millisecond to load a module, and these need hundreds. See compiler/cli/bundles.ts.
import { readdirSync, rmSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const COMPILER = fileURLToPath(new URL('../dist/compiler', import.meta.url));

/**
 * These stay outside, so that there is one copy: what defines a class that crosses the bundle's edge (errors,
 * WholeDouble), what finds files from its own place, and what main.js has loaded already.
 */
const SHARED = /^(base\/(diagnostics\/(diagnostic|paths|render)|json|installation)|cli\/(options|terminal))\.js$/;
/** Policies import the authoring API from its own files, and lowering knows its functions and classes by identity. */
const AUTHORING = /^(authoring|k8s\/(api|values))\//;
const LANGUAGE = /^(language\/|targets\/(compile|\w+\/authoring)\.js)/;

/** `outside` is what else stays out. A bundle that is `split` keeps what it seldom needs in files of their own. */
const ENTRIES = {
  'cli/commands/eval': { outside: LANGUAGE, split: true },
  'cli/commands/replay': { outside: LANGUAGE },
  'cli/commands/build': { outside: AUTHORING },
  'cli/commands/test': { outside: AUTHORING },
};

const posixPath = (from, to) => relative(from, to).replaceAll(sep, '/');

/** A bundle's imports all load at its start. This one is required where it is first needed, as it was without a bundle. */
function requireTsMorphLate(bundler) {
  bundler.onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: 'late' }));
  bundler.onLoad({ filter: /./, namespace: 'late' }, () => ({
    contents: `import { createRequire } from 'node:module';
      export const { ts } = createRequire(import.meta.url)('ts-morph');`,
  }));
}

const written = new Set();
for (const [entry, { outside, split }] of Object.entries(ENTRIES)) {
  const outdir = dirname(resolve(COMPILER, entry));
  const keepOutside = ({ resolveDir, path }) => {
    const file = resolve(resolveDir, path);
    return [SHARED, outside].some((pattern) => pattern.test(posixPath(COMPILER, file)))
      ? { external: true, path: `./${posixPath(outdir, file)}` }
      : null;
  };
  const { metafile } = await build({
    entryPoints: [resolve(COMPILER, `${entry}.js`)],
    outdir,
    entryNames: '[name].bundle',
    chunkNames: '[name]-[hash].bundle',
    splitting: split,
    metafile: true,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [
      { name: 'outside', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, keepOutside) },
      { name: 'late', setup: requireTsMorphLate },
    ],
  });
  for (const file of Object.keys(metafile.outputs)) written.add(resolve(file));
}

for (const file of readdirSync(COMPILER, { recursive: true }).map((name) => resolve(COMPILER, name))) {
  if (file.endsWith('.bundle.js') && !written.has(file)) rmSync(file);
}
