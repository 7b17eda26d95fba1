import { displayPath, printable, type Paint, type Span } from '#base';
import type { AdmissionRequest, Mismatch } from '#k8s/admission';
import { describeOutcome } from '../outcome.js';
import { shortened } from '../source-text.js';
import type { BindingExplanation, Explanation, ExpressionExplanation, PolicyExplanation } from './explain.js';
import type { ExplanationStep } from './steps.js';
import type { MutatingPolicyExplanation } from './mutation.js';

const LONGEST_TEXT = 100;
const LONGEST_VALUES = 120;

/** The policies that the request reaches come last, where a terminal leaves them in view, and then the response. */
export function explanationText(request: AdmissionRequest, explanation: Explanation, paint: Paint): string {
  const { response, mutation, policies } = explanation;
  const plain = (text: string): string => printable(text).replaceAll('\n', ' ');
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
  const place = ({ file, line }: Span): string =>
    paint('dim', plain([displayPath(file), line].filter(Boolean).join(':')));
  const value = (text: string): string =>
    text === 'true'
      ? paint('green', text)
      : /^(false$|error: )/.test(text)
        ? paint('red', plain(text))
        : paint('cyan', plain(text));
  const unmatched = ({ part, why }: Mismatch): string => plain(`not matched by its ${part}: ${why}`);
  const ofChange = (line: string): string => paint(line.startsWith('+') ? 'green' : 'red', plain(line));

  function ofStep({ text, isGuard, values, times, steps }: ExplanationStep): string[] {
    const room = Math.max(24, Math.floor(LONGEST_VALUES / values.length));
    const shown =
      values.map((each) => value(shortened(each, room))).join(', ') +
      (times > values.length ? `, … (${times} times)` : '');
    return [
      `${isGuard ? paint('dim', 'guard: ') : ''}${plain(shortened(text, LONGEST_TEXT))}  →  ${shown || paint('dim', 'not evaluated')}`,
      ...indented(steps.flatMap(ofStep)),
    ];
  }

  function ofExpression(expression: ExpressionExplanation): string[] {
    const { role, name, span, value: result, cost, message, steps, diff = [] } = expression;
    const outcome = result === undefined ? '' : `: ${value(result)} (cost ${cost?.toLocaleString('en')})`;
    const told = message === undefined ? [] : [`message: ${plain(message)}`];
    return [
      `${role} ${paint('bold', plain(name))}${outcome}  ${place(span)}`,
      ...indented([...steps.flatMap(ofStep), ...told, ...diff.map(ofChange)]),
    ];
  }

  function ofBinding({ binding, actions, mismatch, error, runs }: BindingExplanation): string[] {
    const stopped = mismatch
      ? unmatched(mismatch)
      : error
        ? value(`error: ${error}`)
        : runs.length === 0 && 'finds no params, and then allows';
    const lines = runs.flatMap((run) => {
      const body = [
        ...run.expressions.flatMap(ofExpression),
        ...(run.error === undefined ? [] : [value(`error: ${run.error}`)]),
      ];
      return run.params === undefined ? body : [`with the params ${plain(run.params)}`, ...indented(body)];
    });
    const acts = actions.length > 0 ? ` (${actions.join(', ')})` : '';
    return [`binding ${plain(binding)}${acts}${stopped ? `: ${stopped}` : ''}`, ...indented(lines)];
  }

  function ofPolicy(explained: PolicyExplanation | MutatingPolicyExplanation): string {
    const { policy, span, error, bindings } = explained;
    const outcome = 'pass' in explained ? describeMutating(explained) : describeOutcome(explained.outcome);
    const body =
      error === undefined
        ? bindings.length > 0
          ? bindings.flatMap(ofBinding)
          : ['it has no binding']
        : [value(`error: ${error}`)];
    return [`${paint('bold', plain(policy))}: ${plain(outcome)}  ${place(span)}`, ...indented(body)].join('\n');
  }

  const { operation, resource, subResource, namespace, name, userInfo } = request;
  const subject = [
    [resource.resource, subResource],
    [namespace, name],
  ]
    .map((parts) => parts.filter(Boolean).join('/'))
    .join(' ')
    .trim();
  const mutating = mutation?.policies ?? [];
  const verdict = response.allowed
    ? paint('green', 'admitted')
    : `${paint('red', 'refused')}: ${plain(response.status?.message ?? '')}`;
  return [
    plain(`${operation} ${subject}, by ${userInfo?.username || 'nobody'}`),
    [...mutating, ...policies]
      .flatMap(({ policy, mismatch }) => (mismatch ? `${plain(policy)}: ${paint('dim', unmatched(mismatch))}` : []))
      .join('\n'),
    ...mutating.filter(({ mismatch }) => !mismatch).map(ofPolicy),
    mutation?.diff.length && ['the object after mutation:', ...indented(mutation.diff.map(ofChange))].join('\n'),
    ...policies.filter(({ mismatch }) => !mismatch).map(ofPolicy),
    [verdict, ...(response.warnings ?? []).map((warning) => `${paint('yellow', 'warning')}: ${plain(warning)}`)].join(
      '\n',
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}

const MUTATING_OUTCOMES = {
  skipped: 'does not apply',
  unchanged: 'changes nothing',
  changed: 'mutates',
  error: 'fails',
  ignored: 'fails, which its failurePolicy ignores',
};

function describeMutating({ outcome, pass }: MutatingPolicyExplanation): string {
  return `${MUTATING_OUTCOMES[outcome]}${pass === 2 ? ', in the second pass' : ''}`;
}
