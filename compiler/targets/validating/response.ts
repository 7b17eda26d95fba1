import {
  DEFAULT_KUBERNETES,
  isAtLeast,
  type BindingManifest,
  type KubernetesVersion,
  type PolicyManifest,
  type Reason,
} from '#k8s/api';
import { trimSpace } from '#k8s/values';
import { goJson, truncateBytes, type AdmissionResponse } from '#k8s/admission';
import { failsClosed } from '../shared/failure-policy.js';
import { annotationError } from './policy-evaluator.js';
import type { Evaluation, ValidationFailure, PolicyTrace } from './trace.js';
import { staticFirst } from '../shared/static-order.js';

const STATUS_CODES: Readonly<Record<Reason, number>> = { Forbidden: 403, RequestEntityTooLarge: 413, Invalid: 422 };

const FAILURE_ANNOTATION = 'validation.policy.admission.k8s.io/validation_failure';
const MAX_ANNOTATION_BYTES = 10 * 1024;

/** Once all warnings together have more than 4,096 characters, the server cuts each to 256. */
const MAX_WARNINGS_LENGTH = 4 * 1024;
const CUT_WARNING_LENGTH = 256;

export function responseOf(
  traces: readonly PolicyTrace[],
  uid: string,
  kubernetes = DEFAULT_KUBERNETES,
): AdmissionResponse {
  const response = new ResponseBuilder(kubernetes);
  for (const trace of traces.length > 1 ? staticFirst(traces, kubernetes) : traces) response.add(trace);
  return response.build(uid);
}

/** Before 1.37, only a request's first failure reaches the audit log. */
function mostAuditedFailures(kubernetes: KubernetesVersion): number {
  return isAtLeast(kubernetes, '1.37') ? 50 : 1;
}

/** Applies the bindings' actions to what the policies found. The first denial gives the status. */
class ResponseBuilder {
  private status: AdmissionResponse['status'];
  private warnings?: Set<string>;
  private annotations?: Map<string, Set<string>>;
  private audited?: object[];

  constructor(private readonly kubernetes: KubernetesVersion) {}

  add({ policy, error, bindings }: PolicyTrace): void {
    if (error !== undefined && failsClosed(policy))
      this.deny(policy, undefined, `failed to configure policy: ${error}`);
    for (const { binding, error, evaluations } of bindings) {
      if (error !== undefined && failsClosed(policy))
        this.deny(policy, binding, `failed to configure binding: ${error}`);
      for (const evaluation of evaluations) {
        for (const failure of evaluation.failures) this.act(policy, binding, failure);
        if (evaluation.auditAnnotations.length > 0) this.annotate(policy, binding, evaluation);
      }
    }
  }

  build(uid: string): AdmissionResponse {
    const response: AdmissionResponse = { uid, allowed: this.status === undefined };
    if (this.status) response.status = this.status;
    const warnings = this.warnings && asHeaders([...this.warnings]);
    if (warnings?.length) response.warnings = warnings;
    if (this.annotations) {
      const joined = [...this.annotations].map(([key, values]) => [key, [...values].join(', ')] as const);
      response.auditAnnotations = Object.fromEntries(joined);
    }
    return response;
  }

  private act(policy: PolicyManifest, binding: BindingManifest, { index, message, reason }: ValidationFailure): void {
    const { policyName, validationActions } = binding.spec;
    const bindingName = binding.metadata.name;
    for (const action of validationActions) {
      if (action === 'Deny') {
        this.deny(policy, binding, message, reason);
      } else if (action === 'Warn') {
        const source = `ValidatingAdmissionPolicy '${policyName}' with binding '${bindingName}'`;
        (this.warnings ??= new Set()).add(`Validation failed for ${source}: ${message}`);
      } else if ((this.audited ??= []).length < mostAuditedFailures(this.kubernetes)) {
        const entry = { message, policy: policyName, binding: bindingName, expressionIndex: index, validationActions };
        this.audited.push(entry);
        (this.annotations ??= new Map()).set(FAILURE_ANNOTATION, new Set([goJson(this.audited)]));
      }
    }
  }

  private annotate(policy: PolicyManifest, binding: BindingManifest, { auditAnnotations }: Evaluation): void {
    auditAnnotations.forEach((outcome, index) => {
      const error = annotationError(policy, index, outcome);
      if (error !== undefined) this.deny(policy, binding, error);
      const value = typeof outcome.value === 'string' ? trimSpace(outcome.value) : '';
      if (value === '') return;
      const key = `${policy.metadata.name}/${policy.spec.auditAnnotations![index]!.key}`;
      this.addAnnotation(key, truncateBytes(value, MAX_ANNOTATION_BYTES));
    });
  }

  private addAnnotation(key: string, value: string): void {
    this.annotations ??= new Map();
    this.annotations.set(key, (this.annotations.get(key) ?? new Set<string>()).add(value));
  }

  private deny(
    policy: PolicyManifest,
    binding: BindingManifest | undefined,
    why: string,
    reason: Reason = 'Invalid',
  ): void {
    if (this.status) return;
    const through = binding ? ` with binding '${binding.metadata.name}'` : '';
    const message = `ValidatingAdmissionPolicy '${policy.metadata.name}'${through} denied request: ${why}`;
    this.status = { code: STATUS_CODES[reason], reason, message };
  }
}

/** Warnings travel as HTTP headers. One with a control character, such as a line break, is lost. */
function asHeaders(warnings: readonly string[]): string[] {
  const fitsHeader = (text: string): boolean => !/\p{Cc}/u.test(text);
  const lengthOf = (text: string): number => [...text].length;
  let headers: string[] = [];
  let written = 0;
  let isCutting = false;
  const write = (warning: string): void => {
    const text = isCutting ? [...warning].slice(0, CUT_WARNING_LENGTH).join('') : warning;
    if (!fitsHeader(text)) return;
    headers.push(text);
    written += lengthOf(text);
  };
  for (const [index, warning] of warnings.entries()) {
    if (isCutting && written >= MAX_WARNINGS_LENGTH) break;
    write(warning);
    if (!isCutting && written > MAX_WARNINGS_LENGTH) {
      [headers, written, isCutting] = [[], 0, true];
      warnings.slice(0, index + 1).forEach(write);
    }
  }
  return headers;
}
