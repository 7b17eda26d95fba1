import type { SourceFormat } from './format.js';
import { validatingPolicyFormat } from './cel-forms/validating-policy.js';
import { mutatingAdmissionPolicyFormat, mutatingPolicyFormat } from './cel-mutations/formats.js';
import { gatekeeperFormat } from './gatekeeper/constraints.js';
import { clusterPolicyFormat } from './kyverno/cluster-policy.js';
import { otherKyvernoKinds } from './kyverno/other-kinds.js';

/** Every format but Kubernetes' own. The first that knows a document translates it. */
export const SOURCE_FORMATS: readonly SourceFormat[] = [
  clusterPolicyFormat,
  validatingPolicyFormat,
  mutatingPolicyFormat,
  mutatingAdmissionPolicyFormat,
  gatekeeperFormat,
  otherKyvernoKinds,
];
