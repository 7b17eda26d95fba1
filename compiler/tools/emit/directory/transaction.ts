/**
 * Changes several files, all or none. All that needs disk space happens in the workspace, and ends with the journal.
 * After that there are only renames, which whoever finds the journal can finish. The caller holds the workspace.
 */
import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { Change } from './changes.js';
import { occupantOf } from './signature.js';
import { errorCode } from './workspace.js';

interface Step {
  readonly path: string;
  readonly removes: boolean;
}

const TRANSACTION = 'transaction';
const JOURNAL = 'journal.json';

export function prepare(workspace: string, changes: readonly Change[]): void {
  const root = join(workspace, TRANSACTION);
  const save = (path: string, text: string): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { flush: true });
  };
  // A kustomization is replaced after the files that it comes to list, and before those that it stops listing.
  const rank = ({ path, removes }: Step): number => (removes ? 2 : Number(path.endsWith('kustomization.yaml')));
  const steps = changes.map(({ path, after }) => ({ path, removes: after === undefined }));
  try {
    for (const { path, before, after } of changes) {
      if (before !== undefined) save(`old/${path}`, before);
      if (after !== undefined) save(`new/${path}`, after);
    }
    save(`${JOURNAL}.part`, JSON.stringify(steps.sort((a, b) => rank(a) - rank(b))));
    renameSync(join(root, `${JOURNAL}.part`), join(root, JOURNAL));
  } catch (error) {
    rmSync(root, { recursive: true, force: true });
    throw error;
  }
}

/** Finishes what was wholly prepared, and discards what was not. If a step fails, all steps are undone. */
export function commit(workspace: string, directory: string): void {
  const root = join(workspace, TRANSACTION);
  const journal = join(root, JOURNAL);
  const steps = existsSync(journal) ? (JSON.parse(readFileSync(journal, 'utf8')) as Step[]) : [];
  const place = (version: 'old' | 'new', path: string, orRemove: boolean): void => {
    if (occupantOf(directory, path).kind === 'foreign') return; // It has come since the journal was written.
    if (existsSync(join(root, version, path))) {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      renameSync(join(root, version, path), join(directory, path));
    } else if (orRemove) {
      remove(directory, path);
    }
  };
  try {
    for (const { path, removes } of steps) place('new', path, removes);
  } catch (error) {
    rmSync(journal); // From here on, going forward would skip the steps that are undone.
    for (const { path } of steps) errorCode(() => place('old', path, true));
    throw error;
  } finally {
    rmSync(journal, { force: true });
    rmSync(root, { recursive: true, force: true });
  }
}

function remove(directory: string, path: string): void {
  rmSync(join(directory, path), { force: true });
  for (let parent = posix.dirname(path); parent !== '.'; parent = posix.dirname(parent)) {
    errorCode(() => rmdirSync(join(directory, parent))); // Only if that left it empty.
  }
}
