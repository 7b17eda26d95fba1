import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const VAPC = fileURLToPath(new URL('../../bin/vapc.js', import.meta.url));
const USAGE_REPORTER = fileURLToPath(new URL('report-usage.cjs', import.meta.url));

export const node = (...args) => [process.execPath, ...args];
export const vapc = (...args) => node(VAPC, ...args);
/** Kyverno's CLI, which would otherwise look for a cluster. A measurement that uses it `needs` 'kyverno'. */
export const kyverno = (...args) => ['env', 'KUBECONFIG=/dev/null', 'kyverno', ...args];
export const seconds = (time) => `${time.toFixed(time < 1 ? 3 : 2)} s`;

export function isOnPath(program) {
  return (process.env.PATH ?? '').split(delimiter).some((directory) => existsSync(join(directory, program)));
}

/** The command, held to so many of the cores that this process may use, after the `skipped` first. It needs `taskset`. */
export function onCores(count, command, skipped = 0) {
  const mask = BigInt(
    `0x${outputOf(['taskset', '-p', `${process.pid}`])
      .trim()
      .split(' ')
      .at(-1)}`,
  );
  const cores = [...mask.toString(2)].reverse().flatMap((bit, core) => (bit === '1' ? [core] : []));
  return ['taskset', '-c', cores.slice(skipped, skipped + count).join(), ...command];
}

function run([program, ...args], options) {
  const result = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 2 ** 30, ...options });
  if (result.status !== 0) throw new Error(`${[program, ...args].join(' ')} failed: ${result.error ?? result.stderr}`);
  return result;
}

export function outputOf(command, options) {
  return run(command, options).stdout;
}

/** The wall and CPU seconds of a whole process, with its children. Its output is thrown away. */
function timeOf(command, options) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  const { stderr } = run(['bash', '-c', script, 'bash', ...command], options);
  const [wall, user, system] = stderr.trim().split('\n').at(-1).replaceAll(',', '.').split(' ').map(Number);
  return { wall, cpu: user + system };
}

/**
 * Runs the sides in turn, round after round, and gives each one's median in seconds.
 * A side is a command, or `{ command, before, cwd }`, where `before` runs untimed ahead of each round.
 */
export function race(sides, { rounds, clock }) {
  const times = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, side] of Object.entries(sides)) {
      const { command, before, cwd } = Array.isArray(side) ? { command: side } : side;
      before?.();
      times[name].push(timeOf(command, { cwd })[clock]);
    }
  }
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** The most memory that a Node command, which has no `taskset` before it, holds at once, in MB. */
export function peakMegabytes([program, ...args]) {
  const { stderr } = run([program, '--require', USAGE_REPORTER, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
  return usageIn(stderr).bytes / 1e6;
}

/** The CPU seconds and peak bytes of a Node command, with its exit status and output. It may fail. */
export function usageOf([program, ...args], cwd) {
  const options = { cwd, encoding: 'utf8', maxBuffer: 2 ** 30 };
  const { status, stdout, stderr } = spawnSync(program, ['--require', USAGE_REPORTER, ...args], options);
  return { status, stdout, stderr, ...usageIn(stderr) };
}

const usageIn = (stderr) => JSON.parse(stderr.trim().split('\n').at(-1));
