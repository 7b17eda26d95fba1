/**
 * JavaScript stops at the first error. CEL goes on if another operand or element can decide, and never computes a
 * value that is not used. Where that could turn a throw into a verdict, a guard is added; mostly none is needed.
 */
import { childrenOf, isQuantifier, type Comprehension, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import type { Facts } from '../ir/facts.js';
import { failureOf } from '../ir/failure.js';
import { isOptional, presenceOf } from '../ir/optional.js';
import type { JsThrow } from '../lower/lowering.js';

/** Has the type of `sample`, and fails with a message that says why. */
export function thrownAs(sample: Expr): Expr {
  return ir.member(ir.map([[ir.text(''), sample]]), ir.text('a value is missing or does not parse'));
}

const THROWN = thrownAs(ir.TRUE);

/**
 * The condition under which the JavaScript throws, but the CEL `test` might give a result all the same.
 * @param errorsDeny Whether an error refuses the request just as `false` does.
 */
export function escapingThrows(test: Expr, throws: readonly JsThrow[], errorsDeny: boolean): Expr {
  const escapes = ({ facts }: JsThrow): boolean =>
    canBe(test, true, facts) || (!errorsDeny && canBe(test, false, facts));
  return ir.or(...throws.filter(escapes).map(({ condition }) => condition));
}

export function guarded(test: Expr, throws: Expr, errorsDeny: boolean): Expr {
  return errorsDeny ? ir.and(ir.not(throws), test) : ir.conditional(throws, THROWN, test);
}

/** False only if `test` is sure not to give `result`. */
function canBe(test: Expr, result: boolean, facts: Facts): boolean {
  if (test.kind === 'unary') return canBe(test.operand, !result, facts);
  if (test.kind === 'logical') {
    const can = (operand: Expr): boolean => canBe(operand, result, facts);
    return (test.operator === '||') === result ? test.operands.some(can) : test.operands.every(can);
  }
  if (test.kind === 'conditional') {
    const { condition, then, otherwise } = test;
    return [true, false].some(
      (holds) => canBe(condition, holds, facts) && canBe(holds ? then : otherwise, result, facts),
    );
  }
  if (isQuantifier(test)) {
    const needsEveryElement = (test.macro === 'all') === result;
    return (
      !fails(test.range, facts) && !(needsEveryElement && reachesThrow(test, facts) && !canBe(test.body, result, facts))
    );
  }
  return facts.decide(test) !== !result && !fails(test, facts);
}

/** Whether the element that throws is one of those that this loop goes through. */
function reachesThrow({ variables, range }: Comprehension, facts: Facts): boolean {
  return facts.decide(ir.binary(ir.identifier(variables.at(-1)!), 'in', range)) === true;
}

/** True only if `expr` is sure to be an error. */
function fails(expr: Expr, facts: Facts): boolean {
  if (expr.kind === 'logical' || isQuantifier(expr)) return !canBe(expr, true, facts) && !canBe(expr, false, facts);
  const isNull = (operand: Expr | undefined): boolean =>
    operand !== undefined && facts.decide(ir.binary(operand, '==', ir.NULL)) === true;
  switch (expr.kind) {
    case 'conditional':
      return [true, false].every(
        (holds) => !canBe(expr.condition, holds, facts) || fails(holds ? expr.then : expr.otherwise, facts),
      );
    case 'comprehension': {
      const { range, filter, body } = expr;
      const inBody = (!filter || !canBe(filter, false, facts)) && fails(body, facts);
      return (
        fails(range, facts) ||
        isNull(range) ||
        (reachesThrow(expr, facts) && (inBody || (filter !== undefined && fails(filter, facts))))
      );
    }
    case 'select':
    case 'index':
      if (!isOptional(expr) && (isNull(expr.operand) || facts.decide(presenceOf(expr)!) === false)) return true;
      break;
    case 'call': {
      if (expr.name === 'orValue') return fails(expr.target!, facts);
      const failure = failureOf(expr);
      if ((failure && facts.decide(failure.test)) || isNull(expr.target) || isNull(ir.argumentOf(expr, 'size')))
        return true;
      break;
    }
    default:
  }
  return childrenOf(expr).some((child) => fails(child, facts));
}
