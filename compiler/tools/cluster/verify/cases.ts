/** What became of a fixture, as a case of a report. */
import type { Diagnostic, TestCase } from '#base';
import { isCompiledValidation, partsOf, responseOf, type CompiledPolicy } from '#targets';
import { checkExpectation, disagreementOf, outcomeOfParts, Trial, type TrialRun } from '#analysis/checks';
import type { Verification } from './index.js';
import type { ServerComparison } from './trial.js';

export function caseOf(result: Verification, policy: CompiledPolicy): TestCase {
  const { fixture } = result;
  const about = { suite: fixture.policy, name: fixture.name };
  const failed = (diagnostics: readonly Diagnostic[]): TestCase => ({
    ...about,
    status: 'failed',
    span: fixture.span(),
    diagnostics,
  });
  if ('skipped' in result) return { ...about, status: 'skipped', span: fixture.span(), reason: result.skipped };
  if ('policyRefused' in result) {
    const message = `the server refuses the policy ${fixture.policy}: ${result.policyRefused}`;
    return failed([{ id: 'policy-refused', severity: 'error', message, span: policy.source }]);
  }
  if (result.differences.length > 0) {
    const message = `${fixture.policy}: the server and vapc disagree on "${fixture.name}"`;
    const notes = result.differences.map((line) => ({ message: line }));
    return failed([{ id: 'server-disagrees', severity: 'error', message, span: fixture.span(), notes }]);
  }

  const local = new Trial(policy).run(fixture);
  const asSent = disagreementAsSent(fixture, result.comparisons, local, policy);
  if (asSent === undefined) return { ...about, status: 'passed' };

  const asWritten = checkExpectation(fixture, local, policy);
  if (asWritten.length > 0) return failed(asWritten);
  const drift: Diagnostic = {
    id: 'verified-otherwise',
    severity: 'warning',
    message: `${fixture.policy}: the server and vapc agree on "${fixture.name}", but not as the fixture expects`,
    span: fixture.span(),
    notes: [{ message: `expected: ${asSent.expected}` }, { message: `as sent: ${asSent.happened}` }],
    help: 'the fixture holds as written, so the cause is the dry run, the rights or the label that the request needs, or a field that this server drops or sets',
  };
  return { ...about, status: 'passed', diagnostics: [drift] };
}

function disagreementAsSent(
  { expected }: Verification['fixture'],
  comparisons: readonly ServerComparison[],
  local: TrialRun,
  policy: CompiledPolicy,
): { expected: string; happened: string } | undefined {
  if (isCompiledValidation(policy)) {
    // The installed policy may have another name, and the keys of audit annotations hold the name.
    const parts = partsOf(policy).map((part, at) => ({
      policy: part,
      trace: { ...comparisons[at]!.trace!.policies[0]!, policy: part.manifest },
    }));
    const traces = parts.map(({ trace }) => trace);
    const [outcome, response] = [outcomeOfParts(parts), responseOf(traces, '', policy.kubernetes)];
    const run = { observeAgain: local.observeAgain, trace: traces[0]!, parts, response, outcome };
    return disagreementOf(expected, run, policy);
  }
  const { verdict } = comparisons[0]!;
  // The object that was sent has the server's uid and the like, so only the kind of outcome can be compared.
  const drift =
    verdict === local.outcome.verdict ? undefined : { expected: local.outcome.verdict, happened: verdict ?? '' };
  return disagreementOf(expected, local, policy) ?? drift;
}
