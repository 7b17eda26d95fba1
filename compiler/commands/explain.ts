import { displayPath, InputError } from '#base';
import { hideSecrets, secretTextsOf, type AdmissionRequest } from '#k8s/admission';
import { admissionIn, derivedRolesWarnings, fieldCheckOf } from '#analysis/project';
import { describeRequest, explain as explainRequest, type Explanation } from '#analysis/checks';
import { choosePolicies, withoutPolicies } from './explain/choose-policies.js';
import { findRequest, type FoundRequest, type RequestChoice } from './explain/find-request.js';
import { untriedExceptionWarnings } from './explain/left-out.js';
import { compareWithLog } from './explain/logged-verdict.js';

export type ExplainOptions = RequestChoice;

export interface ExplainReport {
  readonly request: AdmissionRequest;
  readonly explanation: Explanation;
  /** The policies that were asked about: by `policy`, by naming one's fixture, or since one denied in the log. */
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
  const found = await findRequest(options);
  const { request, cluster, expandAgain, span, answer, doubts = [], unjudged } = found;
  const choice = choosePolicies(found.set, options.policy ?? []);
  const set = withoutPolicies(choice.set, unjudged ?? []);
  const admission = admissionIn(cluster, set).with({ expand: expandAgain });
  const fields = fieldCheckOf(set, admission.cluster.catalogue);
  for (const object of [request.object, request.oldObject]) {
    // Only a request in short form can be expanded again, and only there has no server kept the fields.
    if (expandAgain) fields.checkWritten(object, span);
    else fields.checkServed(object, span);
  }

  const secrets = secretTextsOf([request.object, request.oldObject, ...cluster.objectsOf('v1', 'Secret')]);
  const traced = explainRequest(set, admission, request);
  const couldDeny = unjudged && (unjudged.length > 0 || answer?.verdict !== 'admitted');
  if (couldDeny && traced.response.allowed) throw lackingObject(found, secrets);
  // Secrets cannot be found in the patch, which is in base64. The diff says the same.
  if (secrets.length > 0) for (const key of ['patchType', 'patch'] as const) delete traced.response[key];
  const explanation = withoutSecrets(traced, secrets);
  const compared = answer && compareWithLog(withoutSecrets(answer, secrets), explanation, found.set);

  const warnings = [...fields.warnings, ...derivedRolesWarnings(set), ...doubts, ...(compared?.warnings ?? [])];
  if (options.environment === undefined) warnings.push(...untriedExceptionWarnings(set, explanation));
  for (const warning of warnings) options.onWarning?.(warning);
  return {
    request,
    explanation: {
      ...explanation,
      ...(compared && { logged: compared.logged }),
      ...(doubts.length > 0 && { unknown: doubts.map(({ message }) => message) }),
    },
    focus: options.policy?.length ? choice.chosen : [found.policy ?? answer?.policy ?? ''],
    untried: found.set.policies.length - choice.set.policies.length,
  };
}

/** "Admitted" would be false where the policies that could deny were not tried. */
function lackingObject({ request, answer, unjudged = [], span }: FoundRequest, secrets: readonly string[]): InputError {
  const said = answer?.message === undefined ? 'admitted it' : `refused it: ${hideSecrets(answer.message, secrets)}`;
  const names = unjudged.map((name) => `\`${name}\``).join(', ') || 'the policies';
  const isOfStored = request.operation === 'UPDATE' || request.operation === 'DELETE';
  return new InputError({
    id: 'log-lacks-object',
    message: `the log does not tell this request's object, without which ${names} cannot be tried`,
    span: span(),
    notes: [{ message: describeRequest(request) }, { message: `the server ${said}` }],
    help:
      answer?.verdict === 'failed'
        ? 'no admission policy refused it'
        : request.operation === 'DELETE' && !request.name
          ? 'this deleted a whole collection, and no log says which of its objects was refused; try one as a live object, such as `vapc explain configmap/NAME --policy NAME`'
          : `log this resource at level Request or higher, or explain the manifest that was sent${isOfStored ? '; a patch or a deletion also needs the stored object, from earlier events or from --context' : ''}`,
  });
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
