/** MutatingAdmissionPolicy. */
import type { MutatingBindingManifest, MutatingPolicyManifest } from '#k8s/api';
import type { PolicyTarget } from '../target.js';
import { MutatingEvaluator } from './policy-evaluator.js';
import { mutatingApiVersions } from './releases.js';
import { mutatingResponseOf } from './response.js';
import { MUTATING_ROLES, PATCH_STEP } from './roles.js';
import type { MutatingEvaluation } from './trace.js';
import { validateMutatingBinding, validateMutatingPolicy } from './validation.js';

export const mutating: PolicyTarget<MutatingPolicyManifest, MutatingBindingManifest, MutatingEvaluation> = {
  policyKind: 'MutatingAdmissionPolicy',
  bindingKind: 'MutatingAdmissionPolicyBinding',
  resources: { policy: 'mutatingadmissionpolicies', binding: 'mutatingadmissionpolicybindings' },
  apiVersions: mutatingApiVersions,
  staticDirectory: 'static-mutating',
  canDeny: () => true,
  mainRole: PATCH_STEP,
  roles: MUTATING_ROLES,
  validatePolicy: validateMutatingPolicy,
  validateBinding: validateMutatingBinding,
  evaluatorOf: (policy, kubernetes) => new MutatingEvaluator(policy, kubernetes),
  resultOf: ({ conditions, steps }, { role, index }) =>
    role === 'condition' ? conditions[index] : role === 'step' ? steps[index] : undefined,
  hasEffect: ({ outcome }) => outcome === 'changed' || outcome === 'error',
  responseOf: mutatingResponseOf,
  loadAuthoring: async () => (await import('./authoring.js')).authoring,
};
