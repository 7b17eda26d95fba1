import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { codeBlocks } from '../support/docs.js';
import { makeProject, ROOT, run } from '../support/project.js';

test("the example of docs/testing.md passes in a project's own ava", async (t) => {
  const files = codeBlocks('docs/testing.md').map(({ code }) => [/^\/\/ (.*)/.exec(code)[1], code]);
  const cwd = makeProject(t, { 'package.json': '{"type":"module"}', ...Object.fromEntries(files) });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/vapc'), 'junction');
  symlinkSync(join(ROOT, 'node_modules/ava'), join(cwd, 'node_modules/ava'), 'junction');
  const ava = join(ROOT, 'node_modules/.bin/ava');
  const { code, stdout } = await run(process.execPath, [ava, '--tap', '--timeout=5m'], { cwd });
  t.is(code, 0, stdout);
  t.regex(stdout, /^# pass 2$/m);
});
