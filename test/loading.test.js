/** How the parts of compiler/ meet, and what each command loads. */
import test from 'ava';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { importProblem } from '../scripts/parts-rule.js';
import { ROOT, run } from './support/project.js';

test('the linter lets a part import only the index of a part before it', (t) => {
  const problem = (specifier) => importProblem(join(ROOT, 'compiler/cel/parse.ts'), specifier);
  for (const allowed of ['#k8s/values', './syntax/lexer.js', 'node:fs']) t.is(problem(allowed), undefined);
  t.regex(problem('../k8s/values/quantity.js'), /Import this from '#k8s\/values'/);
  t.regex(problem('#language'), /only the parts before it/);
  t.regex(problem('#k8s/values/quantity'), /only the parts before it/);
});

for (const command of ['eval', 'replay', 'build', 'test', 'lint', 'audit']) {
  test(`${command} starts without TypeScript, Z3 or the cluster's client`, async (t) => {
    const script = `await import('#cli/commands/${command}');
      const { createRequire } = await import('node:module');
      console.log(Object.keys(createRequire(import.meta.url).cache).join('\\n'));`;
    const { code, stdout } = await run(process.execPath, ['--input-type=module', '--eval', script]);
    t.is(code, 0);
    t.regex(stdout, /commander/);
    t.notRegex(stdout, /ts-morph|z3-solver|node-fetch/);
  });
}

test('eval and replay need no ES module, such as the API for authors, which takes longer to load than they run', (t) => {
  const needs = Object.entries(JSON.parse(readFileSync(join(ROOT, 'dist/bundles/es-modules.json'), 'utf8')));
  const ofCommands = needs.filter(([bundle]) => /^cli\/(main|eval|replay)\b/.test(bundle));
  t.deepEqual(
    ofCommands.map(([, modules]) => modules),
    [[], [], []],
  );
});
