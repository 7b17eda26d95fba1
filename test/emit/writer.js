/** A program that writes NEW or OLD to a directory, and kills itself before the nth change to the file system. */
import { planChanges } from '#compiler/tools/emit/directory/changes.js';
import { commit, prepare } from '#compiler/tools/emit/directory/transaction.js';
import { exclusively, workspaceOf } from '#compiler/tools/emit/directory/workspace.js';
import { writeFiles } from '#compiler/tools/emit/directory/write.js';
import { onNthCall } from './faults.js';
import { NEW, OLD } from './tree.js';

const [directory, mode, nth] = process.argv.slice(2);
const dieAt = (names) => onNthCall(names, Number(nth), () => process.kill(process.pid, 'SIGKILL'));

if (mode === 'commit') {
  const workspace = workspaceOf(directory);
  await exclusively(workspace, () => {
    prepare(workspace, planChanges(directory, NEW).changes);
    dieAt(['renameSync', 'rmSync']);
    commit(workspace, directory);
  });
} else {
  dieAt(['writeFileSync', 'renameSync', 'rmSync']);
  await writeFiles(directory, mode === 'old' ? OLD : NEW);
}
