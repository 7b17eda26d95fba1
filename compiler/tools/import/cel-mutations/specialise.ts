/** Simplifies a mutation's CEL for one kind, so that tests of `object.kind` go, and paths that are put together become plain. */
import type { Shape } from '#k8s/schema';
import { mapChildren, nodesOf, print, type Comprehension, type Expr } from '#cel';
import { isNamed, variableNameOf } from '../cel-forms/rewrite.js';

export interface KindSetting {
  /** Absent for a pattern of kinds. */
  readonly kind?: string;
  readonly shape?: Shape;
  /** The expression to put in place of a variable, if it has no constant of its own. */
  inlined(name: string): Expr | undefined;
}

/** Stands for an expression that fails on every object of the kind. */
export const FAILURE: Expr = { kind: 'identifier', name: '$failure' };

const textLiteral = (value: string): Expr => ({ kind: 'literal', type: 'string', value });
const boolLiteral = (value: boolean): Expr => ({ kind: 'literal', type: 'bool', value });

export const textOf = (node: Expr | undefined): string | undefined =>
  node?.kind === 'literal' && node.type === 'string' ? node.value : undefined;
export const boolOf = (node: Expr): boolean | undefined =>
  node.kind === 'literal' && node.type === 'bool' ? node.value : undefined;
export const isNull = (node: Expr): boolean => node.kind === 'literal' && node.type === 'null';
export const isCall = (node: Expr, name: string): node is Expr & { kind: 'call' } =>
  node.kind === 'call' && node.name === name;
export const celText = (node: Expr): string => print(node, { width: Infinity });
export const alwaysFails = (node: Expr): boolean => isNamed(node, '$failure');
export const withoutDyn = (node: Expr): Expr =>
  isCall(node, 'dyn') && !node.target ? withoutDyn(node.args[0]!) : node;

/** One text for each way to spell a path, to compare them. */
export function pathKeyOf(node: Expr): string | undefined {
  if (node.kind === 'index' && node.index.kind === 'literal')
    return `${pathKeyOf(node.operand)}.${String(node.index.value)}`;
  return node.kind === 'select' || node.kind === 'has'
    ? `${pathKeyOf(node.operand)}.${node.field}`
    : namesAlong(node)?.join('.');
}

/** The names in `a.b['c']`, starting with `a`. */
export function namesAlong(node: Expr): string[] | undefined {
  if (node.kind === 'identifier') return [node.name];
  if (node.kind !== 'select' && node.kind !== 'has' && node.kind !== 'index') return undefined;
  const [owner, key] = [namesAlong(withoutDyn(node.operand)), node.kind === 'index' ? textOf(node.index) : node.field];
  return owner && key !== undefined ? [...owner, key] : undefined;
}

export function substituted(node: Expr, name: string, value: Expr): Expr {
  if (isNamed(node, name)) return value;
  if (node.kind === 'comprehension' && node.variables.includes(name))
    return { ...node, range: substituted(node.range, name, value) };
  return mapChildren(node, (child) => substituted(child, name, value));
}

export function specialised(given: Expr, setting: KindSetting): Expr {
  const inlined = given.kind === 'select' && setting.inlined(variableNameOf(given) ?? '');
  if (inlined) return inlined;
  const node = mapChildren(given, (child) => specialised(child, setting));
  switch (node.kind) {
    case 'logical': {
      const decides = node.operator === '||';
      if (node.operands.some((one) => boolOf(one) === decides)) return boolLiteral(decides);
      const operands = node.operands.filter((one) => boolOf(one) === undefined);
      return operands.length > 1 ? { ...node, operands } : (operands[0] ?? boolLiteral(!decides));
    }
    case 'conditional':
      if (alwaysFails(node.condition)) return FAILURE;
      return boolOf(node.condition) === undefined ? node : boolOf(node.condition) ? node.then : node.otherwise;
    case 'unary':
      if (alwaysFails(node.operand)) return FAILURE;
      return boolOf(node.operand) === undefined ? node : boolLiteral(!boolOf(node.operand));
    case 'binary':
      return [node.left, node.right].some(alwaysFails) ? FAILURE : folded(node);
    case 'select':
    case 'has':
      return fieldOf(node, setting);
    case 'index': {
      const { index, operand } = node;
      if (alwaysFails(operand)) return FAILURE;
      return !node.optional &&
        isCall(index, 'indexOf') &&
        index.target &&
        celText(index.target) === celText(operand) &&
        index.args[0]?.kind === 'identifier'
        ? index.args[0]
        : node;
    }
    case 'comprehension':
      return alwaysFails(node.range) ? FAILURE : fused(node, setting);
    case 'call':
      return [node.target ?? [], node.args].flat().some(alwaysFails) ? FAILURE : node;
    default:
      return node;
  }
}

function folded(node: Expr & { kind: 'binary' }): Expr {
  const { operator, left, right } = node;
  const [first, second] = [textOf(left), textOf(right)];
  if (operator === '+') return first !== undefined && second !== undefined ? textLiteral(first + second) : node;
  if (
    operator === 'in' &&
    first !== undefined &&
    right.kind === 'list' &&
    right.elements.every(({ value }) => textOf(value) !== undefined)
  )
    return boolLiteral(right.elements.some(({ value }) => textOf(value) === first));
  if (operator !== '==' && operator !== '!=') return node;
  if (first !== undefined && second !== undefined) return boolLiteral((first === second) === (operator === '=='));
  return isNull(right) && (left.kind === 'struct' || isNull(left))
    ? boolLiteral(isNull(left) === (operator === '=='))
    : node;
}

function fieldOf(node: Expr & { kind: 'select' | 'has' }, { kind, shape }: KindSetting): Expr {
  const { operand, field } = node;
  if (alwaysFails(operand)) return FAILURE;
  if (node.kind === 'select' && operand.kind === 'struct')
    return operand.fields.find(({ name }) => name === field)?.value ?? node;
  const [root, ...keys] = namesAlong(operand) ?? [];
  if (
    kind !== undefined &&
    node.kind === 'select' &&
    !node.optional &&
    ['object.kind', 'request.kind.kind'].includes([root, ...keys, field].join('.'))
  )
    return textLiteral(kind);
  if (root !== 'object' || [...nodesOf(node)].some((one) => 'optional' in one && one.optional)) return node;
  const owner = keys.reduce<Shape | undefined>(
    (outer, key) => (outer?.kind === 'object' ? outer.fields.get(key)?.shape : undefined),
    shape,
  );
  if (node.kind === 'has' && isAlwaysThere([...keys, field], shape)) return boolLiteral(true);
  if (owner?.kind !== 'object' || owner.open || owner.fields.has(field) || field.includes('__')) return node;
  return node.kind === 'has' ? boolLiteral(false) : FAILURE;
}

/** Only a built-in kind's fields count, since a mutation sees a custom object before it is validated. */
function isAlwaysThere([key, ...rest]: readonly string[], shape: Shape | undefined): boolean {
  if (key === undefined) return shape?.kind === 'object';
  const field = shape?.kind === 'object' && shape.name !== undefined ? shape.fields.get(key) : undefined;
  return field !== undefined && field.required && !field.nullable && isAlwaysThere(rest, field.shape);
}

/** `list.map(c, list.indexOf(c)).map(i, …)` is one loop over the list. */
function fused(node: Comprehension, setting: KindSetting): Expr {
  const { range, variables, macro } = node;
  if (macro !== 'map' || range.kind !== 'comprehension' || range.macro !== 'map' || !isCall(range.body, 'indexOf'))
    return node;
  const [name] = range.variables;
  if ([...nodesOf(node.body)].some((one) => isNamed(one, name))) return node;
  const inner = (part: Expr): Expr => specialised(substituted(part, variables[0], range.body), setting);
  const tests = [range.filter ?? [], node.filter ? inner(node.filter) : []].flat();
  return {
    ...range,
    filter: tests.length > 1 ? { kind: 'logical', operator: '&&', operands: tests } : tests[0],
    body: inner(node.body),
  };
}
