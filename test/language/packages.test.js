import test from 'ava';
import { transformSync } from 'esbuild';
import { join } from 'node:path';
import { ts } from 'ts-morph';
import * as vapc from 'vapc';
import { compileFiles } from '#targets/compile';
import { makeProject } from '../support/project.js';
import { sampleInputs } from './programs.js';
import { bothWays, byRole, oneLine, rendered } from './support.js';

/** The CEL, or the refusal, for a rule that uses `f` from a package whose code is `code`. */
async function outcomeOf(t, code, check, name = 'lib') {
  const directory = makeProject(t, {
    [`node_modules/${name}/index.js`]: code,
    'p.ts': `import { policy } from 'vapc'; import { Service } from 'vapc/k8s'; import f from '${name}';
export default policy({ name: 'p', resources: [Service], rules: { r: {
  check: ({ object: { metadata } }) => ${check},
} } });`,
  });
  try {
    const [policy] = await compileFiles([join(directory, 'p.ts')], { kubernetes: '1.30', typeCheck: false });
    return oneLine(byRole(policy).rules[0].cel);
  } catch (error) {
    return rendered(error, directory);
  }
}

/** A generator can never be inlined. */
const uninlinable = (body, before = '') =>
  `${before}; function* run(x) { ${body} } module.exports = (x) => [...run(x)].join('');`;

for (const [what, code] of Object.entries({
  'a generator': uninlinable('yield x; yield "b";'),
  'a class with private fields': `class Box { #x; constructor(x) { this.#x = x; } get x() { return this.#x; } }
    module.exports = (x) => new Box(x).x + 'b';`,
  '`arguments` and `finally`': 'module.exports = function () { try { return arguments[0] + "b"; } finally {} };',
  'a long computation':
    'const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2)); module.exports = (x) => fib(27) && x + "b";',
  'a shared pattern that it resets': uninlinable('yield x.replace(ALL, "ab");', 'const ALL = /a/g'),
})) {
  test(`a call on constants runs at build time: ${what}`, async (t) => {
    t.is(await outcomeOf(t, code, `metadata.name === f('a')`), `object.metadata.name == 'ab'`);
  });
}

for (const [id, body, before] of [
  ['clock', 'yield Date.now();'],
  ['clock', 'yield now();', 'const { now } = Date'],
  ['clock', 'yield new Date().getDay();'],
  ['random', 'yield Math["ran" + "dom"]();'],
  ['random', 'yield random();', 'const { random } = Math'],
  ['io', 'yield process.env.HOME;'],
  ['io', 'yield env.HOME;', 'const { env } = process'],
  ['io', 'yield os.hostname();', 'const os = require("os")'],
  ['io', 'yield require("os").hostname();'],
  ['io', 'yield globalThis.chosen;'],
  ['io', 'yield x.toLocaleUpperCase();'],
  ['mutation', 'yield count++;', 'let count = 0'],
  ['mutation', 'yield seen.add(x).size;', 'const seen = new Set()'],
  ['mutation', 'yield exports.count++;', 'exports.count = 0'],
  ['mutation', 'yield ALL.test(x);', 'const ALL = /a/g'],
  ['mutation', 'yield hidden.get(key);', 'const key = {}, hidden = new WeakMap([[key, 1]])'],
  ['mutation', 'yield counter.next();', 'const counter = new (class { #n = 0; next() { return this.#n++; } })()'],
  ['mutation', 'yield ids.next().value;', 'const ids = [1, 2].values()'],
]) {
  test(`a call on constants is refused: ${body}`, async (t) => {
    const text = await outcomeOf(t, uninlinable(body, before), `metadata.name === f('a')`);
    t.regex(
      text,
      new RegExp(
        `^p\\.ts:3:58 error\\[(${id}${body.includes('os') ? '|mutation' : ''})\\]: [^]*call it outside the function`,
      ),
    );
  });
}

test('a refusal in a well-known package names what vapc has instead', async (t) => {
  const refusal = (name) => outcomeOf(t, uninlinable('yield x;'), 'f(metadata.name)', name);
  t.regex(
    await refusal('fast-deep-equal'),
    /^p\.ts:3:40 .* from `fast-deep-equal` cannot be translated[^]*use `equal` from vapc/,
  );
  t.regex(await refusal('semver'), /use `semver` from vapc/);
  t.regex(await refusal('other'), /in a package, at [^]*help: write this step with/);
});

test('the help for each well-known package ends in code that compiles', async (t) => {
  const names =
    '{ name: text, tags: list, extras: others = [], sizes: numbers, labels, tags: a, extras: b, values: object }';
  for (const name of 'isEqual get isEmpty uniq difference intersection sum semver ms bytes is-ip dayjs is-url minimatch'.split(
    ' ',
  )) {
    const [, code] = /help: .*: `([^`]+)`$/.exec(await outcomeOf(t, uninlinable('yield x;'), 'f(metadata.name)', name));
    const fn = new Function(...Object.keys(vapc), `return (${names}) => ${code};`)(...Object.values(vapc));
    t.notThrows(() => bothWays(fn, '1.34'), code);
  }
});

const MODERN = `function check(s) {
  const { a, ...others } = { tier: 'x', ...s.labels, b: s.owner?.team ?? s.alias };
  const [first = 'a'] = [...s.tags, ...(s.extras ?? [])];
  return (others.b?.length ?? 0) > 0 || a === first || others.a !== undefined || s.owner?.labels?.[first]?.startsWith('a');
}`;
const byTypeScript = (target, options) => ts.transpile(MODERN, { target: ts.ScriptTarget[target], ...options });

for (const [what, code] of Object.entries({
  'esbuild for ES2019': transformSync(MODERN, { target: 'es2019' }).code,
  'esbuild for ES2015': transformSync(MODERN, { target: 'es2015' }).code,
  'TypeScript for ES2017': byTypeScript('ES2017'),
  'TypeScript for ES5': byTypeScript('ES5'),
  'TypeScript for ES5, with iterators': byTypeScript('ES5', { downlevelIteration: true }),
  Istanbul: `function cov_1a2b() { const data = { s: { 0: 0 }, f: { 0: 0 }, b: { 0: [0, 0] } }; cov_1a2b = () => data; return data; }
    cov_1a2b();
    function check(s) { cov_1a2b().f[0]++; const a = (cov_1a2b().s[0]++, s.alias);
      return (cov_1a2b().b[0][0]++, s.on) && (cov_1a2b().b[0][1]++, s.tags.some((tag) => { cov_1a2b().s[0]++; return tag === a; })); }`,
})) {
  test(`code from ${what} means the same`, (t) => {
    const { inCel, inJavaScript } = bothWays(new Function(`${code}; return check;`)());
    for (const spec of sampleInputs(5, 60)) t.is(inCel(spec), inJavaScript(spec), JSON.stringify(spec));
  });
}
