/** What authors import from `vapc`. */
export { can, isAdmin } from './authorizer.js';
export type { Access, Authorizer, Decision, GroupCheck, PathCheck, ResourceCheck } from './authorizer.js';
export type * from './context.js';
export type {
  FailurePolicy,
  LabelSelector,
  MatchPolicy,
  Operation,
  ParamRef,
  Reason,
  Scope,
  ValidationAction,
} from './manifests.js';
export type * from './metadata.js';
export { policy } from './policy.js';
export type {
  Binding,
  Exception,
  ExceptionSubject,
  Invariant,
  ParamObject,
  Policy,
  PolicySpec,
  Predicate,
  Rule,
} from './policy.js';
export { cel } from './raw.js';
export { anyResource, only, resource, subresource } from './resource.js';
export type {
  Int,
  JsonMap,
  JsonValue,
  KubernetesObject,
  ObjectOf,
  Resource,
  ResourcePattern,
  ResourceSpec,
  Target,
} from './resource.js';
export * from './identities.js';
export { defineConfig } from './config.js';
export type { Environment, ProjectConfig } from './config.js';
export * from './wrappers/index.js';
