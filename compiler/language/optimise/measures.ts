/** What decides whether a part is worth a name of its own, and whether it can have one. */
import { childrenOf, functionSet, isLibraryType, MACRO_TABLE, rowsOfCall, type Expr } from '#cel';
import { perNode } from '../ir/node.js';
import { isSealed } from '../ir/template.js';

/** The server forgets that a variable holds an optional, and then refuses it in `{?key: value}`. */
const GIVES_NO_DATA = functionSet('optional.of', 'optional.none', 'type', 'validate', 'format.named');
const COSTLY = functionSet('check', 'matches', 'find', 'findAll', 'split', 'join');

const count = (matches: (expr: Expr) => boolean): ((expr: Expr) => number) => {
  const total: (expr: Expr) => number = perNode((expr) =>
    childrenOf(expr).reduce((n, child) => n + total(child), Number(matches(expr))),
  );
  return total;
};
export const checksIn = count((expr) => expr.kind === 'call' && expr.name === 'check');
export const costlyPartsIn = count(isCostly);

export function isCostly(expr: Expr): boolean {
  return expr.kind === 'comprehension' || (expr.kind === 'call' && COSTLY.has(expr.name));
}

/** Whether the value is no plain data. The server changes a quantity in place, and does not type-check the others. */
export function givesWrapper(expr: Expr): boolean {
  if (isSealed(expr)) return true; // It may give anything.
  if (expr.kind === 'call') {
    const rows = rowsOfCall(expr);
    return (
      rows.length > 0 && rows.every(({ name, overload }) => isLibraryType(overload.result) || GIVES_NO_DATA.has(name))
    );
  }
  if (expr.kind === 'select') return expr.operand.kind === 'identifier' && expr.operand.name === 'authorizer';
  if (expr.kind === 'conditional') return givesWrapper(expr.then);
  if (expr.kind === 'comprehension') return MACRO_TABLE[expr.macro].body === 'value' && givesWrapper(expr.body);
  return (
    (expr.kind === 'list' || expr.kind === 'map' || (expr.kind === 'binary' && '+-'.includes(expr.operator))) &&
    childrenOf(expr).some(givesWrapper)
  );
}

/** About how long the printed expression is, given the length of each child. */
export function lengthOf(expr: Expr, ofChild: (child: Expr) => number): number {
  const own =
    expr.kind === 'literal' ? String(expr.value) : 'field' in expr ? expr.field : 'name' in expr ? expr.name : '  ';
  return childrenOf(expr).reduce((total, child) => total + ofChild(child), own.length + 2);
}

export const printedLengthOf: (expr: Expr) => number = perNode((expr) => lengthOf(expr, printedLengthOf));
