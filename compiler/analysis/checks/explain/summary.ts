/** The short explanation: the verdict, and for each rule that failed the tests that decided it. */
import type { Paint } from '#base';
import type { AdmissionRequest } from '#k8s/admission';
import type { BindingExplanation, Explanation, ExpressionExplanation, PolicyExplanation } from './explain.js';
import { describeMismatch, describeRequest, ExplanationLines, indented, plain } from './lines.js';
import type { MutatingPolicyExplanation } from './mutation.js';

const MOST_TESTS = 5;
const MOST_INPUTS = 4;
const MOST_CHANGES = 10;

type AnyPolicyExplanation = PolicyExplanation | MutatingPolicyExplanation;

/** The policies in `focus` are explained even if they allow the request, or do not match it. So is a set's only policy. */
export function summaryText(
  request: AdmissionRequest,
  explanation: Explanation,
  focus: readonly string[],
  paint: Paint,
): string {
  const { mutation, policies } = explanation;
  const lines = new ExplanationLines(paint);
  const atMost = (most: number, items: readonly string[][]): string[] => [
    ...items.slice(0, most).flat(),
    ...(items.length > most ? [paint('dim', `… and ${items.length - most} more`)] : []),
  ];

  function ofExpression(expression: ExpressionExplanation, params: string | undefined): string[] {
    const { role, name, span, value = '', message, decidedBy = [] } = expression;
    const tests = decidedBy.map((test) => lines.step({ ...test, steps: test.steps.slice(0, MOST_INPUTS) }));
    const outcome = message === undefined ? lines.value(value) : plain(message);
    const using = params === undefined ? '' : `, with the params ${plain(params)}`;
    return [
      `${role} ${paint('bold', plain(name))}${using}: ${outcome}  ${lines.place(span)}`,
      ...indented(atMost(MOST_TESTS, tests)),
    ];
  }

  function ofBinding(binding: BindingExplanation, isFine: boolean): string[][] {
    if (binding.runs.length === 0) return isFine || binding.error !== undefined ? [[lines.binding(binding)]] : [];
    return binding.runs.flatMap(({ params, error, expressions }) => {
      const telling = expressions.filter(({ role, value = '' }) =>
        isFine
          ? role === 'rule' || role === 'step' || (role === 'when' && value === 'false')
          : value.startsWith('error: ') || (role === 'rule' && value === 'false'),
      );
      const whole = error !== undefined && telling.length === 0 ? [[lines.value(`error: ${error}`)]] : [];
      return [...telling.map((expression) => ofExpression(expression, params)), ...whole];
    });
  }

  function ofPolicy(explained: AnyPolicyExplanation): string {
    const { policy, mismatch, error, bindings } = explained;
    if (mismatch) return `${paint('bold', plain(policy))}: ${describeMismatch(mismatch)}`;
    // Two bindings without params run the same rules to the same end.
    const parts = new Set(bindings.flatMap((each) => ofBinding(each, !hasObjection(explained)).map(indentedBlock)));
    const stopped = error === undefined ? bindings.length === 0 && 'it has no binding' : lines.value(`error: ${error}`);
    return [lines.heading(explained), ...(stopped ? indented([stopped]) : parts)].join('\n');
  }

  const all = [...(mutation?.policies ?? []), ...policies];
  const shown = all.filter((each) => hasObjection(each) || focus.includes(each.policy) || all.length === 1);
  const mutators = new Set(
    mutation?.policies.filter(({ outcome }) => outcome === 'changed').map(({ policy }) => policy),
  );
  const others = all.filter((each) => !shown.includes(each) && !mutators.has(each.policy));
  const changes = (mutation?.diff ?? []).map((line) => [lines.change(line)]);
  return [
    [describeRequest(request), ...lines.verdict(explanation)].join('\n'),
    ...shown.map(ofPolicy),
    changes.length > 0 &&
      [`mutated by ${plain([...mutators].join(', '))}:`, ...indented(atMost(MOST_CHANGES, changes))].join('\n'),
    others.length > 0 && paint('dim', describeOthers(others, others.length < all.length)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function indentedBlock(block: readonly string[]): string {
  return indented(block).join('\n');
}

function hasObjection({ outcome }: AnyPolicyExplanation): boolean {
  return ['fail', 'error', 'ignored'].includes(typeof outcome === 'string' ? outcome : outcome.verdict);
}

function describeOthers(others: readonly AnyPolicyExplanation[], areOthers: boolean): string {
  const allowing = others.filter(({ outcome }) =>
    typeof outcome === 'string' ? outcome === 'unchanged' : outcome.verdict === 'allow',
  ).length;
  const unmatched = others.length - allowing;
  const counts = [
    allowing > 0 && `${allowing} ${allowing === 1 ? 'allows' : 'allow'} it`,
    unmatched > 0 && `${unmatched} ${unmatched === 1 ? 'does' : 'do'} not match`,
  ];
  return `Of the ${areOthers ? 'other ' : ''}policies, ${counts.filter(Boolean).join(' and ')}. --policy NAME says why, and --full shows every step.`;
}
