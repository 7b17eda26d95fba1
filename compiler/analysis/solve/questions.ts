/** What `build`, `test --mutate` and `diff` ask. */
import { isDeepStrictEqual } from 'node:util';
import type { Trace } from '#targets';
import { evaluationsOf, outcomeOf, sameOutcome } from '#analysis/checks';
import { isFalse, isTrue } from './cel/value.js';
import { and, every, iff, implies, not, some } from './logic/boolean.js';
import type { Term } from './logic/term.js';
import type { SolveOptions, PolicyWithBindings } from './model/setting.js';
import { withVariables, type Behaviour, type SymbolicRun } from './model/world.js';
import { search, type SolverAnswer } from './search.js';

/** A request that `admitting` admits and `denying` denies. The witness has the response of `admitting`. */
export function admitsMore(
  admitting: PolicyWithBindings,
  denying: PolicyWithBindings,
  options: SolveOptions = {},
): Promise<SolverAnswer> {
  return search(
    {
      subjects: [admitting, denying],
      goal: ([a, b]) => and(not(a!.isDenied), b!.isDenied),
      holds: ([a, b]) => a!.response.allowed && !b!.response.allowed,
    },
    options,
  );
}

export function ruleGives(runs: readonly SymbolicRun[], rule: number, result: boolean): Term {
  return some(runs.map(({ when, validations }) => and(when, (result ? isTrue : isFalse)(validations[rule] ?? []))));
}

export function ruleGave(trace: Trace, rule: number, result: boolean): boolean {
  return evaluationsOf(trace.policies[0]!).some(({ validations }) => validations[rule]?.value === result);
}

/** A request that the policy matches, and that makes this rule pass, or fail. With none, the rule is vacuous. */
export function canRule(
  policy: PolicyWithBindings,
  rule: number,
  side: 'pass' | 'fail',
  options: SolveOptions = {},
): Promise<SolverAnswer> {
  return search(
    {
      subjects: [policy],
      goal: ([behaviour]) => ruleGives(behaviour!.runs, rule, side === 'pass'),
      holds: ([trace]) => ruleGave(trace!, rule, side === 'pass'),
    },
    options,
  );
}

/** A request with which a fixture could tell the two apart: by verdict, by matching, by an error or by a failed rule. */
export async function distinguish(
  original: PolicyWithBindings,
  mutant: PolicyWithBindings,
  options: SolveOptions = {},
): Promise<SolverAnswer> {
  const count = Math.max(...[original, mutant].map(({ manifest }) => manifest.spec.validations?.length ?? 0));
  const rules = Array.from({ length: count }, (_, rule) => String(rule));
  const answer = await search(
    {
      subjects: [original, mutant],
      goal: ([a, b]) => {
        const others = observations(b!, count);
        const isSameOutcome = every(observations(a!, count).map((term, i) => iff(term, others[i]!)));
        return not(and(iff(a!.isDenied, b!.isDenied), iff(a!.errs, b!.errs), implies(not(a!.errs), isSameOutcome)));
      },
      holds: ([a, b]) =>
        a!.response.allowed !== b!.response.allowed ||
        !sameOutcome(outcomeOf(a!.policies[0]!, rules), outcomeOf(b!.policies[0]!, rules)),
    },
    options,
  );
  return answer.status === 'never' && !isDeepStrictEqual(wordingOf(original), wordingOf(mutant))
    ? { status: 'unknown', summary: 'only a message or an audit annotation can differ, and their text is not encoded' }
    : answer;
}

/** Whether the policy ran, and for each rule whether it fails under Deny, under Deny or Warn, and at all. */
function observations({ runs }: Behaviour, count: number): Term[] {
  const levels = [['Deny'], ['Deny', 'Warn'], ['Deny', 'Warn', 'Audit']].map((actions) =>
    runs.filter(({ binding }) => binding.spec.validationActions.some((action) => actions.includes(action))),
  );
  const failures = Array.from({ length: count }, (_, rule) => levels.map((level) => ruleGives(level, rule, false)));
  return [some(runs.map(({ when }) => when)), ...failures.flat()];
}

function wordingOf({ manifest }: PolicyWithBindings): unknown[] {
  const { validations = [], auditAnnotations = [] } = manifest.spec;
  return [
    ...validations.map((rule) => [rule.message, rule.reason, withVariables(rule.messageExpression ?? '', manifest)]),
    ...auditAnnotations.map(({ key, valueExpression }) => [key, withVariables(valueExpression, manifest)]),
  ];
}
