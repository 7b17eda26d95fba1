/** The scratch directory where a build prepares its output. One process at a time works in it. */
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const CLAIM = /^(\d+)\.claim$/;

/** A claim is held for milliseconds. An older one was left by a process whose number has been given to another. */
const LONGEST_CLAIM_MS = 30_000;

/** Beside the directory, which a killed build then leaves untouched. Inside it, if files cannot be moved in from there. */
export function workspaceOf(directory: string): string {
  const parent = dirname(directory);
  const absent = `.${randomUUID()}`;
  const isApart =
    errorCode(() => renameSync(join(parent, absent), join(directory, absent))) === 'EXDEV' ||
    errorCode(() => accessSync(parent, constants.W_OK)) !== undefined;
  return isApart ? join(directory, '.vapc-writing') : join(parent, `.${basename(directory)}.vapc-writing`);
}

/** Each process leaves its claim and then looks for others, so two that come at once both step back and try again. */
export async function exclusively<T>(workspace: string, work: () => T): Promise<T> {
  const claim = join(workspace, `${process.pid}.claim`);
  for (;;) {
    try {
      if (leave(claim) && !hasRival(workspace)) return work();
    } finally {
      errorCode(() => rmSync(claim));
      errorCode(() => rmdirSync(workspace)); // It stays if there is anything in it.
    }
    await sleep(5 + Math.random() * 30);
  }
}

/** False if another process removed the empty workspace in between. */
function leave(claim: string): boolean {
  try {
    mkdirSync(dirname(claim), { recursive: true });
    writeFileSync(claim, '');
    return true;
  } catch (error) {
    const isRace =
      (error as NodeJS.ErrnoException).code === 'ENOENT' && statSync(dirname(dirname(claim))).isDirectory();
    if (isRace) return false;
    throw error;
  }
}

function hasRival(workspace: string): boolean {
  return readdirSync(workspace).some((name) => {
    const pid = Number(CLAIM.exec(name)?.[1] ?? process.pid);
    const stats = pid === process.pid ? undefined : statSync(join(workspace, name), { throwIfNoEntry: false });
    if (stats === undefined) return false;
    const isRunning = errorCode(() => process.kill(pid, 0)) !== 'ESRCH';
    if (isRunning && Math.abs(Date.now() - stats.mtimeMs) < LONGEST_CLAIM_MS) return true;
    rmSync(join(workspace, name), { force: true });
    return false;
  });
}

export function errorCode(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}
