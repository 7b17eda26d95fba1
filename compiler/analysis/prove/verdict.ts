/** Compares what a policy did with what a fixture expects, and explains any difference. */
import type { Diagnostic, Note } from '#base';
import type { Mismatch } from '#k8s/admission';
import { rulesOf, type CompiledPolicy } from '#targets';
import { ACTIONS, type Expectation, type Fixture, type PolicyOutcome } from '#analysis/fixtures';
import { describeRole, evaluatedIn } from './expressions.js';
import { describeOutcome, evaluationsOf, failedRules, sameOutcome } from './outcome.js';
import type { TrialRun } from './trial.js';

interface Disagreement {
  readonly expected: string;
  readonly happened: string;
  /** The rules to point at. */
  readonly rules: readonly string[];
}

export function disagreementOf(expected: Expectation, run: TrialRun, policy: CompiledPolicy): Disagreement | undefined {
  const { outcome, response } = run;
  const failed = failedRules(outcome);
  const { unnamed } = expected;
  if (unnamed ? failed.length !== 1 || outcome[unnamed].length !== 1 : !sameOutcome(expected, outcome)) {
    const wanted = unnamed ? `one rule to ${unnamed}` : describeOutcome(expected);
    return {
      expected: wanted,
      happened: describeOutcome(outcome),
      rules: unnamed ? failed : differingRules(expected, outcome),
    };
  }
  const differs = (what: string, wanted: unknown, found: unknown): Disagreement | undefined => {
    if (wanted === undefined || wanted === (found ?? null)) return undefined;
    const describe = (value: unknown): string => (value == null ? `no ${what}` : `${what} ${JSON.stringify(value)}`);
    return { expected: describe(wanted), happened: describe(found), rules: failed };
  };
  const annotations = Object.entries(expected.auditAnnotations ?? {}).map(([key, value]) =>
    differs(`audit annotation \`${key}\``, value, response.auditAnnotations?.[`${policy.definition.name}/${key}`]),
  );
  return (
    differs('`allowed`', expected.allowed, response.allowed) ??
    missingMessage(expected, run, failed) ??
    differs('reason', expected.reason, response.status?.reason) ??
    differs('code', expected.code, response.status?.code) ??
    annotations.find(Boolean)
  );
}

export function checkExpectation(fixture: Fixture, run: TrialRun, policy: CompiledPolicy): Diagnostic[] {
  const disagreement = disagreementOf(fixture.expected, run, policy);
  if (!disagreement) return [];
  const { expected, happened, rules } = disagreement;
  const { verdict } = run.outcome;
  const reasons =
    verdict === 'error'
      ? errorNotes(run, policy)
      : verdict === 'not-matched'
        ? unmatchedNotes(run, policy)
        : ruleNotes(rules, run, policy);
  const isIntended = verdict === 'not-matched' && fixture.expected.verdict === 'allow';
  return [
    {
      id: 'fixture-failed',
      severity: 'error',
      message: `${fixture.policy}: "${fixture.name}" does not hold`,
      span: fixture.span(),
      notes: [{ message: `expected: ${expected}` }, { message: `happened: ${happened}` }, ...distinct(reasons)],
      help: isIntended
        ? '`allow` means that the rules ran; if they should not, write `expect: not-matched`'
        : undefined,
    },
  ];
}

/** Why no rule ran. */
function unmatchedNotes({ trace }: TrialRun, policy: CompiledPolicy): Note[] {
  const span = policy.source;

  if (trace.mismatch) return [{ message: describeMismatch('the policy', trace.mismatch), span }];
  if (policy.bindings.length === 0) return [{ message: 'the policy has no binding', span }];
  return trace.bindings.flatMap(({ binding, mismatch, evaluations }): Note[] => {
    const subject = `the binding \`${binding.metadata.name}\``;
    if (mismatch) return [{ message: describeMismatch(subject, mismatch), span }];
    if (evaluations.length === 0) return [{ message: `${subject} finds no params, and then allows`, span }];
    return evaluations
      .flatMap((evaluation) => evaluatedIn(evaluation, policy))
      .filter(({ role, result }) => role === 'condition' && result.value === false)
      .map((condition) => ({ message: `${describeRole(condition)} is false`, span: condition.expression.source }));
  });
}

function describeMismatch(subject: string, { part, why }: Mismatch): string {
  return `${subject} leaves the request out by its \`${part}\`: ${why}`;
}

function errorNotes({ trace }: TrialRun, policy: CompiledPolicy): Note[] {
  const evaluations = evaluationsOf(trace);
  const failed = evaluations
    .flatMap((evaluation) => evaluatedIn(evaluation, policy))
    .filter(({ role, result }) => role !== 'message' && result.error !== undefined)
    .map((one) => ({ message: `${describeRole(one)} fails: ${one.result.error}`, span: one.expression.source }));
  const others = [trace, ...trace.bindings, ...(failed.length > 0 ? [] : evaluations)].flatMap(
    ({ error }) => error ?? [],
  );
  return [...failed, ...others.map((message) => ({ message, span: policy.source }))];
}

function ruleNotes(names: readonly string[], { trace, outcome }: TrialRun, policy: CompiledPolicy): Note[] {
  const failures = evaluationsOf(trace).flatMap((evaluation) => evaluation.failures);
  const notes = rulesOf(policy).flatMap(({ name, source }, index): Note[] => {
    if (!names.includes(name)) return [];
    const failure = failedRules(outcome).includes(name) ? failures.find((each) => each.index === index) : undefined;
    return [{ message: failure ? `\`${name}\` fails: ${failure.message}` : `\`${name}\` passes`, span: source }];
  });
  const [only, another] = rulesOf(policy);
  const fallback =
    only && !another
      ? { message: `\`${only.name}\` passes`, span: only.source }
      : { message: 'the policy matches, and every rule passes', span: policy.source };
  return notes.length > 0 || outcome.verdict !== 'allow' ? notes : [fallback];
}

function missingMessage(
  { messages }: Expectation,
  { trace }: TrialRun,
  rules: readonly string[],
): Disagreement | undefined {
  if (messages.length === 0) return undefined;
  const evaluations = evaluationsOf(trace);
  const errors = [trace, ...trace.bindings, ...evaluations].flatMap(({ error }) => error ?? []);
  const hidden = evaluations
    .flatMap(({ validations, auditAnnotations }) => [...validations, ...auditAnnotations])
    .flatMap(({ error }) => error ?? []);
  const shown = evaluations.flatMap(({ failures }) => failures.map(({ message }) => message));
  const texts = [...new Set([...shown, ...errors, ...hidden])];
  const missing = messages.find(
    (message) => !texts.some((text) => text.includes(message) || (errors.includes(text) && message.includes(text))),
  );
  if (missing === undefined) return undefined;
  return {
    expected: `a message with "${missing}"`,
    happened: texts.map((text) => `"${text}"`).join(', ') || 'no message',
    rules,
  };
}

function differingRules(a: PolicyOutcome, b: PolicyOutcome): string[] {
  return ACTIONS.flatMap((action) =>
    [...a[action], ...b[action]].filter((rule) => a[action].includes(rule) !== b[action].includes(rule)),
  );
}

function distinct(notes: readonly Note[]): Note[] {
  return [...new Map(notes.map((note) => [note.message, note])).values()];
}
