/** Compares what a policy did with what a fixture expects, and explains any difference. */
import { sameJson, type Diagnostic, type Note } from '#base';
import type { Mismatch } from '#k8s/admission';
import { rulesOf, stepsOf, type CompiledPolicy, type StepResult } from '#targets';
import { ACTIONS, type Expectation, type Fixture, type PolicyOutcome } from '#analysis/fixtures';
import { describeRole, evaluatedIn } from './expressions.js';
import { describeOutcome, evaluationsOf, failedRules, satisfies } from './outcome.js';
import type { MutationRun, TrialRun, ValidationRun } from './trial.js';
import { differenceNote } from './mutation/difference.js';
import { didStepChange } from './mutation/steps.js';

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
  if (unnamed ? failed.length !== 1 || outcome[unnamed].length !== 1 : !satisfies(expected, outcome)) {
    const wanted = unnamed ? `one rule to ${unnamed}` : describeOutcome(expected);
    return {
      expected: wanted,
      happened: expected.change && outcome.change ? 'changed, but to another object' : describeOutcome(outcome),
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
      ? (run.mutation ? [{ policy, trace: run.trace }] : run.parts).flatMap((part) =>
          errorNotes(part.trace, part.policy),
        )
      : verdict === 'not-matched'
        ? unmatchedNotes(run, policy)
        : run.mutation
          ? stepNotes(fixture.expected, run, policy)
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

/** `expect: unchanged` holds where no step ran, but then it shows nothing about the steps. */
export function checkUnmatched(fixture: Fixture, run: TrialRun, policy: CompiledPolicy): Diagnostic[] {
  if (fixture.expected.verdict !== 'unchanged' || run.outcome.verdict !== 'not-matched') return [];
  return [
    {
      id: 'unmatched-fixture',
      severity: 'warning',
      message: `${fixture.policy}: in "${fixture.name}", the object is unchanged only because no step ran`,
      span: fixture.span(),
      notes: distinct(unmatchedNotes(run, policy)),
      help: 'if that is intended, write `expect: not-matched`',
    },
  ];
}

/** How the object differs from the expected one, and which steps changed it. */
function stepNotes({ change: expected }: Expectation, run: MutationRun, policy: CompiledPolicy): Note[] {
  const { before } = run.mutation;
  const made = run.outcome.change;
  if (expected && sameJson(expected.before, expected.after) && !made)
    return [{ message: '`becomes` changes nothing once the object has its defaults, so write `expect: unchanged`' }];
  const [from, to] =
    expected && made ? [expected.result, made.result] : [expected?.after ?? before!, made?.after ?? before!];
  const steps = stepsOf(policy).filter(({ index }) => didStepChange(run, index));
  return [
    ...(sameJson(from, to)
      ? []
      : [differenceNote('from the expected object (-) to the one that was made (+)', from, to)]),
    ...steps.map(({ name, source }) => ({ message: `the step \`${name}\` changes the object`, span: source })),
  ];
}

/** Why no rule or step ran. */
function unmatchedNotes({ trace }: TrialRun, policy: CompiledPolicy): Note[] {
  const span = policy.source;

  if (trace.mismatch) return [{ message: describeMismatch('the policy', trace.mismatch), span }];
  if (policy.bindings.length === 0) return [{ message: 'the policy has no binding', span }];
  const bindings: readonly TrialRun['trace']['bindings'][number][] = trace.bindings;
  return bindings.flatMap(({ binding, mismatch, evaluations }): Note[] => {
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

function errorNotes(trace: TrialRun['trace'], policy: CompiledPolicy): Note[] {
  const evaluations = evaluationsOf(trace);
  const failed = evaluations
    .flatMap((evaluation) => evaluatedIn(evaluation, policy))
    .filter(({ role, result }) => role !== 'message' && errorOf(result) !== undefined)
    .map((one) => ({ message: `${describeRole(one)} fails: ${errorOf(one.result)}`, span: one.expression.source }));
  const others = [trace, ...trace.bindings, ...(failed.length > 0 ? [] : evaluations)].flatMap(
    ({ error }) => error ?? [],
  );
  return [...failed, ...others.map((message) => ({ message, span: policy.source }))];
}

/** A step also fails where its CEL gives a patch that does not apply. */
function errorOf({ error, failure }: Partial<StepResult>): string | undefined {
  return error ?? failure?.message;
}

function ruleNotes(names: readonly string[], { parts, outcome }: ValidationRun, policy: CompiledPolicy): Note[] {
  const rules = parts.flatMap((part) => rulesOf(part.policy).map((rule) => ({ ...rule, trace: part.trace })));
  const notes = rules.flatMap(({ name, source, index, trace }): Note[] => {
    if (!names.includes(name)) return [];
    const failures = evaluationsOf(trace).flatMap((evaluation) => evaluation.failures);
    const failure = failedRules(outcome).includes(name) ? failures.find((each) => each.index === index) : undefined;
    return [{ message: failure ? `\`${name}\` fails: ${failure.message}` : `\`${name}\` passes`, span: source }];
  });
  const [only, another] = rules;
  const fallback =
    only && !another
      ? { message: `\`${only.name}\` passes`, span: only.source }
      : { message: 'the policy matches, and every rule passes', span: policy.source };
  return notes.length > 0 || outcome.verdict !== 'allow' ? notes : [fallback];
}

function missingMessage({ messages }: Expectation, run: TrialRun, rules: readonly string[]): Disagreement | undefined {
  if (messages.length === 0) return undefined;
  const traces = run.mutation ? [run.trace] : run.parts.map(({ trace }) => trace);
  const errors = traces.flatMap((trace) =>
    [trace, ...trace.bindings, ...evaluationsOf(trace)].flatMap(({ error }) => error ?? []),
  );
  const evaluations = run.mutation ? [] : run.parts.flatMap(({ trace }) => evaluationsOf(trace));
  const hidden = evaluations
    .flatMap(({ validations, auditAnnotations }) => [...validations, ...auditAnnotations])
    .flatMap(({ error }) => error ?? []);
  const shown = run.mutation
    ? evaluationsOf(run.trace).flatMap(({ steps }) => steps.flatMap(({ failure }) => failure?.message ?? []))
    : evaluations.flatMap(({ failures }) => failures.map(({ message }) => message));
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
