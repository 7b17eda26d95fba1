/** ValidatingAdmissionPolicy. */
import type { BindingManifest, PolicyManifest } from '#k8s/api';
import type { PolicyTarget } from '../target.js';
import { PolicyEvaluator } from './policy-evaluator.js';
import { responseOf } from './response.js';
import { RULE, VALIDATING_ROLES } from './roles.js';
import type { Evaluation } from './trace.js';
import { validateBinding, validatePolicy } from './validation/index.js';

const RESULT_LISTS = {
  condition: 'conditions',
  rule: 'validations',
  message: 'messages',
  annotation: 'auditAnnotations',
} as const;

export const validating: PolicyTarget<PolicyManifest, BindingManifest, Evaluation> = {
  policyKind: 'ValidatingAdmissionPolicy',
  bindingKind: 'ValidatingAdmissionPolicyBinding',
  resources: { policy: 'validatingadmissionpolicies', binding: 'validatingadmissionpolicybindings' },
  apiVersions: () => ['admissionregistration.k8s.io/v1'],
  staticDirectory: 'static',
  canDeny: ({ spec }) => spec.validationActions.includes('Deny'),
  withActions: (binding, validationActions) => ({ ...binding, spec: { ...binding.spec, validationActions } }),
  mainRole: RULE,
  roles: VALIDATING_ROLES,
  validatePolicy,
  validateBinding,
  evaluatorOf: (policy, kubernetes) => new PolicyEvaluator(policy, kubernetes),
  resultOf: (evaluation, { role, index }) =>
    role === 'variable' || role === 'step' ? undefined : evaluation[RESULT_LISTS[role]][index],
  hasEffect: ({ failures, auditAnnotations }) => failures.length + auditAnnotations.length > 0,
  responseOf,
  loadAuthoring: async () => (await import('./authoring.js')).authoring,
};
