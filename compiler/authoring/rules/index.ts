/** What authors import from `vapc/rules`: ready rules, and the parts that they are made of. */
export { equalExcept, gatedField, immutableField, ownedKeys, pinnedValue } from './fields.js';
export { isDnsSubdomain, isLabelKey, isLabelSelector, isLabelValue, isPositiveDuration } from './formats.js';
export { parseImage, type ImageReference } from './images.js';
export { impersonationLimits, type ImpersonationOptions } from './impersonation.js';
export { grantsImpersonation } from './impersonation-grants.js';
export { requiredLabels, type LabelRequirement } from './labels.js';
export { isCleaner, notOnlyCleaningUp, notOnlyOrphaning, notOnlyRemovingFinalizers } from './lifecycle.js';
export { valueAt, type Path, type ValueAt } from './paths.js';
export { grants, type Grant } from './rbac.js';
export { allowedRegistries } from './registries.js';
export { everythingButStatus, inNamespace, type Guard } from './scope.js';
export {
  defaultLabels,
  defaultPodLabels,
  defaultRequests,
  defaultTolerations,
  pullSecrets,
  registryMirror,
  restrictedDefaults,
  sidecar,
  type HardeningOptions,
  type SidecarOptions,
  type WorkloadStep,
} from './steps.js';
export { containers, podMetadata, podSpec, workloads, type Workload } from './workloads.js';
export { namespaceScopedWriter, protectedObject } from './writers.js';
