/** A program that writes NEW or OLD to a directory, and kills itself before the nth change to the file system. */
import { commit, exclusively, planChanges, prepare, workspaceOf, writeFiles } from '#tools/emit';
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
