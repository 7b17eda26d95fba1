/** Follows docs/tutorial.md: writes its files and runs its commands, in order. */
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { startServer } from '#tools/cluster';
import { findProgram, needing } from './emit/project.js';
import { codeBlocks, fileNameOf } from './support/docs.js';
import { makeProject, run, vapc, writeFiles } from './support/project.js';

const BLOCKS = codeBlocks('docs/tutorial.md');
const FIRST_WITH_CLUSTER = BLOCKS.findIndex(({ code }) => code.includes('$ kubectl'));

/** The lines that the page shows are printed, in that order. `…` stands for any text. */
function shows(output, lines) {
  let from = 0;
  return lines.flatMap((line) => line.split('…')).every((text) => (from = output.indexOf(text, from)) >= 0);
}

async function runCommand(line, options) {
  const [program, ...args] = [...line.matchAll(/'([^']*)'|(\S+)/g)].map(([, quoted, word]) => quoted ?? word);
  const { code, stdout, stderr } = await (program === 'npx'
    ? vapc(args.slice(1), options)
    : run(findProgram(program), args, options));
  return { code, output: stderr + stdout };
}

async function follow(t, blocks, env) {
  const options = { cwd: makeProject(t), env };
  for (const { language, info, code } of blocks) {
    if (language !== 'console') {
      writeFiles(options.cwd, { [fileNameOf(code)]: code });
      continue;
    }
    for (const step of code.split(/^\$ /m).slice(1)) {
      const [line, ...shown] = step.trimEnd().split('\n');
      // A server takes a moment to load a policy. A dry run shows when it has.
      for (let tries = 0; line.startsWith('kubectl apply -f') && tries < 100; tries++) {
        if ((await runCommand(`${line} --dry-run=server`, options)).output.includes(shown[0])) break;
        await sleep(200);
      }
      const { code: exitCode, output } = await runCommand(line, options);
      t.is(exitCode, info === 'exit 1' ? 1 : 0, `${line}\n${output}`);
      t.true(shows(output, shown), `${line}\n${output}`);
      t.notRegex(output, /warning\[/, line);
    }
  }
}

test('the tutorial, as far as it goes without a cluster', (t) => follow(t, BLOCKS.slice(0, FIRST_WITH_CLUSTER)));

needing(
  test,
  'kube-apiserver',
  'etcd',
  'kubectl',
)('the whole tutorial, on a real server', async (t) => {
  const server = await startServer();
  t.teardown(() => server.stop());
  await follow(t, BLOCKS, { KUBECONFIG: server.kubeconfig, HOME: dirname(server.kubeconfig) });
});
