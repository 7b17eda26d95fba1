/** From policy YAML to TypeScript. */
export type { GapSolver } from './fixtures/generated.js';
export { prepareBuild, type FixtureTally } from './fixtures/prepare-build.js';
export type { OriginalPolicy } from './format.js';
export { importDocuments } from './import-documents.js';
export { importPolicies } from './import-policies.js';
export { writeModule } from './module.js';
export { readImportInput } from './read-input.js';
export { inScratchProject, ScratchProject } from './scratch-project.js';
export { inTemporaryDirectory } from './temporary.js';
export { newestOf } from './translations.js';
