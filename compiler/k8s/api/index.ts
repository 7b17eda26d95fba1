/** The types of Kubernetes' API that policies and admission speak of, and the releases that vapc knows. */
export {
  can,
  isAdmin,
  type Access,
  type Authorizer,
  type Decision,
  type GroupCheck,
  type PathCheck,
  type ResourceCheck,
} from './authorizer.js';
export { callersOf, type CallSite } from './call-site.js';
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
} from './context.js';
export {
  DEFAULT_KUBERNETES,
  isAtLeast,
  KUBERNETES_VERSIONS,
  NEWEST_KUBERNETES,
  OLDEST_KUBERNETES,
  parseKubernetesVersion,
  type KubernetesVersion,
} from './kubernetes-version.js';
export type {
  AnyBindingManifest,
  AnyPolicyManifest,
  BindingManifest,
  FailurePolicy,
  LabelSelector,
  ManifestMetadata,
  MatchPolicy,
  MatchResources,
  NamedExpression,
  Operation,
  ParamRef,
  PolicyManifest,
  Reason,
  ResourceRule,
  Scope,
  Validation,
  ValidationAction,
} from './manifests.js';
export type { ObjectMeta, OwnerReference } from './metadata.js';
export {
  anyResource,
  apiVersionOf,
  isResource,
  only,
  resource,
  subresource,
  type Int,
  type JsonMap,
  type JsonValue,
  type KubernetesObject,
  type ObjectOf,
  type Resource,
  type ResourcePattern,
  type ResourceSpec,
  type Target,
} from './resource.js';
