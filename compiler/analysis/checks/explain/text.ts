/** The full explanation: every policy, and every part of each expression that ran. */
import type { Paint } from '#base';
import type { AdmissionRequest } from '#k8s/admission';
import type { BindingExplanation, Explanation, ExpressionExplanation, PolicyExplanation } from './explain.js';
import { describeMismatch, describeRequest, ExplanationLines, indented, plain } from './lines.js';
import type { MutatingPolicyExplanation } from './mutation.js';

/** The policies that the request reaches come last, where a terminal leaves them in view, and then the response. */
export function explanationText(request: AdmissionRequest, explanation: Explanation, paint: Paint): string {
  const { mutation, policies } = explanation;
  const lines = new ExplanationLines(paint);
  const changes = (diff: readonly string[]): string[] => diff.map((line) => lines.change(line));

  function ofExpression(expression: ExpressionExplanation): string[] {
    const { role, name, span, value, cost, message, steps, diff = [] } = expression;
    const outcome = value === undefined ? '' : `: ${lines.value(value)} (cost ${cost?.toLocaleString('en')})`;
    const told = message === undefined ? [] : [`message: ${plain(message)}`];
    return [
      `${role} ${paint('bold', plain(name))}${outcome}  ${lines.place(span)}`,
      ...indented([...steps.flatMap((step) => lines.step(step)), ...told, ...changes(diff)]),
    ];
  }

  function ofBinding(binding: BindingExplanation): string[] {
    const runs = binding.runs.flatMap((run) => {
      const body = [
        ...run.expressions.flatMap(ofExpression),
        ...(run.error === undefined ? [] : [lines.value(`error: ${run.error}`)]),
      ];
      return run.params === undefined ? body : [`with the params ${plain(run.params)}`, ...indented(body)];
    });
    return [lines.binding(binding), ...indented(runs)];
  }

  function ofPolicy(explained: PolicyExplanation | MutatingPolicyExplanation): string {
    const { error, bindings } = explained;
    const bound = bindings.length > 0 ? bindings.flatMap(ofBinding) : ['it has no binding'];
    const body = error === undefined ? bound : [lines.value(`error: ${error}`)];
    return [lines.heading(explained), ...indented(body)].join('\n');
  }

  const mutating = mutation?.policies ?? [];
  return [
    describeRequest(request),
    [...mutating, ...policies]
      .flatMap(({ policy, mismatch }) =>
        mismatch ? `${plain(policy)}: ${paint('dim', describeMismatch(mismatch))}` : [],
      )
      .join('\n'),
    ...mutating.filter(({ mismatch }) => !mismatch).map(ofPolicy),
    mutation?.diff.length && ['the object after mutation:', ...indented(changes(mutation.diff))].join('\n'),
    ...policies.filter(({ mismatch }) => !mismatch).map(ofPolicy),
    lines.verdict(explanation).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
