import test from 'ava';
import { join } from 'node:path';
import { compileFiles } from '#targets/compile';
import { makeProject } from '../support/project.js';
import { rendered } from './support.js';

async function refusalOf(t, check, { before = '', after = '', rule = '', files = {}, typeCheck = false } = {}) {
  const directory = makeProject(t, {
    ...files,
    'p.ts': `import { cel, policy, quantity } from 'vapc'; import { Service } from 'vapc/k8s'; ${before}
export default policy({ name: 'p', resources: [Service], rules: { r: { ${rule}
  check: ({ object: { spec } }) => ${check},
} } }); ${after}`,
  });
  const error = await t.throwsAsync(compileFiles([join(directory, 'p.ts')], { kubernetes: '1.30', typeCheck }));
  t.is(error.exitCode, 1);
  return rendered(error, directory);
}

test('a refusal shows the code and what to write', async (t) => {
  t.is(
    await refusalOf(t, `spec.externalIPs!.sort().includes('a')`),
    `p.ts:3:54 error[mutation]: \`sort\` changes a value that may belong to the request or to a captured variable
  3 |   check: ({ object: { spec } }) => spec.externalIPs!.sort().includes('a'),
                                                           ^^^^
  help: change a copy that is held in a variable of its own: \`const copy = [...xs]\` or \`const copy = { ...labels }\``,
  );
});

test('a refusal in a helper also shows the rule that calls it', async (t) => {
  const files = { 'late.ts': 'export const isLate = (): boolean => Date.now() > 0;\n' };
  t.is(
    await refusalOf(t, 'isLate()', { files, before: `import { isLate } from './late.js';` }),
    `late.ts:1:43 error[clock]: \`Date.now\` needs a clock, and CEL has none
  1 | export const isLate = (): boolean => Date.now() > 0;
                                                ^^^
  help: compare the times that the request holds, with \`timestamp()\` and \`duration()\` from vapc`.replace(
      '  help',
      `  p.ts:3:36 is where the rule calls it
  3 |   check: ({ object: { spec } }) => isLate(),
                                         ^^^^^^^^
  help`,
    ),
  );
});

test('a refusal in a package points at the call, and quotes the package', async (t) => {
  const files = {
    'node_modules/count/index.js': 'exports.count = (xs) => { xs.push(0); return xs.length; };',
  };
  const text = await refusalOf(t, 'count(spec.ports ?? []) > 1', { files, before: `import { count } from 'count';` });
  t.regex(text, /^p\.ts:3:36 error\[mutation\]: `count` from `count` cannot be translated: `push` changes a value/);
  t.regex(text, /in a package, at `push`/);
});

test('a type error fails the compilation', async (t) => {
  t.regex(
    await refusalOf(t, 'spec.ports.length > 0', { typeCheck: true }),
    /^p\.ts:3:36 error\[type\]: 'spec.ports' is possibly 'undefined'\. \(TS18048\)\n/,
  );
});

const CASES = [
  ['mutation', 'ALL.test(spec.type)', /drop the `g`/, { before: 'const ALL = /a/g;' }],
  [
    'recursion',
    'depth(spec) > 1',
    /`depth` calls itself/,
    { before: 'const depth = (x) => (x.next ? depth(x.next) + 1 : 0);' },
  ],
  ['clock', 'new Date().getFullYear() > 2000', /`new Date\(\)` needs a clock/],
  ['random', 'Math.random() > 0.5', /same answer each time/],
  ['io', 'spec.type === process.env.TYPE', /`process` belongs to the machine/],
  [
    'io',
    `readFileSync('x', 'utf8') === spec.type`,
    /`readFileSync` belongs/,
    { before: `import { readFileSync } from 'node:fs';` },
  ],
  ['io', `fs.existsSync('x')`, /`node:fs` belongs/, { before: `import fs from 'node:fs';` }],
  ['io', '(async () => true)()', /cannot wait/],
  ['identity', 'spec.ports === spec.externalIPs', /use `equal\(a, b\)`/],
  ['identity', 'new Set(spec.ports).size > 1', /a `Set` compares objects/],
  ['conversion', '`${spec.selector}` === ""', /what may be an object into text/],
  ['conversion', 'spec.type * 2 > 1', /Number\(x\)/],
  ['regex', '/a(?!b)c/.test(spec.type)', /look-ahead/],
  ['regex', '/(a)\\1/.test(spec.type)', /back-references/],
  ['regex', '/a{1001}/.test(spec.type)', /counts above 1000/],
  ['not-constant', `new RegExp(spec.type).test('a')`, /matchesRe2/],
  ['kubernetes-version', `(spec.externalIPs ?? []).flatMap((ip) => ip.split('.'))[1] === 'a'`, /a flattened array/],
  ['unsupported', `JSON.stringify(spec.selector) === '{}'`, /equal\(a, b\)/],
  ['no-fold', `(spec.ports ?? []).reduce((a, p) => a * p.port, 1) > 1`, /from its last value/],
  ['unsupported', `spec.type.localeCompare('a') > 0`, /locale/],
  [
    'kubernetes-version',
    '(spec.ports ?? []).every((p, i) => p.port > i)',
    /needs Kubernetes 1\.33, and the target is 1\.30/,
  ],
  [
    'not-in-context',
    'true',
    /no `authorizer` to a message/,
    { rule: `message: ({ authorizer }) => authorizer.path('/').check('get').reason(),` },
  ],
  [
    'changed-capture',
    'spec.type === wanted',
    /`wanted` was changed/,
    { before: `let wanted = 'a';`, after: `wanted = 'b';` },
  ],
  [
    'changed-capture',
    'TYPES.includes(spec.type)',
    /`TYPES` was changed/,
    { before: `const TYPES = ['a'];`, after: `TYPES.push('b');` },
  ],
  [
    'changed-capture',
    'LIMITS.types.includes(spec.type)',
    /`types` was changed/,
    { before: `export const LIMITS = { types: ['a'] };`, after: `LIMITS.types.pop();` },
  ],
  ['undeclared', 'nowhere(spec)', /`nowhere` is not defined/],
  ['always-throws', `quantity('lots').sign() > 0`, /quantities must match/],
  ['raw-cel', 'cel`${spec.type}.nope()`', /undeclared reference to 'nope'/],
  [
    'too-large',
    '(spec.ports ?? []).every((p) => twice(twice(twice(twice(twice((n) => n * n + n)))))(p.port) > 1)',
    /too large/,
    { before: 'const twice = (f) => (x) => f(f(x));' },
  ],
];

for (const [id, check, says, options] of CASES) {
  test(`${id}: ${check}`, async (t) => {
    const text = await refusalOf(t, check, options);
    t.regex(text, new RegExp(`^p\\.ts:\\d+:\\d+ error\\[${id}\\]: .*\\n +\\d+ \\| .*\\n +\\^+\\n[^]*  help: `));
    t.regex(text, says);
  });
}
