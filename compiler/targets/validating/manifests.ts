/** A validating policy's manifests, apart from their CEL. */
import type { BindingManifest, FailurePolicy, PolicyManifest } from '#k8s/api';
import type { Binding, Policy } from '#authoring';
import { detailAnnotations } from '../shared/details.js';
import { acceptedFindings, metadataOf, sharedBindingOf, sharedSpecOf, withoutEmpty } from '../shared/manifests.js';

const API_VERSION = 'admissionregistration.k8s.io/v1';

type Expressions = Pick<PolicyManifest['spec'], 'matchConditions' | 'variables' | 'validations' | 'auditAnnotations'>;

export function policyManifestOf(policy: Policy, expressions: Expressions): PolicyManifest {
  return {
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicy',
    metadata: metadataOf(policy.name, {
      ...policy,
      annotations: {
        ...policy.annotations,
        ...detailAnnotations(policy, 'rules', policy.rules),
        ...acceptedFindings(policy, Object.keys(policy.rules)),
      },
    }),
    spec: withoutEmpty({
      failurePolicy: failurePolicyOf(policy),
      ...sharedSpecOf(policy),
      ...expressions,
    }),
  };
}

export function bindingManifestsOf(policy: Policy): BindingManifest[] {
  return (policy.bindings ?? [{}]).map((binding, i) => {
    const { metadata, paramRef, matchResources } = sharedBindingOf(
      policy,
      binding,
      i,
      denies(binding) ? 'Deny' : 'Allow',
    );
    const validationActions = binding.actions ?? ['Deny'];
    return {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: withoutEmpty({ policyName: policy.name, validationActions, paramRef, matchResources }),
    };
  });
}

/** The message of a rule that has no fixed one. */
export function fallbackMessage(rule: string): string {
  return `failed rule: ${rule}`;
}

function denies({ actions }: Binding): boolean {
  return actions?.includes('Deny') ?? true;
}

/** Under `Fail`, missing params or a failing annotation deny a request even where every binding only warns or audits. */
export function failurePolicyOf(policy: Policy): FailurePolicy {
  const onlyReports = policy.bindings !== undefined && policy.bindings.length > 0 && !policy.bindings.some(denies);
  return policy.failurePolicy ?? (onlyReports && (policy.params ?? policy.auditAnnotations) ? 'Ignore' : 'Fail');
}
