/** Shorter forms of tests on a count: `size(xs.filter(x, p)) == 0` becomes `xs.all(x, !p)`. */
import { MACRO_TABLE, type Binary, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { distinctCountIn } from '../ir/distinct.js';
import { notesOf, same } from '../ir/node.js';

/** True for a test that a count is 0, and false for a test that it is not. */
export function emptinessAskedBy({ operator, right }: Binary): boolean | undefined {
  const test = `${operator} ${ir.intOf(right)}`;
  return ['== 0', '<= 0', '< 1'].includes(test) || (['!= 0', '> 0', '>= 1'].includes(test) ? false : undefined);
}

/** A count that is compared with 0 or 1 need not be counted. */
export function countTest(comparison: Binary): Expr | undefined {
  const { left, operator, right } = comparison;
  const test = `${operator} ${ir.intOf(right)}`;
  const counted = ir.argumentOf(left, 'size');
  if ((test === '== 1' || test === '!= 1') && counted?.kind === 'comprehension' && counted.macro === 'filter') {
    const one: Expr = { ...counted, macro: 'exists_one' };
    return operator === '==' ? one : ir.not(one);
  }
  const asksForNone = emptinessAskedBy(comparison);
  if (asksForNone === undefined) return undefined;
  const isPlain = counted && (counted.kind !== 'comprehension' || notesOf(counted).label);
  const none = isPlain ? undefined : isZero(left);
  return none && (asksForNone ? none : ir.not(none));
}

/** For what is sure to be a count, the test that it is 0. */
function isZero(count: Expr): Expr | undefined {
  const distinct = distinctCountIn(count);
  if (distinct) return isZero(distinct.length);
  const constant = ir.intOf(count);
  if (constant !== undefined) return constant >= 0 ? ir.bool(constant === 0) : undefined;
  if (count.kind === 'conditional' || (count.kind === 'binary' && count.operator === '+')) {
    const [a, b] = (count.kind === 'binary' ? [count.left, count.right] : [count.then, count.otherwise]).map(isZero);
    return a && b && (count.kind === 'binary' ? ir.and(a, b) : ir.either(count.condition, a, b));
  }
  const counted = ir.argumentOf(count, 'size');
  const kept =
    counted?.kind === 'comprehension' &&
    (counted.macro === 'filter' ? counted.body : MACRO_TABLE[counted.macro].result === 'list' && counted.filter);
  if (kept) return ir.comprehension({ ...counted, hints: notesOf(counted).hints }, 'all', ir.not(kept));
  const summed = count.kind === 'call' && count.name === 'sum' ? count.target : undefined;
  const each = summed?.kind === 'comprehension' && summed.macro !== 'filter' && !summed.filter && isZero(summed.body);
  if (each) return ir.comprehension({ ...summed, hints: notesOf(summed).hints }, 'all', each);
  return counted && ir.binary(count, '==', ir.int(0));
}

/** `new Set(xs).size === xs.length` */
export function uniquenessTest({ left, operator, right }: Binary): Expr | undefined {
  const isOnLeft = distinctCountIn(left) !== undefined;
  const [distinct, length] = isOnLeft ? [distinctCountIn(left), right] : [distinctCountIn(right), left];
  if (!distinct || !same(distinct.length, length)) return undefined;
  if (operator === '==' || operator === (isOnLeft ? '>=' : '<=')) return distinct.hasNoDuplicates;
  return operator === '!=' || operator === (isOnLeft ? '<' : '>') ? ir.not(distinct.hasNoDuplicates) : undefined;
}
