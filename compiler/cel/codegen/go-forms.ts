import type { Expr } from '../ast.js';
import { MACRO_TABLE } from '../macro-table.js';
import type { EvaluationPlan } from '../plan.js';
import type { GoForm } from '../runtime/go-forms.js';

const FORMS_BY_FUNCTION: ReadonlyMap<string, GoForm> = new Map([
  ...['split', 'findAll'].map((name) => [name, 'strings'] as const),
  ...['slice', 'flatten', 'distinct', 'sort', 'reverse', 'lists.range'].map((name) => [name, 'built'] as const),
]);

/** The form of the new list or map that a node makes. Undefined if it makes none, or one of plain Go values. */
export function goFormMadeBy(node: Expr, plan: Pick<EvaluationPlan, 'callOf'>): GoForm | undefined {
  if (node.kind === 'list' || node.kind === 'map') return 'built';
  if (node.kind === 'call') return FORMS_BY_FUNCTION.get(plan.callOf(node)?.name ?? '');
  const result = node.kind === 'comprehension' ? MACRO_TABLE[node.macro].result : undefined;
  return result === 'list' || result === 'items' || result === 'map' ? 'built' : undefined;
}
