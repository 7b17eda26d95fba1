import { displayPath } from '#base';
import { hideSecrets, secretTextsOf, type AdmissionRequest } from '#k8s/admission';
import { admissionOf, derivedRolesWarnings, fieldCheckOf } from '#analysis/project';
import { explain as explainRequest, type Explanation } from '#analysis/prove';
import { choosePolicies } from './explain/choose-policies.js';
import { findRequest, type RequestChoice } from './explain/find-request.js';

export interface ExplainOptions extends RequestChoice {
  /** A file with a fixture, a review or an object to create; `FILE:LINE`; or part of a fixture's name. */
  readonly request: string;
  /** Tries only the validating policies of these names. Mutations still run, since rules see what they make. */
  readonly policy?: readonly string[];
}

export interface ExplainReport {
  readonly request: AdmissionRequest;
  readonly explanation: Explanation;
  /** The policies that were asked about: by `policy`, or by naming one's fixture. */
  readonly focus: readonly string[];
  /** How many policies `policy` left out. */
  readonly untried: number;
}

export async function explain(options: ExplainOptions): Promise<Explanation> {
  const { explanation } = await explainReport(options);
  const withShortPaths = (key: string, value: unknown): unknown =>
    key === 'file' && typeof value === 'string' ? displayPath(value) : value;
  return JSON.parse(JSON.stringify(explanation, withShortPaths)) as Explanation;
}

export async function explainReport(options: ExplainOptions): Promise<ExplainReport> {
  const found = await findRequest(options.request, options);
  const { request, cluster, expandAgain, span } = found;
  const { set, chosen } = choosePolicies(found.set, options.policy ?? []);
  const admission = admissionOf(set, cluster).with({ expand: expandAgain });
  const fields = fieldCheckOf(set, admission.cluster.catalogue);
  for (const object of [request.object, request.oldObject]) {
    // Only a request in short form can be expanded again, and only there has no server kept the fields.
    if (expandAgain) fields.checkWritten(object, span);
    else fields.checkServed(object, span);
  }
  for (const warning of [...fields.warnings, ...derivedRolesWarnings(set)]) options.onWarning?.(warning);
  const secrets = secretTextsOf([
    request.object,
    request.oldObject,
    ...[...set.objects, ...cluster].map(({ value }) => value),
  ]);
  const explanation = explainRequest(set, admission, request);
  // Secrets cannot be found in the patch, which is in base64. The diff says the same.
  if (secrets.length > 0) for (const key of ['patchType', 'patch'] as const) delete explanation.response[key];
  return {
    request,
    explanation: withoutSecrets(explanation, secrets),
    focus: options.policy?.length ? chosen : [found.policy ?? ''],
    untried: found.set.policies.length - set.policies.length,
  };
}

/** The keys under which an explanation holds what expressions gave. The rest is names and the policy's own text. */
const COMPUTED = ['value', 'values', 'message', 'error', 'warnings', 'auditAnnotations', 'why', 'diff'];

function withoutSecrets<Part>(part: Part, secrets: readonly string[], isComputed = false): Part {
  if (typeof part === 'string' && isComputed) return hideSecrets(part, secrets) as Part;
  if (typeof part !== 'object' || part === null || secrets.length === 0) return part;
  if (Array.isArray(part)) return part.map((item: unknown) => withoutSecrets(item, secrets, isComputed)) as Part;
  const members = Object.entries(part).map(([key, member]: [string, unknown]) => [
    key,
    withoutSecrets(member, secrets, isComputed || COMPUTED.includes(key)),
  ]);
  return Object.fromEntries(members) as Part;
}
