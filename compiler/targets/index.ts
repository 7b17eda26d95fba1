/** The kinds of policy that vapc compiles to, each with its manifests and its evaluator. */
export { Admission, type AdmissionOptions, type PolicyGroup, type TraceOptions } from './admission.js';
export {
  expressionAt,
  expressionsOf,
  invariantsOf,
  isCompiledMutation,
  isCompiledValidation,
  rulesOf,
  stepsOf,
  type AnyDefinition,
  type CompiledExpression,
  type CompiledInvariant,
  type CompiledPolicy,
  type CompiledValidation,
} from './compiled.js';
export { expressionsIn, placeOfPath, withExpression, type ManifestExpression } from './manifest-expressions.js';
export { acceptedByLint, MUTATION_CHECKS, type MutationCheck } from './mutating/checks.js';
export { effectiveStep } from './mutating/effective-step.js';
export { builtinMergeSchema, customMergeSchema, type MergeSchema } from './mutating/patch/merge-schema.js';
export { mutatingProgramsOf } from './mutating/programs.js';
export {
  inServedVersion,
  MUTATION_SINCE,
  MUTATION_STABLE_SINCE,
  mutationFlagsOf,
  NESTED_OBJECTS_SINCE,
  releaseThatRuns,
  REPEATED_KEYS_SINCE,
} from './mutating/releases.js';
export { denialsIn } from './mutating/response.js';
export { APPLY_STEP, roleOfStep } from './mutating/roles.js';
export { objectToMutate, objectToValidate, withLateFields, type ServedKinds } from './mutating/stages.js';
export { mutating } from './mutating/target.js';
export type { MutatingEvaluation, MutatingPolicyTrace, MutationTrace, StepResult } from './mutating/trace.js';
export { allRulesOf, isInOtherPart, partsOf, ruleActionsOf, withAllParts } from './parts.js';
export { allowingMissingParams, policyGroupsOf, type PolicyManifests } from './policy-groups.js';
export { targetOf, TARGETS } from './registry.js';
export {
  appliedDefaultsOf,
  bindingConflicts,
  conflictsWithDefaults,
  DEFAULT_SETTINGS,
  isDefaultCondition,
  withDefaults,
  type ProjectDefaults,
} from './shared/defaults.js';
export { detailsOf, PART_OF_ANNOTATION, problemWithDetail } from './shared/details.js';
export type { PolicyAssumptions } from './shared/dispatcher.js';
export { failsClosed } from './shared/failure-policy.js';
export { bindingNamesOf, selectorOf } from './shared/manifests.js';
export type { ExpandRequest } from './shared/passage.js';
export type { ProgramOrError } from './shared/programs.js';
export { CONDITION, VARIABLE, type ExpressionPlace, type ExpressionRole } from './shared/roles.js';
export type { ExpressionResult, Observe, ObservedExpression, PolicyEvaluation } from './shared/trace.js';
export type { PolicyTarget } from './target.js';
export { failureListText, isFailureListVariable, ownMessageOf, showsFailureList } from './validating/all-failures.js';
export { effectiveCheck } from './validating/effective-check.js';
export { fallbackMessage } from './validating/manifests.js';
export { programsOf } from './validating/programs.js';
export { responseOf } from './validating/response.js';
export { ANNOTATION, MESSAGE, RULE } from './validating/roles.js';
export { milderActions } from './validating/rule-actions.js';
export { validating } from './validating/target.js';
export type { BindingTrace, Evaluation, PolicyTrace, Trace } from './validating/trace.js';
export { validateBinding, validatePolicy } from './validating/validation/index.js';
export { appliesEverywhere, definitionIn, environmentGroupsOf, withExceptionsOf } from './variants.js';

/** Exporting the compiler itself would load TypeScript, which replaying manifests never needs. */
export const loadValidatingCompiler = (): Promise<typeof import('./validating/compile.js')> =>
  import('./validating/compile.js');
export const loadMutatingCompiler = (): Promise<typeof import('./mutating/compile.js')> =>
  import('./mutating/compile.js');
