import test from 'ava';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';

test('the example of docs/admission.md prints what the page shows', async (t) => {
  const blocks = codeBlocks('docs/admission.md');
  const files = blocks.filter(({ language }) => language === 'yaml').map(({ code }) => [/^# (.*)/.exec(code)[1], code]);
  const cwd = makeProject(t, Object.fromEntries(files));
  const runs = blocks
    .find(({ language }) => language === 'console')
    .code.split('$ vapc ')
    .slice(1);
  t.is(runs.length, 2);
  for (const run of runs) {
    const [command, ...output] = run.split('\n');
    t.like(await vapc(command.split(' '), { cwd }), { code: 0, stdout: output.join('\n') });
  }
});
