/** The pieces of text that the short and the full explanation share. */
import { displayPath, printable, type Paint, type Span } from '#base';
import type { AdmissionRequest, Mismatch } from '#k8s/admission';
import { describeOutcome } from '../outcome.js';
import { shortened } from '../source-text.js';
import type { BindingExplanation, Explanation, PolicyExplanation } from './explain.js';
import type { MutatingPolicyExplanation } from './mutation.js';
import type { ExplanationStep } from './steps.js';

const LONGEST_TEXT = 100;
const LONGEST_VALUES = 120;

const MUTATING_OUTCOMES = {
  skipped: 'does not apply',
  unchanged: 'changes nothing',
  changed: 'mutates',
  error: 'fails',
  ignored: 'fails, which its failurePolicy ignores',
};

export const plain = (text: string): string => printable(text).replaceAll('\n', ' ');
export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** `CREATE deployments shop/web, by alice` */
export function describeRequest(request: AdmissionRequest): string {
  const { operation, resource, subResource, namespace, name, userInfo } = request;
  const subject = [
    [resource.resource, subResource],
    [namespace, name],
  ].map((parts) => parts.filter(Boolean).join('/'));
  return plain(`${operation} ${subject.join(' ').trim()}, by ${userInfo?.username || 'nobody'}`);
}

export function describeMismatch({ part, why }: Mismatch): string {
  return plain(`not matched by its ${part}: ${why}`);
}

export class ExplanationLines {
  constructor(private readonly paint: Paint) {}

  place({ file, line }: Span): string {
    return this.paint('dim', plain([displayPath(file), line].filter(Boolean).join(':')));
  }

  value(text: string): string {
    return this.paint(text === 'true' ? 'green' : /^(false$|error: )/.test(text) ? 'red' : 'cyan', plain(text));
  }

  change(line: string): string {
    return this.paint(line.startsWith('+') ? 'green' : 'red', plain(line));
  }

  step({ text, isGuard, values, times, steps }: ExplanationStep): string[] {
    const room = Math.max(24, Math.floor(LONGEST_VALUES / values.length));
    const shown =
      values.map((each) => this.value(shortened(each, room))).join(', ') +
      (times > values.length ? `, … (${times} times)` : '');
    const label = `${isGuard ? this.paint('dim', 'guard: ') : ''}${plain(shortened(text, LONGEST_TEXT))}`;
    return [
      `${label}  →  ${shown || this.paint('dim', 'not evaluated')}`,
      ...indented(steps.flatMap((step) => this.step(step))),
    ];
  }

  /** ``replicas: denied by `atMostFive`  policies/replicas.ts:7`` */
  heading(explained: PolicyExplanation | MutatingPolicyExplanation): string {
    const outcome =
      'pass' in explained
        ? `${MUTATING_OUTCOMES[explained.outcome]}${explained.pass === 2 ? ', in the second pass' : ''}`
        : describeOutcome(explained.outcome);
    return `${this.paint('bold', plain(explained.policy))}: ${plain(outcome)}  ${this.place(explained.span)}`;
  }

  /** The binding's name and actions, and why it ran nothing if so. */
  binding({ binding, actions, mismatch, error, runs }: BindingExplanation): string {
    const stopped = mismatch
      ? describeMismatch(mismatch)
      : error
        ? this.value(`error: ${error}`)
        : runs.length === 0 && 'finds no params, and then allows';
    return `binding ${plain(binding)}${actions.length > 0 ? ` (${actions.join(', ')})` : ''}${stopped ? `: ${stopped}` : ''}`;
  }

  verdict({ response, logged }: Explanation): string[] {
    const { paint } = this;
    const { allowed, status, warnings = [] } = response;
    const event = logged && [logged.auditID, logged.time].filter(Boolean).join(', ');
    const inLog = logged?.agrees
      ? 'the same'
      : logged?.allowed
        ? 'admitted'
        : `refused: ${logged?.message || logged?.code}`;
    return [
      allowed ? paint('green', 'admitted') : `${paint('red', 'refused')}: ${plain(status?.message ?? '')}`,
      ...warnings.map((warning) => `${paint('yellow', 'warning')}: ${plain(warning)}`),
      ...(logged
        ? [paint(logged.agrees ? 'dim' : 'yellow', plain(`in the log${event && ` (${event})`}: ${inLog}`))]
        : []),
    ];
  }
}
