/** What can be wrong with a run whatever a fixture expects of it. */
import type { Evaluation } from '../../targets/validating/trace.js';
import { describeValue } from '../../cel/runtime/describe.js';
import type { Span } from '../../base/diagnostics/diagnostic.js';
import type { CompiledPolicy } from '../../targets/compiled.js';
import { describeRole, evaluatedIn, isCostOverrun, type Evaluated } from './expressions.js';
import { NativeRun } from './native.js';
import { evaluationsOf } from './outcome.js';
import type { Run } from './trial.js';

export interface Fault {
  readonly id: 'runtime-error' | 'message-fails' | 'message-discarded' | 'compiler-fault';
  /** The same for all runs that show one mistake. */
  readonly key: string;
  readonly message: string;
  readonly span: Span;
  readonly help: string;
  readonly evaluation: Evaluation;
}

const GUARD_HELP = 'guard against this input; or, if this is intended, keep the fixture above as it is';
const LONGEST_MESSAGE = 5 * 1024;

export function faultsOf({ trace }: Run, policy: CompiledPolicy): Fault[] {
  const faults: Fault[] = [];
  for (const evaluation of evaluationsOf(trace)) {
    const native = new NativeRun(policy.definition, evaluation.inputs);
    for (const evaluated of evaluatedIn(evaluation, policy)) {
      const add = (id: Fault['id'], what: string, help: string, variety = ''): void => {
        const subject = describeRole(evaluated);
        faults.push({
          id,
          key: `${id} ${subject} ${variety}`,
          message: `${subject} ${what}`,
          span: evaluated.expression.source,
          help,
          evaluation,
        });
      };
      const { value = null, error } = evaluated.result;
      const { difference, thrown } = native.compare(evaluated);
      if (difference !== undefined) {
        const cel = error === undefined ? `gives ${describeValue(value)}` : `fails (${error})`;
        const help = 'unless a `!` or an `as` there claims what is not so, this is a fault in vapc: please report it';
        add('compiler-fault', `${cel} as CEL, but ${difference} as JavaScript`, help);
      } else if (evaluated.role === 'message') {
        const flaw = messageFlaw(evaluated);
        const hidden = 'the API server would hide this, and show a stock message in its place';
        if (error !== undefined) add('message-fails', `fails: ${error}`, hidden);
        else if (flaw)
          add(
            'message-discarded',
            flaw,
            'the API server shows only one line of up to 5,120 bytes, and else a stock message',
          );
      } else if (error !== undefined && !isCostOverrun(error) && evaluation.outcome !== 'skipped') {
        add('runtime-error', `fails: ${error}`, GUARD_HELP, varietyOf(error));
      } else if (thrown !== undefined && evaluated.role === 'rule' && value === false) {
        add('runtime-error', `throws (${thrown}), which its CEL counts as false`, GUARD_HELP, 'throws');
      }
    }
  }
  return faults;
}

function messageFlaw({ result: { value } }: Evaluated): string | undefined {
  const text = typeof value === 'string' ? value.trim() : '';
  if (text === '') return 'is empty';
  if (text.includes('\n')) return 'holds a line break';
  return Buffer.byteLength(text) > LONGEST_MESSAGE ? 'is too long' : undefined;
}

/** An error's wording less the input that it quotes. Two absent keys are two mistakes. */
function varietyOf(error: string): string {
  const cause = error.replace(/^(composited variable "\w+" fails to evaluate: )+/, '');
  return cause.startsWith('no such key')
    ? cause
    : (/^[^:"'\d]*/.exec(cause)?.[0] ?? '').split(' ').slice(0, 3).join(' ');
}
