import {
  describeSpan,
  displayPath,
  documentsOf,
  printable,
  VapcError,
  type Batch,
  type Diagnostic,
  type Document,
} from '#base';
import { requestOf, type AdmissionRequest, type AdmissionResponse } from '#k8s/admission';
import type { Admission } from '#targets';
import { FieldCheck } from '#analysis/project';

export type Format = 'text' | 'json';

/** What a batch of reviews came to. It is plain data, so that it can come from another thread. */
export interface BatchResult {
  output: string;
  allowed: number;
  denied: number;
  /** Of the fields that the release lacks, those that this thread has not met before. */
  warnings: Diagnostic[];
  /** Why the batch ended early. The output holds the reviews before the broken one. */
  diagnostics?: readonly Diagnostic[];
}

const fieldChecks = new WeakMap<Admission, FieldCheck>();

export function replayBatch(admission: Admission, batch: Batch, format: Format): BatchResult {
  const result: BatchResult = { output: '', allowed: 0, denied: 0, warnings: [] };
  const { kubernetes, catalogue } = admission.cluster;
  const fields = fieldChecks.get(admission) ?? new FieldCheck(kubernetes, catalogue);
  fieldChecks.set(admission, fields);
  const reported = fields.warnings.length;
  try {
    for (const review of documentsOf(batch)) {
      const request = requestOf(review);
      const judged = request.object ? 'object' : 'oldObject';
      fields.checkServed(request[judged], (path) => review.span(['request', judged, ...path], 'key'));
      const response = admission.admit(request);
      result.output += format === 'json' ? asJson(response) : asText(review, request, response);
      if (response.allowed) result.allowed++;
      else result.denied++;
    }
  } catch (error) {
    if (!(error instanceof VapcError)) throw error;
    result.diagnostics = error.diagnostics;
  }
  result.warnings = fields.warnings.slice(reported);
  return result;
}

function asJson(response: AdmissionResponse): string {
  const { uid, status, warnings, auditAnnotations, patch } = response;
  const isBare = !status && !patch && !warnings && !auditAnnotations;
  const json = isBare ? `{"uid":${JSON.stringify(uid)},"allowed":true}` : JSON.stringify(response);
  return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":${json}}\n`;
}

function asText(review: Document, request: AdmissionRequest, response: AdmissionResponse): string {
  const { status, warnings = [], auditAnnotations = {}, patch } = response;
  const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('/');
  const details = [
    ...(status ? [`${status.code} ${status.reason}: ${status.message}`] : []),
    ...(patch ? [`patch: ${Buffer.from(patch, 'base64').toString()}`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...Object.entries(auditAnnotations).map(([key, value]) => `audit: ${key}: ${value}`),
  ];
  const { namespace, name, userInfo } = request;
  const heading = [
    status ? 'denied ' : 'allowed',
    request.operation,
    joined(request.resource.resource, request.subResource),
    joined(request.kind.kind === 'Namespace' ? undefined : namespace, name),
    userInfo?.username && `by ${userInfo.username}`,
    details.length > 0 && `(${describeSpan({ file: displayPath(review.file), line: review.span().line })})`,
  ];
  const lines = [heading.filter(Boolean).join(' '), ...details].map((line) => line.replaceAll('\n', '\n    '));
  return `${printable(lines.join('\n  '))}\n`;
}
