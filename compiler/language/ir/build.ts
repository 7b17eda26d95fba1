/** Constructors of IR nodes. Those for booleans fold what is plain at a glance. */
import { isFieldName, type BinaryOperator, type Comprehension, type Expr, type Literal, type Macro } from '#cel';
import { inPlaceOf, keyOf, type NodeKey, negatedOrigin, noted, notesOf, partOfOrigin, same } from './node.js';

export const TRUE: Literal = { kind: 'literal', type: 'bool', value: true };
export const FALSE: Literal = { kind: 'literal', type: 'bool', value: false };
export const NULL: Literal = { kind: 'literal', type: 'null', value: null };

export const bool = (value: boolean): Expr => (value ? TRUE : FALSE);
export const int = (value: number): Expr => ({ kind: 'literal', type: 'int', value: BigInt(value) });
export const text = (value: string): Expr => ({ kind: 'literal', type: 'string', value });
export const identifier = (name: string): Expr => ({ kind: 'identifier', name });
export const call = (name: string, ...args: Expr[]): Expr => ({ kind: 'call', name, args });
export const method = (target: Expr, name: string, ...args: Expr[]): Expr => ({ kind: 'call', target, name, args });
export const size = (operand: Expr): Expr => call('size', operand);

export function double(value: number): Expr {
  return Number.isFinite(value) ? { kind: 'literal', type: 'double', value } : call('double', text(String(value)));
}

export function list(values: readonly Expr[]): Expr {
  return { kind: 'list', elements: values.map((value) => ({ value, optional: false })) };
}

export function map(entries: readonly (readonly [Expr, Expr])[]): Expr {
  return { kind: 'map', entries: entries.map(([key, value]) => ({ key, value, optional: false })) };
}

export function binary(left: Expr, operator: BinaryOperator, right: Expr): Expr {
  return { kind: 'binary', operator, left, right };
}

export function booleanOf(expr: Expr): boolean | undefined {
  return expr.kind === 'literal' && expr.type === 'bool' ? expr.value : undefined;
}

export function intOf(expr: Expr): number | undefined {
  return expr.kind === 'literal' && expr.type === 'int' ? Number(expr.value) : undefined;
}

export function textOf(expr: Expr): string | undefined {
  return expr.kind === 'literal' && expr.type === 'string' ? expr.value : undefined;
}

/** The one argument of `name(argument)`, if `expr` is such a call. */
export function argumentOf(expr: Expr, name: string): Expr | undefined {
  return expr.kind === 'call' && expr.name === name && !expr.target ? expr.args[0] : undefined;
}

function fieldOf(key: Expr): string | undefined {
  const name = textOf(key);
  return name !== undefined && isFieldName(name) ? name : undefined;
}

/** `operand.key` where CEL can spell the key, and `operand[key]` otherwise. */
export function member(operand: Expr, key: Expr, optional = false): Expr {
  const field = fieldOf(key);
  return field === undefined
    ? { kind: 'index', operand, index: key, optional }
    : { kind: 'select', operand, field, optional };
}

export function hasMember(operand: Expr, key: Expr): Expr {
  const field = fieldOf(key);
  return field === undefined ? noted(binary(key, 'in', operand), { isKeyTest: true }) : { kind: 'has', operand, field };
}

export function oneOf(subject: Expr, options: readonly Expr[]): Expr {
  if (options.length <= 1) return options[0] ? binary(subject, '==', options[0]) : FALSE;
  return binary(subject, 'in', list(options));
}

// CEL refuses to order a NaN, so each of these is the exact opposite of the other.
const OPPOSITES: Partial<Record<BinaryOperator, BinaryOperator>> = {
  '==': '!=',
  '!=': '==',
  '<': '>=',
  '>=': '<',
  '>': '<=',
  '<=': '>',
};

/** The negation, pushed inwards as far as it goes. */
export function not(expr: Expr): Expr {
  return noted(negation(expr), { origin: negatedOrigin(notesOf(expr).origin) });
}

function negation(expr: Expr): Expr {
  const value = booleanOf(expr);
  if (value !== undefined) return bool(!value);
  if (expr.kind === 'unary' && expr.operator === '!') return expr.operand;
  if (expr.kind === 'binary') {
    const opposite = OPPOSITES[expr.operator];
    if (opposite) return binary(expr.left, opposite, expr.right);
  }
  // What has a name stays whole, so that it can be shared with its other uses.
  if (notesOf(expr).label === undefined) {
    if (expr.kind === 'logical') return logical(expr.operator === '&&' ? '||' : '&&', expr.operands.map(not));
    if (expr.kind === 'comprehension' && (expr.macro === 'all' || expr.macro === 'exists')) {
      return { ...expr, macro: expr.macro === 'all' ? 'exists' : 'all', body: not(expr.body) };
    }
  }
  return { kind: 'unary', operator: '!', operand: expr };
}

export function logical(operator: '&&' | '||', given: readonly Expr[]): Expr {
  const decisive = operator === '||';
  const operands = new Map<NodeKey, Expr>();
  for (const operand of given.flatMap((each) => (notesOf(each).label ? [each] : operandsOf(each, operator)))) {
    const value = booleanOf(operand);
    if (value === decisive) return operand;
    if (value === undefined && !operands.has(keyOf(operand))) operands.set(keyOf(operand), operand);
  }
  const kept = [...operands.values()];
  return kept.length > 1 ? { kind: 'logical', operator, operands: kept } : (kept[0] ?? bool(!decisive));
}

/** The links of a chain of `operator`. Anything else is a chain of one. */
export function operandsOf(expr: Expr, operator: '&&' | '||'): readonly Expr[] {
  if (expr.kind !== 'logical' || expr.operator !== operator) return [expr];
  const { origin } = notesOf(expr);
  return expr.operands.flatMap((each, index) => {
    // Whenever the last link is reached, the whole chain has its value.
    const inherited = index === expr.operands.length - 1 ? origin : partOfOrigin(origin);
    return operandsOf(notesOf(each).origin ? each : noted(each, { origin: inherited }), operator);
  });
}

export const and = (...operands: Expr[]): Expr => logical('&&', operands);
export const or = (...operands: Expr[]): Expr => logical('||', operands);

export function conditional(condition: Expr, then: Expr, otherwise: Expr): Expr {
  const decided = booleanOf(condition);
  if (decided !== undefined) return decided ? then : otherwise;
  if (same(then, otherwise)) return then;
  if (condition.kind === 'unary') {
    const origin = notesOf(condition.operand).origin ?? negatedOrigin(notesOf(condition).origin);
    return conditional(noted(inPlaceOf(condition, condition.operand), { origin }), otherwise, then);
  }
  if (then.kind === 'conditional' && same(then.otherwise, otherwise)) {
    return conditional(and(condition, then.condition), then.then, otherwise);
  }
  if (otherwise.kind === 'conditional' && same(otherwise.then, then)) {
    return conditional(or(condition, otherwise.condition), then, otherwise.otherwise);
  }
  return { kind: 'conditional', condition, then, otherwise };
}

/** A conditional whose branches are both boolean. */
export function either(condition: Expr, then: Expr, otherwise: Expr): Expr {
  const [ifSo, ifNot] = [booleanOf(then), booleanOf(otherwise)];
  if (ifSo !== undefined && ifSo === ifNot) return then;
  if (ifSo !== undefined) return ifSo ? or(condition, otherwise) : and(not(condition), otherwise);
  if (ifNot !== undefined) return ifNot ? or(not(condition), then) : and(condition, then);

  // `c ? (p || q) : q` is `(c && p) || q`, which spares writing `q` twice.
  for (const operator of ['||', '&&'] as const) {
    const [left, right] = [operandsOf(then, operator), operandsOf(otherwise, operator)];
    if (left.length + right.length === 2 || !same(left.at(-1)!, right.at(-1)!)) continue;
    const before = (chain: readonly Expr[]): Expr => logical(operator, chain.slice(0, -1));
    return logical(operator, [either(condition, before(left), before(right)), left.at(-1)!]);
  }
  return conditional(condition, then, otherwise);
}

export interface Loop {
  readonly range: Expr;
  readonly variables: Comprehension['variables'];
  readonly hints?: readonly (string | undefined)[];
}

export function comprehension({ range, variables, hints }: Loop, macro: Macro, body: Expr, filter?: Expr): Expr {
  if (macro === 'all' && booleanOf(body) === true) return TRUE;
  if (macro === 'exists' && booleanOf(body) === false) return FALSE;
  if (macro === 'all' && booleanOf(body) === false) return binary(size(range), '==', int(0));
  if (macro === 'exists' && booleanOf(body) === true) return binary(size(range), '>', int(0));
  return noted<Comprehension>({ kind: 'comprehension', macro, range, variables, body, filter }, { hints });
}
