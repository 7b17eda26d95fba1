// Run after tsc: puts a one-file twin, X.bundle.js, beside each module whose start-up time counts.
// Node takes over a millisecond to load a module, and these need more than a hundred. See compiler/cli/bundles.ts.
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const COMPILER = fileURLToPath(new URL('../dist/compiler', import.meta.url));
const ENTRIES = ['cli/commands/eval', 'cli/replay/run', 'cli/replay/worker'];

/**
 * These stay outside, so that there is one copy: what defines a class that crosses the bundle's edge (errors,
 * WholeDouble), what finds files from its own place, what main.js has loaded already, and the TypeScript compiler.
 */
const SHARED =
  /^(diagnostics\/(diagnostic|paths|render)|values\/(json|installation)|cli\/(options|terminal)|language\/.*)\.js$/;

const posixPath = (from, to) => relative(from, to).replaceAll(sep, '/');

for (const entry of ENTRIES) {
  const outfile = resolve(COMPILER, `${entry}.bundle.js`);
  const keepShared = ({ resolveDir, path }) => {
    const file = resolve(resolveDir, path);
    return SHARED.test(posixPath(COMPILER, file))
      ? { external: true, path: `./${posixPath(dirname(outfile), file)}` }
      : null;
  };
  await build({
    entryPoints: [resolve(COMPILER, `${entry}.js`)],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [{ name: 'shared', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, keepShared) }],
  });
}
