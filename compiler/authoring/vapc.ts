/** What authors import from `vapc`. */
export { can, isAdmin } from '#k8s/api';
export type { Access, Authorizer, Decision, GroupCheck, PathCheck, ResourceCheck } from '#k8s/api';
export type {
  BaseContext,
  ConditionContext,
  Context,
  GroupVersionKind,
  GroupVersionResource,
  MessageContext,
  NamespaceObject,
  Request,
  UserInfo,
} from '#k8s/api';
export type {
  FailurePolicy,
  LabelSelector,
  MatchPolicy,
  Operation,
  ParamRef,
  Reason,
  Scope,
  ValidationAction,
} from '#k8s/api';
export type { ObjectMeta, OwnerReference } from '#k8s/api';
export { policy } from './policy.js';
export type {
  Binding,
  Details,
  DefaultsToSkip,
  Exception,
  ExceptionSubject,
  Invariant,
  ParamObject,
  Policy,
  PolicySeverity,
  PolicySpec,
  Predicate,
  Rule,
} from './policy.js';
export { mutation } from './mutation.js';
export type {
  DescribedStep,
  MutatingOperation,
  MutatingPolicy,
  MutationBinding,
  MutationSpec,
  Step,
  StepContext,
  StepException,
} from './mutation.js';
export type { Editable, Unfilled, Writable, WritableList } from './writable.js';
export type { ReinvocationPolicy } from '#k8s/api';
export { wrapMutation, wrapPolicy } from './wrap.js';
export type { AnyMutationSpec, AnyPolicySpec, MutationFunction, PolicyFunction } from './wrap.js';
export type { DefaultOperation } from './policy.js';
export { cel } from './raw.js';
export { anyResource, only, resource, resourcePattern, subresource } from '#k8s/api';
export type {
  Int,
  JsonMap,
  JsonValue,
  KubernetesObject,
  ObjectOf,
  Resource,
  ResourcePattern,
  ResourceSpec,
  Subresource,
  Target,
} from '#k8s/api';
export * from './identities.js';
export { defineConfig } from './config.js';
export type { Environment, PolicyDefaults, ProjectConfig } from './config.js';
export * from './wrappers/index.js';
