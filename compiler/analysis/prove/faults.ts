/** Finds what is wrong with a run whatever its fixture expects: an error, a bad message, or CEL that differs from its function. */
import type { Span } from '#base';
import { describeValue } from '#cel';
import type { CompiledPolicy, Evaluation } from '#targets';
import { meetsDeliberateDifference } from './deliberate-differences.js';
import { describeRole, evaluatedIn, isCostOverrun, type EvaluatedExpression } from './expressions.js';
import { compareWithJavaScript, type NativeCall, type NativeComparison } from './native.js';
import { evaluationsOf } from './outcome.js';
import type { TrialRun } from './trial.js';

export interface RunFault {
  readonly id: 'runtime-error' | 'message-fails' | 'message-discarded' | 'compiler-fault' | 'slow-javascript';
  /** The same for all runs that show one mistake. */
  readonly key: string;
  readonly message: string;
  readonly span: Span;
  readonly help: string;
  readonly evaluation: Evaluation;
}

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
  const faults = runs.map((): RunFault[] => []);
  calls.forEach(({ run, index, evaluation, evaluated }, at) => {
    const comparison = comparisons[at] ?? {};
    const differs = (comparison.difference ?? comparison.thrown) !== undefined;
    const isExcused = differs && meetsDeliberateDifference(run, evaluation, evaluated);
    const subject = describeRole(evaluated);
    for (const { id, what, help, variety = '' } of findingsOf({ evaluation, evaluated }, isExcused ? {} : comparison)) {
      const key = `${id} ${subject} ${variety}`;
      faults[index]?.push({
        id,
        key,
        message: `${subject} ${what}`,
        span: evaluated.expression.source,
        help,
        evaluation,
      });
    }
  });
  return faults;
}

interface Finding extends Pick<RunFault, 'id' | 'help'> {
  readonly what: string;
  /** Tells apart two mistakes of one kind in one expression. */
  readonly variety?: string;
}

function* findingsOf({ evaluation, evaluated }: NativeCall, native: NativeComparison): Generator<Finding> {
  const { value = null, error } = evaluated.result;
  if (native.isTooSlow) {
    const what = 'takes too long as JavaScript, so it was not always compared with its CEL';
    const help =
      'a pattern with a repetition inside a repetition, such as `(a+-?)+`, is slow in JavaScript alone; the API server is not affected';
    yield { id: 'slow-javascript', what, help };
  }
  if (native.difference !== undefined) {
    const cel = error === undefined ? `gives ${describeValue(value)}` : `fails (${error})`;
    const help = 'unless a `!` or an `as` there claims what is not so, this is a fault in vapc: please report it';
    yield { id: 'compiler-fault', what: `${cel} as CEL, but ${native.difference} as JavaScript`, help };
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
