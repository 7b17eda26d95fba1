/** The small changes that are made to an expression, one at a time. Each keeps its type. */
import {
  byFunction,
  FUNCTION_TABLE,
  functionSet,
  print,
  type BinaryOperator,
  type CelFunctionName,
  type Expr,
  type Literal,
} from '#cel';
import { placedNodesOf, type PlacedNode } from '../conditions.js';

export interface ExpressionChange {
  /** The node that the change is about. */
  readonly at: Expr;
  readonly target: Expr;
  readonly replacement: Expr;
  readonly description: string;
  readonly whenNegated?: string;
  readonly fixesAnswer?: boolean;
}

const BOUNDARIES: Partial<Record<BinaryOperator, BinaryOperator>> = { '<': '<=', '<=': '<', '>': '>=', '>=': '>' };
const NEGATIONS: Partial<Record<BinaryOperator, BinaryOperator>> = { '<': '>=', '>=': '<', '>': '<=', '<=': '>' };
const FEWER_ITEMS = 'one item is enough, in place of all';
const MORE_ITEMS = 'all items are needed, in place of one';
const OPPOSITES = byFunction<CelFunctionName>({ isGreaterThan: 'isLessThan', isLessThan: 'isGreaterThan' });

const ACCESS_PARTS = functionSet('group', 'resource', 'subresource', 'check');

/** These parse their argument, so a mutant changes a number in it. A URL is left out: with a letter added it is still one. */
const PARSERS = functionSet(
  ...FUNCTION_TABLE.filter(({ name, fails }) => typeof fails === 'object' && name !== 'url').map(({ name }) => name),
);

export function changesOf(expr: Expr, isCondition: boolean): ExpressionChange[] {
  return placedNodesOf(expr, isCondition).flatMap((placed) => [...fixedAnswers(placed), ...variations(placed)]);
}

/** An operand is fixed only so that it drops out: its other value would fix the whole, which is tried anyway. */
function fixedAnswers({ node, parent, isCondition }: PlacedNode): ExpressionChange[] {
  if (!isCondition || node.kind === 'literal' || parent?.kind === 'unary' || (parent && isBinding(parent))) return [];
  const answers = parent?.kind === 'logical' ? [parent.operator === '&&'] : [true, false];
  const always = (value: boolean): string => `this condition is always ${value}`;
  return answers.map((value) => ({
    ...change(node, { kind: 'literal', type: 'bool', value }, always(value), always(!value)),
    fixesAnswer: true,
  }));
}

function variations({ node, parent }: PlacedNode): ExpressionChange[] {
  switch (node.kind) {
    case 'literal':
      return parent?.kind === 'list' ||
        (parent?.kind === 'index' && isBinding(parent.operand)) ||
        isStandIn(node, parent)
        ? []
        : otherConstants(node, parent).map((other) => change(node, other, `${print(node)} is ${print(other)}`));
    case 'list':
      if (parent?.kind === 'comprehension' && parent.range === node && isBinding(parent)) return [];
      return node.elements.map(({ value }, index) => ({
        ...change(node, { ...node, elements: node.elements.toSpliced(index, 1) }, `the list lacks ${brief(value)}`),
        at: value,
      }));
    case 'map':
      return node.entries.map(({ key }, index) => ({
        ...change(node, { ...node, entries: node.entries.toSpliced(index, 1) }, `the map lacks ${brief(key)}`),
        at: key,
      }));
    case 'binary': {
      const operator = BOUNDARIES[node.operator];
      if (!operator) return [];
      const negated = `\`${NEGATIONS[node.operator]}\` is \`${NEGATIONS[operator]}\``;
      return [change(node, { ...node, operator }, `\`${node.operator}\` is \`${operator}\``, negated)];
    }
    case 'call': {
      const name = OPPOSITES.get(node.name);
      return name
        ? [
            change(
              node,
              { kind: 'unary', operator: '!', operand: { ...node, name } },
              `\`${node.name}\` also holds for equal values`,
            ),
          ]
        : [];
    }
    case 'comprehension':
      if (isBinding(node)) return [];
      if (node.macro === 'all') return [change(node, { ...node, macro: 'exists' }, FEWER_ITEMS, MORE_ITEMS)];
      return node.macro === 'exists' ? [change(node, { ...node, macro: 'all' }, MORE_ITEMS, FEWER_ITEMS)] : [];
    default:
      return [];
  }
}

/** `[value].all(name, …)` only gives a value a name. */
function isBinding(node: Expr): boolean {
  if (node.kind !== 'comprehension' || node.range.kind !== 'list') return false;
  const [only, ...others] = node.range.elements;
  return only !== undefined && others.length === 0 && only.value.kind !== 'literal';
}

/** The empty value that stands in for an absent one, or RBAC's wildcard, whose grant covers any other text as well. */
function isStandIn({ value }: Literal, parent?: Expr): boolean {
  if (parent?.kind !== 'call') return false;
  return value === '*' ? ACCESS_PARTS.has(parent.name) : parent.name === 'orValue' && !value;
}

function otherConstants(literal: Literal, parent?: Expr): Literal[] {
  switch (literal.type) {
    case 'bool':
      return [{ ...literal, value: !literal.value }];
    case 'int':
    case 'uint':
      return [literal.value + 1n, literal.value - 1n]
        .filter((value) => value >= 0n || literal.value < 0n)
        .map((value) => ({ ...literal, value }));
    case 'double':
      return [literal.value + 1, literal.value - 1].map((value) => ({ ...literal, value }));
    case 'string': {
      const isParsed = parent?.kind === 'call' && PARSERS.has(parent.name);
      const value = isParsed
        ? literal.value.replace(/\d+/, (digits) => String(BigInt(digits) + 1n))
        : `${literal.value}x`;
      return value === literal.value ? [] : [{ ...literal, value }];
    }
    default:
      return [];
  }
}

function change(target: Expr, replacement: Expr, description: string, whenNegated?: string): ExpressionChange {
  return { at: target, target, replacement, description, whenNegated };
}

function brief(expr: Expr): string {
  const text = print(expr, { width: Infinity });
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}
