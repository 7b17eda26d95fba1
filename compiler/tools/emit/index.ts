/** From compiled policies to the files of `emitted/`. */
export { checkRollout } from './checks/index.js';
export { findDrift } from './directory/drift.js';
export { writeFiles, type Written } from './directory/write.js';
export { releaseOf, type Release, type Unit } from './release.js';
export { renderFiles } from './render.js';
export { releaseYaml } from './yaml.js';
