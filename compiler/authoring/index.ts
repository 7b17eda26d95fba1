/** What the compiler needs of the authors' API. Authors import vapc.ts, k8s.ts and rules/. */
export type {
  BindingOverride,
  EmitFormat,
  Environment,
  PolicyDefaults,
  PolicyOverride,
  ProjectConfig,
  SolverLimits,
} from './config.js';
export { anonymous, bootstrapToken, certificateUser, node, serviceAccount, systemGroups, user } from './identities.js';
export { isMutation, type MutatingOperation, type MutatingPolicy, type Step, type StepException } from './mutation.js';
export {
  isPolicy,
  POLICY_OBSERVER,
  type Binding,
  type DefaultsToSkip,
  type Details,
  type Exception,
  type ExceptionSubject,
  type Labelled,
  type Matching,
  type Policy,
  type PolicyBase,
  type PolicySeverity,
  type Predicate,
} from './policy.js';
export { cel, RawCelError } from './raw.js';
export { workloads } from './rules/workloads.js';
export { nativeAuthorizer } from './wrappers/authorizer.js';
export { DECIMAL_PATTERN } from './wrappers/decimal.js';
export { isSemver, semver } from './wrappers/semver.js';
export { wrapperSource } from './wrappers/source.js';
export * as wrappers from './wrappers/index.js';
