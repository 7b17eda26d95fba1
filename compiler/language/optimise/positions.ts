/**
 * Rewrites loops that have positions (`xs.all(i, x, …)`, new in 1.33) into loops that have none, where the order of the
 * elements makes no difference. Counting loops and a `Set` of things seen then run on every release.
 */
import { childrenOf, type Comprehension, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, hasPositions, noted, notesOf, perNode, rewrite, same } from '../ir/node.js';
import { countTest } from './counts.js';
import { withoutEarlierElements } from './repeats.js';
import type { Facts } from '../ir/facts.js';
import { simplified } from './simplify.js';
import { withoutNeedlessOrder } from './ordering.js';

const containsPositions: (expr: Expr) => boolean = perNode(
  (expr) => hasPositions(expr) || childrenOf(expr).some(containsPositions),
);

/** A lowered function, and the conditions under which it throws, with positions only where they are needed. */
export function withFewestPositions<Throw extends { readonly condition: Expr }>(
  { expr, throws: given }: { readonly expr: Expr; readonly throws: readonly Throw[] },
  facts: Facts,
): { expr: Expr; throws: readonly Throw[] } {
  const throws = given.map((each) => ({
    ...each,
    condition: withoutPositions(withoutNeedlessOrder(each.condition), false),
  }));
  const mayReorder = !throws.some(({ condition }) => containsPositions(condition));
  const plain = withoutNeedlessOrder(expr);
  return { expr: containsPositions(plain) ? withoutPositions(simplified(plain, facts), mayReorder) : plain, throws };
}

/** @param mayReorder Whether elements that JavaScript would not reach may be looked at. */
function withoutPositions(root: Expr, mayReorder: boolean): Expr {
  if (!containsPositions(root)) return root;
  const step = (expr: Expr): Expr => {
    if (expr.kind === 'index') return withoutPickedPosition(expr.operand, expr.index) ?? expr;
    if (expr.kind === 'binary' && containsPositions(expr.left)) {
      const counted = ir.argumentOf(expr.left, 'size');
      const left = counted ? ir.size(noted(counted, { label: undefined })) : expr.left;
      const test = countTest({ ...expr, left });
      return test ? rewrite(test, step) : expr;
    }
    const counted = ir.argumentOf(expr, 'size');
    if (counted?.kind === 'comprehension' && counted.macro === 'transformList') {
      const plain = withoutUnusedPosition({ ...counted, body: ir.identifier(counted.variables[1]!) });
      return plain ? ir.size(plain) : expr;
    }
    if (expr.kind !== 'comprehension' || !hasPositions(expr)) return expr;
    return withoutUnusedPosition(expr) ?? orderFree(expr, mayReorder) ?? expr;
  };
  return rewrite(root, step);
}

function loopWithoutPosition(loop: Comprehension): ir.Loop {
  return { range: loop.range, variables: [loop.variables[1]!], hints: notesOf(loop).hints?.slice(1) };
}

function withoutUnusedPosition(loop: Comprehension): Expr | undefined {
  const { macro, body, filter, variables } = loop;
  const isUsed = [body, filter].some((part) => part && freeNames(part).has(variables[0]));
  if (isUsed || !['all', 'exists', 'transformList'].includes(macro)) return undefined;
  const plain = loopWithoutPosition(loop);
  if (macro !== 'transformList') return ir.comprehension(plain, macro, body);
  if (!same(body, ir.identifier(variables[1]!))) return ir.comprehension(plain, 'map', body, filter);
  return filter && ir.booleanOf(filter) !== true ? ir.comprehension(plain, 'filter', filter) : loop.range;
}

/** `xs[xs.transformList(i, x, test, i)[0]]` is `xs.filter(x, test)[0]`. */
function withoutPickedPosition(list: Expr, position: Expr): Expr | undefined {
  if (position.kind !== 'index' || position.optional) return undefined;
  const { operand: loop } = position;
  if (loop.kind !== 'comprehension' || loop.macro !== 'transformList' || !same(loop.range, list)) return undefined;
  if (!same(loop.body, ir.identifier(loop.variables[0]))) return undefined;
  const kept = withoutUnusedPosition({ ...loop, body: ir.identifier(loop.variables[1]!) });
  return kept && ir.member(kept, position.index);
}

function orderFree(loop: Comprehension, mayReorder: boolean): Expr | undefined {
  if (loop.macro !== 'exists' && loop.macro !== 'all') return undefined;
  const sought = (test: Expr): Expr => (loop.macro === 'exists' ? test : ir.not(test));
  const [position, element] = loop.variables as [string, string];
  // If some element passes, so does the first one that is equal to it.
  const isFirst = ir.binary(ir.method(loop.range, 'indexOf', ir.identifier(element)), '==', ir.identifier(position));
  const rest = ir.and(...ir.operandsOf(sought(loop.body), '&&').filter((test) => !same(test, isFirst)));
  const plain = loopWithoutPosition(loop);
  if (!freeNames(rest).has(position)) return sought(ir.comprehension(plain, 'exists', rest));
  const test = mayReorder ? withoutEarlierElements(loop, sought(loop.body)) : undefined;
  if (!test) return undefined;
  // "A match is there, and there are more than two" needs no search for one.
  const count = ir
    .operandsOf(test, '&&')
    .find((each) => needsAMatch(each) && !ir.operandsOf(sought(loop.body), '&&').some((old) => same(old, each)));
  return sought(count ?? ir.comprehension(plain, 'exists', test));
}

function needsAMatch(test: Expr): boolean {
  if (test.kind !== 'binary' || !ir.argumentOf(test.left, 'size')) return false;
  return (ir.intOf(test.right) ?? -1) >= (test.operator === '>' ? 0 : test.operator === '>=' ? 1 : Infinity);
}
