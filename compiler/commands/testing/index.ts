/** `vapc/testing`: the API server's verdict, inside any test runner. */
import type { JsonObject } from '#base';
import type { ValidationAction } from '#k8s/api';
import type { AdmissionResponse } from '#k8s/admission';
import { denialsIn, expressionAt, type MutatingPolicyTrace, type Trace } from '#targets';
import { admissionOf, clusterDocumentsOf, type PolicySet } from '#analysis/project';
import { expand } from './request.js';
import { clusterFrom, policySetFrom, type Source } from './sources.js';
import { namedRelease } from '../release.js';

export type { Source };

export interface AdmitOptions {
  /** Namespaces, params, RBAC and CRDs. */
  readonly cluster?: Source | readonly Source[];
  /** The target release, such as `'1.32'`. */
  readonly kubernetes?: string;
}

/** The `response` of an AdmissionReview, with what a test needs to tell why. */
export interface Verdict extends AdmissionResponse {
  /** Whether any policy concerned the request. If none did, `allowed` proves nothing about their rules. */
  matched: boolean;
  /** Every rule that did not hold, where `status` has only the first. */
  failures: RuleFailure[];
  /** The object after mutation, with the server's defaults. Set if a mutating policy changed it. */
  object?: JsonObject;
}

export interface RuleFailure {
  policy: string;
  binding: string;
  /** The rule's name, or `validations[0]` or `mutations[0]` in a manifest. Absent for an error that is no one rule's. */
  rule?: string;
  message: string;
  actions: readonly ValidationAction[];
}

/**
 * Admits one request as the API server would.
 *
 * @param policies paths, manifests, or what `policy()` returns
 * @param request an object to create, a request in the short form of fixtures, or an AdmissionReview
 */
export async function admit(
  policies: Source | readonly Source[],
  request: object,
  options: AdmitOptions = {},
): Promise<Verdict> {
  const set = await policySetFrom([policies].flat(2), namedRelease({ kubernetes: options.kubernetes }));
  const cluster = clusterFrom([options.cluster ?? []].flat());
  const expanded = expand(request, set, clusterDocumentsOf(set, cluster));
  const admission = admissionOf(set, [...cluster, ...expanded.cluster]);
  return verdictOf(admission.trace(expanded.request, { expand: expanded.expandAgain }), set);
}

function verdictOf({ response, policies, mutation }: Trace, set: PolicySet): Verdict {
  const mutating = mutation?.passes.flat() ?? [];
  const failures = mutating.flatMap((trace) => failuresOfMutation(trace, set));
  let matched = mutating.some(
    ({ error, bindings }) =>
      error ?? bindings.some((each) => each.error ?? each.evaluations.some(({ outcome }) => outcome !== 'skipped')),
  );
  policies.forEach(({ policy, error, bindings }, position) => {
    const compiled = set.policies[position]?.compiled;
    matched ||= error !== undefined;
    for (const { binding, error, evaluations } of bindings) {
      matched ||= error !== undefined || evaluations.some(({ outcome }) => outcome !== 'skipped');
      const source = { policy: policy.metadata.name, binding: binding.metadata.name };
      for (const evaluation of evaluations) {
        for (const { index, message } of evaluation.failures) {
          const rule = evaluation.error === undefined && {
            rule: expressionAt(compiled, { role: 'rule', index })?.name ?? `validations[${index}]`,
          };
          failures.push({ ...source, ...rule, message, actions: binding.spec.validationActions });
        }
      }
    }
  });
  const object = mutation && mutation.after !== mutation.before && mutation.request.object;
  return { ...response, matched, failures, ...(object && { object }) };
}

/** A step or a condition that ends in an error denies the request, unless `failurePolicy` ignores that. */
function failuresOfMutation(trace: MutatingPolicyTrace, set: PolicySet): RuleFailure[] {
  const compiled = set.mutating.policies.find(({ manifest }) => manifest === trace.policy)?.compiled;
  return denialsIn(trace).flatMap(({ binding, index, message }) => {
    const rule =
      index !== undefined && (expressionAt(compiled, { role: 'step', index })?.name ?? `mutations[${index}]`);
    const policy = trace.policy.metadata.name;
    return binding === undefined ? [] : { policy, binding, ...(rule && { rule }), message, actions: ['Deny'] as const };
  });
}
