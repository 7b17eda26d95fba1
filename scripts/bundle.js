// Run after tsc. Node takes about a millisecond to load a module and vapc has hundreds, so each part of compiler/ is
// joined into dist/bundles/PART/. The command line, the package's exports and the tests all run these same bundles.
//
// A bundle (`index.cjs`) is run by base/loading/bundle-loader.ts, which keeps its compiled code. Beside it lies a short
// ES module (`index.js`) with the same exports, for `import`.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, posix, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';
import { partOf, PARTS } from './parts.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const BUNDLES = join(ROOT, 'dist/bundles');
const LOADER = 'base/loader.cjs';

/**
 * The functions of authoring/ are inlined into users' CEL with the names that they have in the source, which a bundler
 * would change. commands/ is exported file by file, and the bundle of cli/ has a copy of it.
 */
const LEFT_AS_COMPILED = ['authoring', 'commands'];

const pathFrom = (directory, file) => relative(directory, file).replaceAll(sep, '/');
const compiled = (source) => join(ROOT, 'dist/compiler', source.replace(/\.ts$/, '.js'));

const sources = readdirSync(join(ROOT, 'compiler'), { recursive: true })
  .map((path) => path.replaceAll(sep, '/'))
  .filter((path) => /\.(ts|json)$/.test(path))
  .sort();

/** A part is entered at its index.ts, and at each NAME.entry.ts: the program of a thread or a process. */
function entriesOf(part) {
  const [main, parts] = part === 'cli' ? ['cli/main.ts', ['cli', 'commands']] : [`${part}/index.ts`, [part]];
  return sources.filter((path) => path === main || (path.endsWith('.entry.ts') && parts.includes(partOf(path))));
}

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

/** Another part is imported by the name that the loader knows it by. */
const partsByName = {
  name: 'parts',
  setup(bundler) {
    bundler.onResolve({ filter: /^#/ }, ({ path }) => {
      if (/^#(commands|cli)\//.test(path)) return { path: compiled(`${path.slice(1)}.ts`) };
      return { external: true, path: path === '#authoring' ? path : `${path.slice(1)}/index.cjs` };
    });
  },
};

/** The files of a part, each with its `name`, its `code`, and what it `imports` at once and `exports`. */
async function bundle(part) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: entriesOf(part).map(compiled),
    outdir: join(BUNDLES, part),
    entryNames: '[name]',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    // What a part loads with `import()` gets a file of its own. esbuild splits only ES modules.
    splitting: true,
    format: 'esm',
    packages: 'external',
    platform: 'node',
    tsconfigRaw: {},
    plugins: [typescriptThroughCache, partsByName],
    metafile: true,
    write: false,
  });
  const nameOf = (path) => pathFrom(BUNDLES, resolve(ROOT, path));
  const files = outputFiles.map(async ({ path, text }) => {
    const { imports, exports, entryPoint } = metafile.outputs[pathFrom(ROOT, path)];
    const ownFiles = imports.filter(({ external }) => !external).map(({ path }) => nameOf(path));
    const withNames = ownFiles.reduce(
      (code, name) => code.replaceAll(`"./${posix.basename(name)}"`, `"${name}"`),
      text,
    );
    return {
      name: nameOf(path),
      code: await asCommonJs(withNames),
      imports: imports
        .filter(({ kind, path }) => kind === 'import-statement' && !isBuiltin(path))
        .map(({ path, external }) => (external ? path : nameOf(path))),
      exports,
      isEntry: entriesOf(part).some((source) => pathFrom(ROOT, compiled(source)) === entryPoint),
    };
  });
  return Promise.all(files);
}

/** `import()` and `import.meta.url` become the loader's parameters. */
async function asCommonJs(esModule) {
  const { code } = await transform(esModule, {
    format: 'cjs',
    banner: "'use strict';",
    define: { 'import.meta.url': 'importMetaUrl' },
    supported: { 'dynamic-import': false },
  });
  const lazy = code.replaceAll('Promise.resolve().then(() => __toESM(require(', '((importLazily(');
  if (lazy.includes('=> __toESM(require(')) throw new Error('esbuild now writes `import()` in another way');
  return lazy;
}

/** The modules outside the bundles that have to be imported before this bundle can run. */
function esModulesOf(name, bundles, seen = new Set()) {
  if (seen.has(name)) return [];
  seen.add(name);
  const bundle = bundles.find((each) => each.name === name);
  return bundle ? bundle.imports.flatMap((inner) => esModulesOf(inner, bundles, seen)) : [name];
}

/** It does not `await`, since `require('vapc')` would then fail. */
function esModuleFor({ name, exports }, esModules) {
  const loader = `./${posix.relative(posix.dirname(name), LOADER)}`;
  const given = esModules.map((module, index) => `'${module}': module${index}`).join(', ');
  return [
    "import { createRequire } from 'node:module';",
    ...esModules.map((module, index) => `import * as module${index} from '${module}';`),
    `const { runBundle } = createRequire(import.meta.url)('${loader}');`,
    `export const { ${exports.join(', ')} } = runBundle('${name}', { ${given} });\n`,
  ].join('\n');
}

async function loader() {
  const { outputFiles } = await build({
    entryPoints: [compiled('base/loading/bundle-loader.ts')],
    bundle: true,
    format: 'cjs',
    platform: 'node',
    tsconfigRaw: {},
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: { js: "'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;" },
    write: false,
  });
  return outputFiles[0].text;
}

/** The cache tells one build of vapc from another by this. */
function hashOfSources() {
  const hash = createHash('sha256');
  for (const path of sources) hash.update(`${path}\n`).update(readFileSync(join(ROOT, 'compiler', path)));
  return hash.digest('hex');
}

const bundles = (await Promise.all(PARTS.filter((part) => !LEFT_AS_COMPILED.includes(part)).map(bundle))).flat();
const esModules = Object.fromEntries(bundles.map(({ name }) => [name, esModulesOf(name, bundles)]));
const files = new Map([
  [LOADER, await loader()],
  ['es-modules.json', JSON.stringify(esModules)],
  ['sources.sha256', hashOfSources()],
]);
for (const each of bundles) {
  files.set(each.name, each.code);
  if (each.isEntry) files.set(each.name.replace(/cjs$/, 'js'), esModuleFor(each, esModules[each.name]));
}
rmSync(BUNDLES, { recursive: true, force: true });
for (const [name, text] of files) {
  mkdirSync(dirname(join(BUNDLES, name)), { recursive: true });
  writeFileSync(join(BUNDLES, name), text);
}
// The names of the bundles change with their code, so the compiled code of earlier builds would pile up.
const codeCache = join(ROOT, 'node_modules/.cache/vapc-code');
for (const name of existsSync(codeCache) ? readdirSync(codeCache) : []) {
  if (/-[A-Z\d]{8}\.cjs-/.test(name)) rmSync(join(codeCache, name), { force: true });
}
