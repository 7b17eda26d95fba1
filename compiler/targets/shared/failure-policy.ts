import type { AnyPolicyManifest } from '#k8s/api';

/** Whether an error in the policy counts as a failure. Under `failurePolicy: Ignore` it is passed over. */
export function failsClosed({ spec }: AnyPolicyManifest): boolean {
  return spec.failurePolicy !== 'Ignore';
}
