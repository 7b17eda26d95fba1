import { displayPath, printable, type Paint, type Span } from '#base';
import type { AdmissionRequest, Mismatch } from '#k8s/admission';
import { describeOutcome } from '../outcome.js';
import { shortened } from '../source-text.js';
import type { BindingExplanation, Explanation, ExpressionExplanation, PolicyExplanation } from './explain.js';
import type { ExplanationStep } from './steps.js';

const LONGEST_TEXT = 100;
const LONGEST_VALUES = 120;

/** The policies that the request reaches come last, where a terminal leaves them in view, and then the response. */
export function explanationText(request: AdmissionRequest, { response, policies }: Explanation, paint: Paint): string {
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

  function ofExpression({ role, name, span, value: result, cost, message, steps }: ExpressionExplanation): string[] {
    const outcome = result === undefined ? '' : `: ${value(result)} (cost ${cost?.toLocaleString('en')})`;
    const told = message === undefined ? [] : [`message: ${plain(message)}`];
    return [
      `${role} ${paint('bold', plain(name))}${outcome}  ${place(span)}`,
      ...indented([...steps.flatMap(ofStep), ...told]),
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
    return [`binding ${plain(binding)} (${actions.join(', ')})${stopped ? `: ${stopped}` : ''}`, ...indented(lines)];
  }

  function ofPolicy({ policy, span, outcome, error, bindings }: PolicyExplanation): string {
    const body =
      error === undefined
        ? bindings.length > 0
          ? bindings.flatMap(ofBinding)
          : ['it has no binding']
        : [value(`error: ${error}`)];
    return [
      `${paint('bold', plain(policy))}: ${plain(describeOutcome(outcome))}  ${place(span)}`,
      ...indented(body),
    ].join('\n');
  }

  const { operation, resource, subResource, namespace, name, userInfo } = request;
  const subject = [
    [resource.resource, subResource],
    [namespace, name],
  ]
    .map((parts) => parts.filter(Boolean).join('/'))
    .join(' ')
    .trim();
  const verdict = response.allowed
    ? paint('green', 'admitted')
    : `${paint('red', 'refused')}: ${plain(response.status?.message ?? '')}`;
  return [
    plain(`${operation} ${subject}, by ${userInfo?.username || 'nobody'}`),
    policies
      .flatMap(({ policy, mismatch }) => (mismatch ? `${plain(policy)}: ${paint('dim', unmatched(mismatch))}` : []))
      .join('\n'),
    ...policies.filter(({ mismatch }) => !mismatch).map(ofPolicy),
    [verdict, ...(response.warnings ?? []).map((warning) => `${paint('yellow', 'warning')}: ${plain(warning)}`)].join(
      '\n',
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}
