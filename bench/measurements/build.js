import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { node, outputOf, seconds, vapc } from '../support/timing.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BUILD = vapc('build', '--no-solver');

export async function measure({ race, scratch }) {
  const cwd = shippedProject(join(scratch, 'shipped'));
  const forget = () => rmSync(join(cwd, 'node_modules/.cache'), { recursive: true, force: true });
  const times = race({
    tsc: { command: node(join(ROOT, 'node_modules/typescript/bin/tsc'), '--noEmit'), cwd },
    cold: { command: BUILD, cwd, before: forget },
    warm: { command: BUILD, cwd },
  });
  const watched = await secondsAfterAnEdit(cwd, 'policies/ichor/owned-cilium-keys.ts');
  const row = (work, time, peer, peerName, atMost) => ({
    work,
    measured: `${seconds(time)}; ${peerName} ${seconds(peer)}`,
    figure: time / peer,
    unit: '× the time',
    atMost,
  });
  return [
    row('`vapc build --no-solver`, cold', times.cold, times.tsc, '`tsc --noEmit`', 1.5),
    row('the same with nothing changed', times.warm, times.cold, 'cold', 0.25),
    row('`vapc test --watch` after one edit', watched, times.cold, 'cold', 0.25),
  ];
}

/** The shipped policies as a user's project: vapc is installed in it, and `vapc init` has written its tsconfig.json. */
function shippedProject(directory) {
  mkdirSync(join(directory, 'node_modules'), { recursive: true });
  symlinkSync(ROOT, join(directory, 'node_modules/vapc'));
  symlinkSync(join(ROOT, 'node_modules/@types'), join(directory, 'node_modules/@types'));
  outputOf(vapc('init'), { cwd: directory });
  for (const folder of ['policies', 'fixtures', 'emitted']) {
    rmSync(join(directory, folder), { recursive: true, force: true });
    cpSync(join(ROOT, folder), join(directory, folder), { recursive: true });
  }
  return directory;
}

/** The median wall time from saving `file` to the end of the run that follows. */
async function secondsAfterAnEdit(cwd, file) {
  const [program, ...args] = vapc('test', '--watch', '--no-solver');
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
  const lines = createInterface(child.stderr)[Symbol.asyncIterator]();
  const runEnds = async () => {
    for (let line = await lines.next(); !line.done; line = await lines.next())
      if (line.value.startsWith('waiting')) return;
    throw new Error('vapc test --watch has ended');
  };
  const original = readFileSync(join(cwd, file));
  const times = [];
  await runEnds();
  for (let edit = 0; edit < 5; edit++) {
    const start = performance.now();
    appendFileSync(join(cwd, file), `export const EDIT_${edit} = ${edit};\n`);
    await runEnds();
    times.push((performance.now() - start) / 1000);
  }
  child.kill();
  await once(child, 'exit');
  writeFileSync(join(cwd, file), original);
  return times.sort((a, b) => a - b)[2];
}
