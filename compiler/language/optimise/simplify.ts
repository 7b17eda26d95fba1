/** Drops the tests that earlier ones have settled, and writes common tests in their shortest form. */
import { mapChildren, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { distinctCountIn } from '../ir/distinct.js';
import type { Facts } from '../ir/facts.js';
import { inPlaceOf, noted, notesOf, perNode, rewrite } from '../ir/node.js';
import { mayBeShared, shortestChain } from './chains.js';
import { foldedConstants } from '../ir/fold.js';
import { countTest, uniquenessTest } from './counts.js';

export function simplified(root: Expr, given: Facts): Expr {
  const inIsolation = perNode((expr) => inPlaceOf(expr, step(expr, given, [])));

  function visit(expr: Expr, facts: Facts, bound: readonly string[]): Expr {
    const decided = facts.decide(expr);
    if (decided !== undefined) return ir.bool(decided);
    return mayBeShared(expr) ? inIsolation(expr) : inPlaceOf(expr, step(expr, facts, bound));
  }

  function step(expr: Expr, facts: Facts, bound: readonly string[]): Expr {
    if (expr.kind === 'logical') {
      let known = facts;
      const operands = expr.operands.map((operand) => {
        const result = visit(operand, known, bound);
        known = known.assume(result, expr.operator === '&&');
        return result;
      });
      return shortestChain(expr.operator, operands, facts);
    }
    if (expr.kind === 'conditional') {
      const condition = visit(expr.condition, facts, bound);
      const [then, otherwise] = [true, false].map((holds) =>
        visit(holds ? expr.then : expr.otherwise, facts.assume(condition, holds), bound),
      ) as [Expr, Expr];
      return (isTest(then) && isTest(otherwise) ? ir.either : ir.conditional)(condition, then, otherwise);
    }
    if (expr.kind === 'comprehension') {
      // What is known of an outer variable does not hold for an inner one with the same number.
      const outer = expr.variables.some((name) => bound.includes(name)) ? given : facts;
      const inner = [...bound, ...expr.variables];
      const filter = expr.filter && visit(expr.filter, outer, inner);
      const loop = { range: visit(expr.range, facts, bound), variables: expr.variables, hints: notesOf(expr).hints };
      const body = visit(expr.body, filter ? outer.assume(filter) : outer, inner);
      const { longForm } = notesOf(expr);
      const rebuilt = ir.comprehension(loop, expr.macro, body, filter);
      return longForm ? noted(rebuilt, { longForm }) : rebuilt;
    }
    const rebuilt = mapChildren(expr, (child) => visit(child, facts, bound));
    if (rebuilt.kind === 'unary' && rebuilt.operator === '!') return ir.not(rebuilt.operand);
    const folded = foldedConstants(rebuilt);
    if (folded) return visit(folded, facts, bound);
    const shorter = rebuilt.kind === 'binary' ? (uniquenessTest(rebuilt) ?? countTest(rebuilt)) : undefined;
    return shorter ?? rebuilt;
  }

  return rewrite(visit(root, given, []), (expr) => distinctCountIn(expr)?.count ?? expr);
}

function isTest(expr: Expr): boolean {
  if (expr.kind === 'binary') return !'+-*/%'.includes(expr.operator);
  return expr.kind === 'logical' || expr.kind === 'has' || ir.booleanOf(expr) !== undefined;
}
