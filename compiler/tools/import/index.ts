/** From policy YAML to TypeScript. */
export { importPolicies } from './import-policies.js';
export { writeModule } from './module.js';
