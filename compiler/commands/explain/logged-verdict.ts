/** Compares vapc's verdict on a logged request with the server's. */
import type { Diagnostic } from '#base';
import { everyPolicyOf, type PolicySet } from '#analysis/project';
import type { Explanation, LoggedVerdict } from '#analysis/checks';
import type { LoggedAnswer } from '#tools/cluster';
import { DISAGREEMENT_HELP } from '../cluster/sources.js';

/** `set` has all policies, also those that `--policy` left out of `explanation`. */
export function compareWithLog(
  answer: LoggedAnswer,
  explanation: Explanation,
  set: PolicySet,
): { logged: LoggedVerdict; warnings: Diagnostic[] } {
  const { auditID, time, code, message, policy, verdict } = answer;
  const { response, policies, mutation } = explanation;
  const result = (
    agrees: boolean | undefined,
    difference?: string,
    help?: string,
  ): ReturnType<typeof compareWithLog> => ({
    logged: { auditID, time, allowed: verdict === 'admitted', code, message, policy, agrees },
    warnings: difference === undefined ? [] : [{ id: 'log-disagrees', severity: 'warning', message: difference, help }],
  });
  if (verdict === 'admitted')
    return response.allowed
      ? result(true)
      : result(false, 'the server admitted this request, and vapc denies it', DISAGREEMENT_HELP);
  if (policy === undefined)
    return result(
      response.allowed ? false : undefined,
      'what refused this request was no admission policy, so vapc cannot explain that',
    );
  if (everyPolicyOf(set).every(({ metadata }) => metadata.name !== policy)) {
    const help =
      'give it with --policies; `kubectl get validatingadmissionpolicies,validatingadmissionpolicybindings -o yaml` prints it';
    return result(
      response.allowed ? false : undefined,
      `the policy that denied this request, \`${policy}\`, is not among these`,
      help,
    );
  }

  const outcome = [...(mutation?.policies ?? []), ...policies].findLast((each) => each.policy === policy)?.outcome;
  if (outcome === undefined) return result(undefined);
  const denies =
    typeof outcome === 'string' ? outcome === 'error' : outcome.verdict === 'error' || outcome.deny.length > 0;
  if (!denies || response.allowed)
    return result(false, `on the server \`${policy}\` denied this request, and here it does not`, DISAGREEMENT_HELP);
  // Of several policies that deny, a response names only one.
  const own = response.status?.message ?? '';
  const isOtherMessage = own.includes(`'${policy}'`) && !message?.endsWith(own) && !message?.endsWith('REDACTED');
  return isOtherMessage
    ? result(false, `\`${policy}\` denies here with another message than on the server`, DISAGREEMENT_HELP)
    : result(true);
}
