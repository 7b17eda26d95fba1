import { admissionOf } from '../analysis/project/policy-set.js';
import { explain as explainRequest, type Explanation } from '../analysis/prove/explain/explain.js';
import { displayPath } from '../base/diagnostics/paths.js';
import type { AdmissionRequest } from '../k8s/admission/review.js';
import { findRequest, type RequestChoice } from './explain/find-request.js';
import type { CommandOptions } from './options.js';

export interface ExplainOptions extends CommandOptions, RequestChoice {
  /** A file with a fixture, a review or an object to create; `FILE:LINE`; or part of a fixture's name. */
  readonly request: string;
}

export interface ExplainReport {
  readonly request: AdmissionRequest;
  readonly explanation: Explanation;
}

export async function explain(options: ExplainOptions): Promise<Explanation> {
  const { explanation } = await explainReport(options);
  const withShortPaths = (key: string, value: unknown): unknown =>
    key === 'file' && typeof value === 'string' ? displayPath(value) : value;
  return JSON.parse(JSON.stringify(explanation, withShortPaths)) as Explanation;
}

export async function explainReport(options: ExplainOptions): Promise<ExplainReport> {
  const { set, request, cluster, expandAgain } = await findRequest(options.request, options);
  const admission = admissionOf(set, cluster).with({ expand: expandAgain });
  const explanation = explainRequest(set, admission, request);
  return { request, explanation };
}
