import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, installedPath } from '#base';
import { fileFailure, planChanges, type Change, type Files } from './changes.js';
import { commit, prepare } from './transaction.js';
import { exclusively, workspaceOf } from './workspace.js';

export interface Written {
  readonly written: string[];
  readonly removed: string[];
}

/**
 * Makes vapc's files in the directory equal `files`, wholly or not at all. Files that need no change, and files that
 * vapc did not write, are not touched.
 */
export async function writeFiles(directory: string, files: Files): Promise<Written> {
  try {
    mkdirSync(dirname(directory), { recursive: true });
    const changes = await update(existsSync(directory) ? realpathSync(directory) : directory, files);
    return {
      written: changes.flatMap(({ path, after }) => (after === undefined ? [] : path)),
      removed: changes.flatMap(({ path, after }) => (after === undefined ? path : [])),
    };
  } catch (error) {
    throw fileFailure(error, 'write', directory);
  }
}

async function update(directory: string, files: Files): Promise<readonly Change[]> {
  const workspace = workspaceOf(directory);
  const changes = await exclusively(workspace, () => {
    commit(workspace, directory); // What another build left.
    const plan = planChanges(directory, files);
    if (plan.conflicts.length > 0) throw new InputError(plan.conflicts);
    if (plan.changes.length > 0) prepare(workspace, plan.changes);
    return plan.changes;
  });
  if (changes.length === 0) return changes;

  // One rename is atomic. Several are left to a process that Ctrl-C and a kill of this one do not reach.
  const failure = changes.length > 1 ? await commitApart(workspace, directory) : '';
  if (failure !== '') throw new Error(failure);
  await exclusively(workspace, () => commit(workspace, directory));
  return changes;
}

/** Why the commit failed and was undone, if it did. Should the process not start or be killed, the journal remains. */
function commitApart(workspace: string, directory: string): Promise<string> {
  const program = installedPath('dist/bundles/tools/emit/committer.entry.js');
  const child = spawn(process.execPath, [program, workspace, directory], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { ...process.env, NODE_OPTIONS: undefined },
  });
  let failure = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (failure += text));
  return new Promise((resolve) => child.on('error', () => resolve('')).on('close', () => resolve(failure)));
}
