/** Writes a tree as CEL that parses to the same tree. */
import type { Binary, Call, Comprehension, Conditional, Expr, Literal, Logical, Unary } from './ast.js';
import { canBeInBackticks, isFieldName } from './names.js';
import { group, indent, joined, LINE, render, SOFT_LINE, type Layout } from './syntax/layout.js';
import { doubleLiteral, quoteBytes, quoteString } from './syntax/literals.js';

export interface PrintOptions {
  /** Lines are broken to stay within this many columns, where they can be. Without it there is one line. */
  readonly width?: number;
}

const CONDITIONAL = 0;
const OR = 1;
const AND = 2;
const RELATION = 3;
const SUM = 4;
const PRODUCT = 5;
const UNARY = 6;
const MEMBER = 7;

export function print(expr: Expr, { width = Infinity }: PrintOptions = {}): string {
  return render(layoutOf(expr), width);
}

function precedenceOf(expr: Expr): number {
  switch (expr.kind) {
    case 'conditional':
      return CONDITIONAL;
    case 'logical':
      return expr.operator === '||' ? OR : AND;
    case 'binary':
      return '+-'.includes(expr.operator) ? SUM : '*/%'.includes(expr.operator) ? PRODUCT : RELATION;
    case 'unary':
      return UNARY;
    case 'literal':
      return literalText(expr).startsWith('-') ? UNARY : MEMBER;
    default:
      return MEMBER;
  }
}

function layoutOf(expr: Expr): Layout {
  switch (expr.kind) {
    case 'literal':
      return literalText(expr);
    case 'identifier':
      return expr.name;
    case 'has':
      return ['has(', operand(expr.operand, MEMBER), '.', fieldName(expr.field), ')'];
    case 'unary':
      return unary(expr);
    case 'binary':
      return binary(expr);
    case 'logical':
      return group(logical(expr));
    case 'conditional':
      return conditional(expr);
    case 'list': {
      const items = expr.elements.map(({ value, optional }) => [optional ? '?' : '', layoutOf(value)]);
      return items.length === 1 && isAtom(expr.elements[0]!.value) ? ['[', items, ']'] : bracketed('[', items, ']');
    }
    case 'map': {
      const items = expr.entries.map((e) => [e.optional ? '?' : '', operand(e.key, OR), ': ', layoutOf(e.value)]);
      return bracketed('{', items, '}');
    }
    case 'struct': {
      const items = expr.fields.map((f) => [f.optional ? '?' : '', fieldName(f.name), ': ', layoutOf(f.value)]);
      return [
        expr.typeName
          .split('.')
          .map((part) => part && fieldName(part))
          .join('.'),
        bracketed('{', items, '}'),
      ];
    }
    default:
      return memberChain(expr);
  }
}

function literalText(literal: Literal): string {
  switch (literal.type) {
    case 'string':
      return quoteString(literal.value);
    case 'bytes':
      return quoteBytes(literal.value);
    case 'double':
      return doubleLiteral(literal.value);
    default:
      return `${literal.value}${literal.type === 'uint' ? 'u' : ''}`;
  }
}

/** Any other text after a dot would be read as code, so it is never written. */
function fieldName(name: string): string {
  if (isFieldName(name)) return name;
  if (!canBeInBackticks(name)) throw new Error(`${quoteString(name)} cannot be written as a field in CEL`);
  return `\`${name}\``;
}

function bracketed(opening: string, items: readonly Layout[], closing: string): Layout {
  if (items.length === 0) return opening + closing;
  return group(opening, indent(SOFT_LINE, joined(items, ',', LINE)), SOFT_LINE, closing);
}

function operand(expr: Expr, loosest: number): Layout {
  return precedenceOf(expr) < loosest ? bracketed('(', [layoutOf(expr)], ')') : layoutOf(expr);
}

/** Too short for a line break before it to help. */
function isAtom(expr: Expr): boolean {
  if (expr.kind === 'list') return expr.elements.length === 0;
  if (expr.kind === 'map') return expr.entries.length === 0;
  return expr.kind === 'identifier' || (expr.kind === 'literal' && literalText(expr).length <= 24);
}

function unary({ operator, operand: inner }: Unary): Layout {
  let head = inner;
  while (receiverOf(head)) head = receiverOf(head)!;
  // A minus sign directly before a number would become part of it.
  const joinsNumber = operator === '-' && head.kind === 'literal' && (head.type === 'int' || head.type === 'double');
  const isMembership = inner.kind === 'binary' && inner.operator === 'in' && inner.right.kind === 'list';
  if (isMembership) return [operator, '(', layoutOf(inner), ')'];
  return [operator, operand(inner, joinsNumber ? Infinity : MEMBER)];
}

function binary(expr: Binary): Layout {
  const level = precedenceOf(expr);
  const rest: Layout[] = [];
  let first: Expr = expr;
  // Relations chain too, but nobody reads `a < b == c` that way, so there the parentheses stay.
  while (first.kind === 'binary' && precedenceOf(first) === level && (first === expr || level !== RELATION)) {
    const { operator, right }: Binary = first;
    const hugs = level === RELATION && (isAtom(right) || right.kind === 'list' || right.kind === 'map');
    const layout = operand(right, level + 1);
    rest.unshift(` ${operator}`, hugs ? [' ', layout] : indent(group(LINE, layout)));
    first = first.left;
  }
  return group(operand(first, level === RELATION ? SUM : level), rest);
}

function logical(expr: Logical): Layout {
  // `&&` binds tighter than `||`, but reviewers should not have to know that.
  const operands = expr.operands.map((inner) => operand(inner, RELATION));
  return joined(operands, ` ${expr.operator}`, LINE);
}

function conditional(expr: Conditional): Layout {
  const arms: Layout[] = [];
  let last: Expr = expr;
  for (; last.kind === 'conditional'; last = last.otherwise) {
    arms.push([operand(last.condition, OR), indent(LINE, '? ', indent(operand(last.then, OR)))]);
  }
  if (arms.length === 1) return group(arms, indent(LINE, ': ', indent(layoutOf(last))));
  return group(joined([...arms.map((arm) => group(arm)), layoutOf(last)], ' :', LINE));
}

function receiverOf(expr: Expr): Expr | undefined {
  if (expr.kind === 'select' || expr.kind === 'index') return expr.operand;
  return expr.kind === 'call' ? expr.target : expr.kind === 'comprehension' ? expr.range : undefined;
}

/** A pipeline, where a call follows a macro or there are three calls, breaks before each step. Others break in brackets. */
function memberChain(expr: Expr): Layout {
  const links: Expr[] = [];
  let head = expr;
  for (; receiverOf(head); head = receiverOf(head)!) links.unshift(head);
  const start = head.kind === 'call' ? call(head) : operand(head, MEMBER);
  const isStep = (link: Expr): boolean => link.kind === 'comprehension' || link.kind === 'call';
  const steps = links.filter(isStep);
  const first = steps.length >= 3 ? steps[0] : steps.slice(0, -1).find((step) => step.kind === 'comprehension');
  if (first === undefined) return [start, links.map(linkLayout)];
  const pipeline = links.splice(links.indexOf(first)).map((link) => [isStep(link) ? SOFT_LINE : '', linkLayout(link)]);
  return group(start, links.map(linkLayout), indent(pipeline));
}

function linkLayout(link: Expr): Layout {
  if (link.kind === 'select') return [link.optional ? '.?' : '.', fieldName(link.field)];
  if (link.kind === 'index') return [link.optional ? '[?' : '[', layoutOf(link.index), ']'];
  return ['.', link.kind === 'call' ? call(link) : macro(link as Comprehension)];
}

function call({ name, args }: Call): Layout {
  const items = args.map(layoutOf);
  const hugs = args.every(isAtom) || (args.length === 1 && (args[0]!.kind === 'list' || args[0]!.kind === 'map'));
  return hugs ? [name, '(', joined(items, ', '), ')'] : [name, bracketed('(', items, ')')];
}

function macro({ macro: name, variables, filter, body }: Comprehension): Layout {
  const parts = (filter ? [filter, body] : [body]).map(layoutOf);
  return group(name, '(', variables.join(', '), ',', indent(LINE, joined(parts, ',', LINE)), SOFT_LINE, ')');
}
