import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { editor, secondsInWatch } from '../support/editing.js';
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
  const edit = editor(join(cwd, 'policies/ichor/owned-cilium-keys.ts'), /$/, (n) => `export const EDIT = ${n};\n`);
  const [, , watched] = await secondsInWatch(cwd, ['--no-solver'], Array(5).fill(edit));
  const row = (work, time, peer, peerName, atMost) => ({
    work,
    measured: `${seconds(time)}; ${peerName} ${seconds(peer)}`,
    figure: time / peer,
    unit: '× the time',
    atMost,
  });
  return [
    row('`vapc build --no-solver`, cold', times.cold, times.tsc, '`tsc --noEmit`'),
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
  // The shipped project has no config, and so none of the starter's defaults.
  rmSync(join(directory, 'vapc.config.ts'));
  for (const folder of ['policies', 'fixtures', 'emitted']) {
    rmSync(join(directory, folder), { recursive: true, force: true });
    cpSync(join(ROOT, folder), join(directory, folder), { recursive: true });
  }
  return directory;
}
