import { sameJson } from '#base';
import type { AdmissionRequest } from '#k8s/admission';
import {
  rulesOf,
  type CompiledPolicy,
  type Evaluation,
  type MutatingEvaluation,
  type MutatingPolicyTrace,
  type MutationTrace,
  type PolicyTrace,
  type ServedKinds,
} from '#targets';
import { ACTIONS, changeOf, type FixtureAction, type PolicyOutcome } from '#analysis/fixtures';

const VERBS = { deny: 'denied by', warn: 'warned of by', audit: 'audited by' };
const VERDICTS = {
  allow: 'allowed',
  changed: 'changed',
  unchanged: 'unchanged',
  'not-matched': 'not matched',
  error: 'an error',
};

/** What one policy did with a request, in the terms of a fixture. `rules` names its validations. */
export function outcomeOf(trace: PolicyTrace, rules: readonly string[]): PolicyOutcome {
  const strongest: (number | undefined)[] = [];
  let [ran, erred] = [false, trace.error !== undefined];
  for (const { binding, error, evaluations } of trace.bindings) {
    const { validationActions } = binding.spec;
    const strength = validationActions.includes('Deny') ? 0 : validationActions.includes('Warn') ? 1 : 2;
    erred ||= error !== undefined;
    for (const { outcome, validations, auditAnnotations } of evaluations) {
      ran ||= outcome !== 'skipped';
      erred ||= outcome === 'error' || auditAnnotations.some((annotation) => annotation.error !== undefined);
      validations.forEach(({ value }, index) => {
        if (value === false) strongest[index] = Math.min(strength, strongest[index] ?? strength);
      });
    }
  }
  const under = (action: FixtureAction): string[] =>
    erred ? [] : rules.filter((_, index) => strongest[index] === ACTIONS.indexOf(action));
  const verdict = erred ? 'error' : !ran ? 'not-matched' : strongest.length > 0 ? 'fail' : 'allow';
  return { verdict, deny: under('deny'), warn: under('warn'), audit: under('audit') };
}

/** What one of the policies that are emitted for a definition did. */
export interface PartTrace {
  readonly policy: CompiledPolicy;
  readonly trace: PolicyTrace;
}

/** A fixture speaks of a policy as it is written, so the outcomes of its parts are joined. */
export function outcomeOfParts(parts: readonly PartTrace[]): PolicyOutcome {
  const outcomes = parts.map(({ policy, trace }) =>
    outcomeOf(
      trace,
      rulesOf(policy).map(({ name }) => name),
    ),
  );
  if (outcomes.length === 1) return outcomes[0]!;
  const verdict = (['error', 'fail', 'allow', 'not-matched'] as const).find((one) =>
    outcomes.some((each) => each.verdict === one),
  )!;
  const under = (action: FixtureAction): string[] =>
    verdict === 'fail' ? outcomes.flatMap((each) => each[action]) : [];
  return { verdict, deny: under('deny'), warn: under('warn'), audit: under('audit') };
}

/** The same for a mutation. */
export function mutationOutcomeOf(
  trace: MutatingPolicyTrace,
  { before, after }: MutationTrace,
  request: AdmissionRequest,
  kinds: ServedKinds,
): PolicyOutcome {
  const noRules = { deny: [], warn: [], audit: [] };
  const evaluations = evaluationsOf(trace);
  const isMisconfigured = [trace, ...trace.bindings].some(({ error }) => error !== undefined);
  if (isMisconfigured || evaluations.some(({ outcome }) => outcome === 'error'))
    return { ...noRules, verdict: 'error' };
  if (evaluations.every(({ steps }) => steps.length === 0)) return { ...noRules, verdict: 'not-matched' };
  if (!before || !after || after === before) return { ...noRules, verdict: 'unchanged' };
  return { ...noRules, verdict: 'changed', change: changeOf(before, after, request, kinds) };
}

/** Whether a fixture that expects the first outcome holds on the second. What does not match is unchanged too. */
export function satisfies(expected: PolicyOutcome, actual: PolicyOutcome): boolean {
  return sameOutcome(expected, actual) || (expected.verdict === 'unchanged' && actual.verdict === 'not-matched');
}

export function sameOutcome(a: PolicyOutcome, b: PolicyOutcome): boolean {
  const sameRules = (action: FixtureAction): boolean =>
    a[action].length === b[action].length && a[action].every((rule) => b[action].includes(rule));
  return a.verdict === b.verdict && ACTIONS.every(sameRules) && sameJson(a.change?.result, b.change?.result);
}

export function failedRules(outcome: PolicyOutcome): string[] {
  return ACTIONS.flatMap((action) => outcome[action]);
}

export function describeOutcome(outcome: PolicyOutcome): string {
  if (outcome.verdict !== 'fail') return VERDICTS[outcome.verdict];
  return ACTIONS.filter((action) => outcome[action].length > 0)
    .map((action) => `${VERBS[action]} ${outcome[action].map((rule) => `\`${rule}\``).join(', ')}`)
    .join('; ');
}

/** One for each binding that matched and each of its params. */
export function evaluationsOf<T extends PolicyTrace | MutatingPolicyTrace>(
  trace: T,
): T['bindings'][number]['evaluations'][number][] {
  return trace.bindings.flatMap<Evaluation | MutatingEvaluation>(({ evaluations }) => evaluations);
}
