/**
 * Finds what is wrong with a run whatever its fixture expects: an error, a bad message, CEL that differs from its
 * function, or a mutation whose result is invalid or does not last.
 */
import type { Json, Note, Span } from '#base';
import { describeValue } from '#cel';
import type { CompiledPolicy, MutationCheck, StepResult } from '#targets';
import { schemaFaultsOf } from '#analysis/fixtures';
import { meetsDeliberateDifference } from './deliberate-differences.js';
import { describeRole, evaluatedIn, isCostOverrun, type EvaluatedExpression } from './expressions.js';
import { compareWithJavaScript, type NativeCall, type NativeComparison } from './native.js';
import { evaluationsOf } from './outcome.js';
import type { MutationRun, TrialRun } from './trial.js';
import { differenceNote } from './mutation/difference.js';
import { bindingOrderFaultsOf, secondRunFaultsOf } from './mutation/repetition.js';
import { resultFaultsOf } from './mutation/result.js';

export interface RunFault {
  readonly id:
    | 'runtime-error'
    | 'message-fails'
    | 'message-discarded'
    | 'compiler-fault'
    | 'slow-javascript'
    | 'invalid-result'
    | 'immutable-field'
    | MutationCheck;
  /** The same for all runs that show one mistake. */
  readonly key: string;
  readonly message: string;
  readonly span: Span;
  readonly help: string;
  readonly details?: readonly Note[];
  /** The param object of the run that showed it. */
  readonly params?: Json;
}

const MUTATION_FAULTS = [resultFaultsOf, secondRunFaultsOf, bindingOrderFaultsOf];
const COMPILER_HELP = 'unless a `!` or an `as` there claims what is not so, this is a fault in vapc: please report it';
const GUARD_HELP = 'guard against this input; or, if this is intended, keep the fixture above as it is';
const LONGEST_MESSAGE = 5 * 1024;

export function faultsOf(run: TrialRun, policy: CompiledPolicy): RunFault[] {
  return faultsOfEach([run], policy)[0] ?? [];
}

/** The faults of each run. This is quicker than asking for one run at a time. */
export function faultsOfEach(runs: readonly TrialRun[], policy: CompiledPolicy): RunFault[][] {
  const calls = runs.flatMap((run, index) =>
    evaluationsOf(run.trace).flatMap((evaluation) =>
      evaluatedIn(evaluation, policy).map((evaluated) => ({ run, index, evaluation, evaluated })),
    ),
  );
  const comparisons = compareWithJavaScript(policy.definition, calls);
  const faults = runs.map((run) => (run.mutation ? MUTATION_FAULTS.flatMap((check) => check(run, policy)) : []));
  calls.forEach(({ run, index, evaluation, evaluated }, at) => {
    const comparison = comparisons[at] ?? {};
    const differs = (comparison.difference ?? comparison.thrown) !== undefined;
    const isExcused = differs && meetsDeliberateDifference(run, evaluation, evaluated);
    const subject = describeRole(evaluated);
    for (const { id, what, help, details, variety = '' } of findingsOf(
      { evaluation, evaluated, run },
      isExcused ? {} : comparison,
    )) {
      const key = `${id} ${subject} ${variety}`;
      faults[index]?.push({
        id,
        key,
        message: `${subject} ${what}`,
        span: evaluated.expression.source,
        help,
        details,
        params: evaluation.inputs.params,
      });
    }
  });
  return faults;
}

interface Finding extends Pick<RunFault, 'id' | 'help' | 'details'> {
  readonly what: string;
  /** Tells apart two mistakes of one kind in one expression. */
  readonly variety?: string;
}

function* findingsOf({ evaluation, evaluated, run }: NativeCall, native: NativeComparison): Generator<Finding> {
  const { value = null, error } = evaluated.result;
  if (native.isTooSlow) {
    const what = 'takes too long as JavaScript, so it was not always compared with its CEL';
    const help =
      'a pattern with a repetition inside a repetition, such as `(a+-?)+`, is slow in JavaScript alone; the API server is not affected';
    yield { id: 'slow-javascript', what, help };
  }
  if (run.mutation && evaluated.role === 'step') {
    yield* stepFindingsOf(evaluated.result as StepResult, native, run);
  } else if (native.difference !== undefined) {
    const cel = error === undefined ? `gives ${describeValue(value)}` : `fails (${error})`;
    yield { id: 'compiler-fault', what: `${cel} as CEL, but ${native.difference} as JavaScript`, help: COMPILER_HELP };
  } else if (evaluated.role === 'message' && error !== undefined) {
    const help = 'the API server would hide this, and show a stock message in its place';
    yield { id: 'message-fails', what: `fails: ${error}`, help };
  } else if (evaluated.role === 'message') {
    const what = messageFlaw(evaluated);
    const help = 'the API server shows only one line of up to 5,120 bytes, and else a stock message';
    if (what) yield { id: 'message-discarded', what, help };
  } else if (error !== undefined && !isCostOverrun(error) && evaluation.outcome !== 'skipped') {
    yield { id: 'runtime-error', what: `fails: ${error}`, help: GUARD_HELP, variety: varietyOf(error) };
  } else if (native.thrown !== undefined && evaluated.role === 'rule' && value === false) {
    const what = `throws (${native.thrown}), which its CEL counts as false`;
    yield { id: 'runtime-error', what, help: GUARD_HELP, variety: 'throws' };
  }
}

function* stepFindingsOf(
  { after, error, failure }: StepResult,
  native: NativeComparison,
  { cluster }: MutationRun,
): Generator<Finding> {
  const [misfit] = failure && native.object ? schemaFaultsOf(native.object, cluster.catalogue) : [];
  if (failure && error === undefined && (misfit ?? failure.kind === 'internal')) {
    const help = 'the server would refuse the request; make the step write only what the kind has';
    yield { id: 'invalid-result', what: `makes an object that does not fit its kind: ${failure.message}`, help };
  } else if (failure && isCostOverrun(failure.message)) {
    return;
  } else if (native.difference !== undefined) {
    const what = `${failure ? `fails (${error ?? failure.message})` : 'makes one object'} as CEL, but ${native.difference} as JavaScript`;
    const details =
      native.object && !failure ? [differenceNote('from the CEL (-) to the JavaScript (+)', after, native.object)] : [];
    yield { id: 'compiler-fault', what, help: COMPILER_HELP, details };
  } else if (failure) {
    const cause = error ?? failure.message;
    yield { id: 'runtime-error', what: `fails: ${cause}`, help: GUARD_HELP, variety: varietyOf(cause) };
  }
}

function messageFlaw({ result: { value } }: EvaluatedExpression): string | undefined {
  const text = typeof value === 'string' ? value.trim() : '';
  if (text === '') return 'is empty';
  if (text.includes('\n')) return 'holds a line break';
  return Buffer.byteLength(text) > LONGEST_MESSAGE ? 'is too long' : undefined;
}

/** The start of an error, without the input that it quotes. A missing key is kept, since two keys are two mistakes. */
function varietyOf(error: string): string {
  const cause = error.replace(/^(composited variable "\w+" fails to evaluate: )+/, '');
  return cause.startsWith('no such key')
    ? cause
    : (/^[^:"'\d]*/.exec(cause)?.[0] ?? '').split(' ').slice(0, 3).join(' ');
}
