/** What the server said of one policy, what vapc says, and how the two differ. */
import { ownValue } from '#base';
import type { AdmissionResponse } from '#k8s/admission';
import { responseOf, type PolicyTrace, type Trace } from '#targets';
import type { ClusterResponse } from '../connection/index.js';
import type { InstrumentedPolicy } from './instruments.js';
import { refusalOf } from './unsendable.js';

type Denial = NonNullable<AdmissionResponse['status']>;

export interface ServerAnswer {
  readonly denial?: Denial;
  readonly warnings: readonly string[];
}

/** Past this many characters in all, the server cuts each warning short and drops some, in an order of its own. */
const WARNINGS_LIMIT = 4096;
const CUT_WARNING_LENGTH = 256;

/** Undefined if something other than the policy refused the request. */
export function serverAnswerOf(
  response: ClusterResponse,
  isAdmitted: boolean,
  { policies }: InstrumentedPolicy,
): ServerAnswer | undefined {
  const sources = policies.map(({ metadata }) => `ValidatingAdmissionPolicy '${metadata.name}'`);
  const warnings = response.warnings.filter((text) =>
    sources.some((source) => text.startsWith(`Validation failed for ${source}`)),
  );
  if (isAdmitted) return { warnings };

  const said = refusalOf(response);
  const source = sources.find((each) => said.includes(` is forbidden: ${each}`));
  if (source === undefined) return undefined;
  const reason = ownValue(response.body, 'reason') as Denial['reason'];
  return { denial: { code: response.status, reason, message: said.slice(said.indexOf(source)) }, warnings };
}

/** One line for each side of each difference, and so none where they agree. */
export function differences(server: ServerAnswer, local: Trace): string[] {
  // The server runs bindings and params in no fixed order, so any of their denials can be the one that it gives.
  const responses = local.policies.flatMap(separateRuns).map((run) => responseOf([run], ''));
  const denials = responses.flatMap(({ status }) => (status ? [describeVerdict(status)] : []));
  const verdict = describeVerdict(server.denial);
  const verdicts = denials.length > 0 ? denials : [describeVerdict(undefined)];

  const expected = [...new Set(responses.flatMap(({ warnings = [] }) => warnings))];
  const isCut = [...expected.join('')].length > WARNINGS_LIMIT;
  const comparable = (text: string): string => (isCut ? [...text].slice(0, CUT_WARNING_LENGTH).join('') : text).trim();
  const missingFrom = (others: readonly string[]) => (text: string) =>
    !others.map(comparable).includes(comparable(text));
  return [
    ...(verdicts.includes(verdict) ? [] : [`the server ${verdict}`, `vapc ${verdicts[0]}`]),
    ...server.warnings.filter(missingFrom(expected)).map((text) => `only the server reports: ${findingOf(text)}`),
    ...(isCut ? [] : expected.filter(missingFrom(server.warnings))).map(
      (text) => `only vapc reports: ${findingOf(text)}`,
    ),
  ].filter((line, at, all) => all.indexOf(line) === at);
}

function separateRuns(trace: PolicyTrace): PolicyTrace[] {
  const runs = trace.bindings.flatMap((binding) =>
    binding.evaluations.length > 0 ? binding.evaluations.map((one) => ({ ...binding, evaluations: [one] })) : [binding],
  );
  return runs.length > 0 ? runs.map((run) => ({ ...trace, bindings: [run] })) : [trace];
}

function describeVerdict(denial: Denial | undefined): string {
  return denial ? `denies (${denial.code} ${denial.reason}): ${denial.message}` : 'admits';
}

function findingOf(warning: string): string {
  return warning.replace(/^.*? with binding '[^']*': /, '');
}
