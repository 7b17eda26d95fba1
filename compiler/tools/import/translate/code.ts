/** TypeScript expressions, with the parentheses and line breaks that a formatter would give them. */
import { propertyName, stringLiteral } from '#k8s/schema';
import { group, indent, joined, LINE, render, SOFT_LINE, whenBroken, type Layout } from '#cel';

export interface TypeScriptCode {
  readonly layout: Layout;
  readonly precedence: number;
}

const CONDITIONAL = 0;
const NULLISH = 1;
const OR = 2;
const AND = 3;
const UNARY = 8;
const MEMBER = 9;

const OPERATORS = {
  '===': 4,
  '!==': 4,
  '<': 5,
  '<=': 5,
  '>': 5,
  '>=': 5,
  in: 5,
  '+': 6,
  '-': 6,
  '*': 7,
  '/': 7,
  '%': 7,
};

export type TypeScriptOperator = keyof typeof OPERATORS;

export const word = (...layout: Layout[]): TypeScriptCode => ({ layout, precedence: MEMBER });
export const text = (value: string): TypeScriptCode => word(stringLiteral(value));
export const oneLine = ({ layout }: TypeScriptCode): string => render(layout, Infinity);

function operand({ layout, precedence }: TypeScriptCode, loosest: number): Layout {
  return precedence < loosest ? group('(', indent(SOFT_LINE, layout), SOFT_LINE, ')') : layout;
}

export function listed(opening: string, items: readonly Layout[], closing: string, edge = SOFT_LINE): Layout {
  if (items.length === 0) return opening + closing;
  return group(opening, indent(edge, joined(items, ',', LINE), whenBroken(',')), edge, closing);
}

export const array = (items: readonly TypeScriptCode[]): TypeScriptCode =>
  word(
    listed(
      '[',
      items.map(({ layout }) => layout),
      ']',
    ),
  );

export function record(entries: readonly (readonly [string, TypeScriptCode])[]): TypeScriptCode {
  // Only as a computed key is `__proto__` a property like any other.
  const key = (name: string): string => (name === '__proto__' ? `['${name}']` : propertyName(name));
  return word(
    listed(
      '{',
      entries.map(([name, { layout }]) => [key(name), ': ', layout]),
      '}',
      LINE,
    ),
  );
}

export function prefixed(operator: string, code: TypeScriptCode): TypeScriptCode {
  return { layout: [operator, operand(code, MEMBER)], precedence: UNARY };
}

export function suffixed(code: TypeScriptCode, ...suffix: Layout[]): TypeScriptCode {
  return word(operand(code, MEMBER), suffix);
}

export function call(callee: TypeScriptCode, ...args: TypeScriptCode[]): TypeScriptCode {
  const layouts = args.map(({ layout }) => layout);
  const isShort = args.every((argument) => typeof argument.layout === 'string' || isShortWord(argument));
  return suffixed(callee, isShort ? ['(', joined(layouts, ', '), ')'] : listed('(', layouts, ')'));
}

function isShortWord({ layout }: TypeScriptCode): boolean {
  return Array.isArray(layout) && layout.length === 1 && typeof layout[0] === 'string' && layout[0].length <= 24;
}

export const method = (target: TypeScriptCode, name: string, ...args: TypeScriptCode[]): TypeScriptCode =>
  call(suffixed(target, '.', name), ...args);

/** `target.name((parameters) => body)` */
export function withCallback(
  target: TypeScriptCode,
  name: string,
  parameters: string,
  body: TypeScriptCode,
): TypeScriptCode {
  const callback = group('((', parameters, ') =>', indent(LINE, arrowBody(body), whenBroken(',')), SOFT_LINE, ')');
  return suffixed(target, '.', name, callback);
}

/** An object literal would be taken for a block. */
export function arrowBody(body: TypeScriptCode): Layout {
  let first = body.layout;
  while (typeof first !== 'string')
    first = 'kind' in first ? ('content' in first ? first.content : '') : (first[0] ?? '');
  return first.startsWith('{') ? ['(', body.layout, ')'] : body.layout;
}

export function returned({ layout, precedence }: TypeScriptCode): Layout {
  if (precedence === MEMBER || precedence === CONDITIONAL) return ['return ', layout, ';'];
  return group('return ', whenBroken('('), indent(SOFT_LINE, layout), SOFT_LINE, whenBroken(')'), ';');
}

export function binary(left: TypeScriptCode, operator: TypeScriptOperator, right: TypeScriptCode): TypeScriptCode {
  const precedence = OPERATORS[operator];
  const rest = isShortWord(right) ? [' ', right.layout] : indent(group(LINE, operand(right, precedence + 1)));
  const isComparison = precedence <= OPERATORS.in;
  return { layout: [operand(left, precedence + Number(isComparison)), ' ', operator, rest], precedence };
}

export function logical(operator: '&&' | '||' | '??', operands: readonly TypeScriptCode[]): TypeScriptCode {
  const isRunOn = ({ precedence }: TypeScriptCode): boolean => operator === '??' && precedence === NULLISH;
  const layouts = operands.map((one) =>
    isRunOn(one) ? one.layout : operand(one, operator === '??' ? UNARY : AND + 1),
  );
  return {
    layout: group(joined(layouts, ' ', operator, LINE)),
    precedence: { '&&': AND, '||': OR, '??': NULLISH }[operator],
  };
}

export function conditional(
  condition: TypeScriptCode,
  then: TypeScriptCode,
  otherwise: TypeScriptCode,
): TypeScriptCode {
  const arms = indent(
    LINE,
    '? ',
    indent(operand(then, NULLISH)),
    LINE,
    ': ',
    otherwise.precedence === CONDITIONAL ? otherwise.layout : indent(otherwise.layout),
  );
  return { layout: group(operand(condition, OR), arms), precedence: CONDITIONAL };
}

/** Text between backticks, which stays text whatever it holds. */
export function template(parts: readonly (string | TypeScriptCode)[]): TypeScriptCode {
  const escape = (piece: string): string =>
    stringLiteral(piece)
      .slice(1, -1)
      .replace(/\\(.)|`|\$(?=\{|$)/g, (match, escaped) => (escaped === "'" ? "'" : escaped ? match : `\\${match}`));
  return word('`', ...parts.map((part) => (typeof part === 'string' ? escape(part) : `\${${oneLine(part)}}`)), '`');
}

/** Plain data as a literal. Members that are undefined are left out. */
export function data(value: unknown): TypeScriptCode {
  if (typeof value === 'string') return text(value);
  if (Array.isArray(value)) return array(value.map(data));
  if (typeof value !== 'object' || value === null) return word(String(value));
  return record(
    Object.entries(value).flatMap(([key, member]) => (member == null ? [] : [[key, data(member)] as const])),
  );
}
