/** CEL has no sets. Counting distinct elements takes a detour, which the usual test for duplicates does without. */
import type { Expr } from '../../cel/ast.js';
import * as ir from './build.js';
import { template } from './template.js';

const MARK = '#distinct';

/** Stands for the number of distinct elements of `list`, until `expandDistinctCount` writes it out. */
export function distinctCountOf(list: Expr): Expr {
  return ir.call(MARK, list);
}

export function countedList(expr: Expr): Expr | undefined {
  return ir.argumentOf(expr, MARK);
}

export function hasNoDuplicates(list: Expr): Expr {
  return template`${list}.all(a, ${list}.exists_one(b, a == b))`;
}

/** An element that occurs n times counts 1/n each time. Adding a half makes up for rounding. */
export function expandDistinctCount(expr: Expr): Expr {
  const list = countedList(expr);
  return list ? template`int(${list}.map(a, 1.0 / double(size(${list}.filter(b, a == b)))).sum() + 0.5)` : expr;
}
