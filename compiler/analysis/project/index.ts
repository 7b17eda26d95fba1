/** A project's config, and sets of policies read from TypeScript or YAML. */
export { EMIT_FORMATS, SOLVER_LIMITS, type ConfigFault } from './config-checks.js';
export { CONFIG_FILE, loadConfig, narrowedTo, resolveConfig, spanInConfig, type Config } from './config.js';
export { compileInProjects, projectRootAbove, rootOwning } from './defaults.js';
export {
  daysLeft,
  describeException,
  describeSubject,
  EXCEPTIONS_ANNOTATION,
  readExceptions,
  writeExceptions,
  type AnyException,
} from './exceptions.js';
export { expandForEachPolicy } from './expansion.js';
export { FieldCheck, fieldCheckOf } from './field-check.js';
export { GENERATED_LABEL, OVERLAYS } from './layout.js';
export { paramObjectsOf } from './params.js';
export {
  admissionIn,
  admissionOf,
  assumptionsOf,
  clusterDocumentsOf,
  declaredResourcesOf,
  everyPolicyOf,
  listPolicyFiles,
  loadedPolicy,
  loadPolicySet,
  loadPolicySetToRun,
  manifestsToRun,
  policySetOf,
  policySetToRun,
  readPolicySources,
  type Loaded,
  type LoadedGroup,
  type LoadOptions,
  type PolicySet,
  type PolicySources,
} from './policy-set.js';
export { derivedRolesWarnings } from './release-doubts.js';
export { writtenNameOf } from './rule-names.js';
