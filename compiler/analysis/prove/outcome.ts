import type { Evaluation, PolicyTrace } from '#targets';
import { ACTIONS, type FixtureAction, type PolicyOutcome } from '#analysis/fixtures';

const VERBS = { deny: 'denied by', warn: 'warned of by', audit: 'audited by' };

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

export function sameOutcome(a: PolicyOutcome, b: PolicyOutcome): boolean {
  const sameRules = (action: FixtureAction): boolean =>
    a[action].length === b[action].length && a[action].every((rule) => b[action].includes(rule));
  return a.verdict === b.verdict && ACTIONS.every(sameRules);
}

export function failedRules(outcome: PolicyOutcome): string[] {
  return ACTIONS.flatMap((action) => outcome[action]);
}

export function describeOutcome(outcome: PolicyOutcome): string {
  if (outcome.verdict !== 'fail')
    return { allow: 'allowed', 'not-matched': 'not matched', error: 'an error' }[outcome.verdict];
  return ACTIONS.filter((action) => outcome[action].length > 0)
    .map((action) => `${VERBS[action]} ${outcome[action].map((rule) => `\`${rule}\``).join(', ')}`)
    .join('; ');
}

/** One for each binding that matched and each of its params. */
export function evaluationsOf(trace: PolicyTrace): Evaluation[] {
  return trace.bindings.flatMap(({ evaluations }) => evaluations);
}
