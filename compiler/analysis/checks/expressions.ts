/** Pairs what the evaluator found for each expression of a policy with the TypeScript that it came from. */
import type { Span } from '#base';
import {
  showsFailureList,
  targetOf,
  type CompiledExpression,
  type CompiledPolicy,
  type ExpressionResult,
  type ExpressionRole,
  type PolicyEvaluation,
} from '#targets';

export interface EvaluatedExpression {
  readonly role: Exclude<ExpressionRole, 'variable'>;
  readonly expression: CompiledExpression;
  /** The author's name for the condition, rule or annotation. A message has the name of its rule. */
  readonly name: string;
  readonly result: ExpressionResult;
  /** For a message that lists all the failed rules: their messages. */
  readonly listed?: readonly CompiledExpression[];
}

const ROLE_NAMES = {
  condition: 'the condition',
  rule: 'the rule',
  message: 'the message of',
  annotation: 'the audit annotation',
  step: 'the step',
};

/** The expressions whose results count. A message counts only where its rule failed. */
export function evaluatedIn(evaluation: PolicyEvaluation, policy: CompiledPolicy): EvaluatedExpression[] {
  const target = targetOf(policy.manifest);
  const evaluated: EvaluatedExpression[] = [];
  for (const expression of policy.expressions) {
    const { role, index, name } = expression;
    if (role === 'variable' || role === 'invariant') continue;
    if (role === 'message' && target.resultOf(evaluation, { role: 'rule', index })?.value !== false) continue;
    const result = target.resultOf(evaluation, { role, index });
    if (result) evaluated.push({ role, expression, name, result });
  }
  const isList = ({ role, expression }: EvaluatedExpression): boolean =>
    role === 'message' && showsFailureList(expression.cel);
  if (!evaluated.some(isList)) return evaluated;
  // A rule's error spoils the list, and is reported as the error of that rule.
  if (evaluated.some(({ role, result }) => role === 'rule' && result.error !== undefined))
    return evaluated.filter((each) => !isList(each));
  const listed = evaluated.filter(isList).map(({ expression }) => expression);
  return evaluated.map((each) => (isList(each) ? { ...each, listed } : each));
}

export function describeRole({ role, name }: Pick<EvaluatedExpression, 'role' | 'name'>): string {
  return `${ROLE_NAMES[role]} \`${name}\``;
}

export function isCostOverrun(error: string): boolean {
  return /cost limit exceeded|cost budget/.test(error);
}

/** The TypeScript of the smallest known part of an expression that holds this stretch of its CEL. */
export function sourceOf(expression: CompiledExpression, stretch: { start?: number; end?: number }): Span {
  return nearestOrigin(expression, stretch)?.source ?? expression.source;
}

export function nearestOrigin(
  { origins }: CompiledExpression,
  { start = 0, end = Infinity }: { start?: number; end?: number },
): CompiledExpression['origins'][number] | undefined {
  let nearest: CompiledExpression['origins'][number] | undefined;
  for (const origin of origins) {
    const isSmaller = !nearest || origin.end - origin.start < nearest.end - nearest.start;
    if (origin.start <= start && end <= origin.end && isSmaller) nearest = origin;
  }
  return nearest;
}

/** Whether this stretch of CEL is the negation of its TypeScript, as `a <= 1` is of `if (a > 1) return false`. */
export function isNegatedAt(
  { origins }: CompiledExpression,
  { start, end }: { start?: number; end?: number },
): boolean {
  return origins.some((origin) => origin.start === start && origin.end === end && origin.isNegated && !origin.isPart);
}
