/** From policy YAML to TypeScript. */
export type { OriginalPolicy } from './format.js';
export { importDocuments } from './import-documents.js';
export { importPolicies } from './import-policies.js';
export { writeModule } from './module.js';
export { readImportInput } from './read-input.js';
