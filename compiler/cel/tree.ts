import type { Comprehension, Expr } from './ast.js';
import { MACRO_TABLE } from './macro-table.js';

/** A copy of `expr` with each child replaced, in the order in which they are written. */
export function mapChildren(expr: Expr, replace: (child: Expr) => Expr): Expr {
  switch (expr.kind) {
    case 'literal':
    case 'identifier':
      return expr;
    case 'select':
    case 'has':
    case 'unary':
      return { ...expr, operand: replace(expr.operand) };
    case 'index':
      return { ...expr, operand: replace(expr.operand), index: replace(expr.index) };
    case 'binary':
      return { ...expr, left: replace(expr.left), right: replace(expr.right) };
    case 'logical':
      return { ...expr, operands: expr.operands.map((operand) => replace(operand)) };
    case 'conditional':
      return {
        ...expr,
        condition: replace(expr.condition),
        then: replace(expr.then),
        otherwise: replace(expr.otherwise),
      };
    case 'call':
      return { ...expr, ...(expr.target && { target: replace(expr.target) }), args: expr.args.map((a) => replace(a)) };
    case 'list':
      return { ...expr, elements: expr.elements.map((element) => ({ ...element, value: replace(element.value) })) };
    case 'map':
      return { ...expr, entries: expr.entries.map((e) => ({ ...e, key: replace(e.key), value: replace(e.value) })) };
    case 'struct':
      return { ...expr, fields: expr.fields.map((field) => ({ ...field, value: replace(field.value) })) };
    case 'comprehension':
      return {
        ...expr,
        range: replace(expr.range),
        ...(expr.filter && { filter: replace(expr.filter) }),
        body: replace(expr.body),
      };
  }
}

export function childrenOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'literal':
    case 'identifier':
      return [];
    case 'select':
    case 'has':
    case 'unary':
      return [expr.operand];
    case 'index':
      return [expr.operand, expr.index];
    case 'binary':
      return [expr.left, expr.right];
    case 'logical':
      return expr.operands;
    case 'conditional':
      return [expr.condition, expr.then, expr.otherwise];
    case 'call':
      return expr.target ? [expr.target, ...expr.args] : expr.args;
    case 'list':
      return expr.elements.map(({ value }) => value);
    case 'map':
      return expr.entries.flatMap(({ key, value }) => [key, value]);
    case 'struct':
      return expr.fields.map(({ value }) => value);
    case 'comprehension':
      return expr.filter ? [expr.range, expr.filter, expr.body] : [expr.range, expr.body];
  }
}

/** Every node of `expr`, each before its children. */
export function nodesOf(expr: Expr): Expr[] {
  const nodes: Expr[] = [];
  const visit = (node: Expr): void => {
    nodes.push(node);
    childrenOf(node).forEach(visit);
  };
  visit(expr);
  return nodes;
}

export function isQuantifier(expr: Expr): expr is Comprehension & { macro: 'all' | 'exists' } {
  return expr.kind === 'comprehension' && MACRO_TABLE[expr.macro].absorbsErrors;
}
