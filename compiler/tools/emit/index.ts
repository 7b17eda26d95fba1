/** From compiled policies to the files of `emitted/`. */
export { checkRollout } from './checks/index.js';
export { planChanges } from './directory/changes.js';
export { findDrift } from './directory/drift.js';
export { signed } from './directory/signature.js';
export { commit, prepare } from './directory/transaction.js';
export { exclusively, workspaceOf } from './directory/workspace.js';
export { writeFiles, type Written } from './directory/write.js';
export { fileName } from './formats/tree.js';
export { releaseOf, type Release, type Unit } from './release.js';
export { applyingCautions, renderFiles } from './render.js';
export { startProject } from './starter.js';
export { releaseYaml } from './yaml.js';
