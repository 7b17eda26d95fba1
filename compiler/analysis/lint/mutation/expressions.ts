/** What can be told of a value from the CEL that computes it. */
import { escapePointerKey, type Json } from '#base';
import type { Expr } from '#cel';
import type { ExpressionSite } from '../site.js';

/** A node, with the expression that it stands in. */
export interface Written {
  readonly site: ExpressionSite;
  readonly node: Expr;
}

/** Stands for the computed parts of a text. */
export const COMPUTED = '\0';

/** The expressions that a value can come from: the branches of `?:`, what is inside `dyn()` or an optional, a variable's. */
export function sourcesOf({ site, node }: Written, sites: readonly ExpressionSite[]): Written[] {
  const within = (...nodes: Expr[]): Written[] => nodes.flatMap((inner) => sourcesOf({ site, node: inner }, sites));
  if (node.kind === 'conditional') return within(node.then, node.otherwise);
  if (node.kind === 'comprehension' && node.macro === 'optMap') return within(node.body);
  const name = site.program.checked.callOf(node)?.name;
  if (node.kind === 'call' && (name === 'dyn' || name === 'optional.of')) return within(...node.args);
  if (node.kind === 'call' && node.target && name === 'orValue') return within(node.target, ...node.args);
  const variable = variableReadBy({ site, node }, sites);
  return variable ? sourcesOf({ site: variable, node: variable.program.expr }, sites) : [{ site, node }];
}

/** The variable that `variables.name` stands for. A variable sees only those before it. */
export function variableReadBy({ site, node }: Written, sites: readonly ExpressionSite[]): ExpressionSite | undefined {
  if (node.kind !== 'select' || node.operand.kind !== 'identifier' || node.operand.name !== 'variables')
    return undefined;
  return sites.findLast(
    ({ list, name, index }) =>
      list === 'variables' && name === node.field && (site.list !== 'variables' || index < site.index),
  );
}

/** `'/spec/containers/' + string(i)` gives `/spec/containers/` and then `COMPUTED`. */
export function textOf(written: Written, sites: readonly ExpressionSite[]): string {
  const [only, ...others] = sourcesOf(written, sites);
  if (only === undefined || others.length > 0) return COMPUTED;
  const { site, node } = only;
  const inner = (part: Expr): string => textOf({ site, node: part }, sites);
  if (node.kind === 'literal' && node.type === 'string') return node.value;
  if (node.kind === 'binary' && node.operator === '+') return inner(node.left) + inner(node.right);
  if (node.kind === 'call' && node.name === 'escapeKey') return escapePointerKey(inner(node.args[0]!));
  const isFormat = node.kind === 'call' && node.name === 'format' && node.target;
  return isFormat ? inner(isFormat).replace(/%[a-z]/g, COMPUTED) : COMPUTED;
}

/** Whether the value is a part of `object` as it is, or a filtered list of such parts. */
export function isPartOfObject(node: Expr, site: ExpressionSite, loops: ReadonlyMap<string, Expr>): boolean {
  if (node.kind === 'select' || node.kind === 'index') return isPartOfObject(node.operand, site, loops);
  if (node.kind === 'comprehension') return node.macro === 'filter' && isPartOfObject(node.range, site, loops);
  if (node.kind !== 'identifier') return false;
  const range = loops.get(node.name);
  return range
    ? isPartOfObject(range, site, new Map([...loops].filter(([name]) => name !== node.name)))
    : node.name === 'object';
}

export const isEmptyScalar = (value: unknown): value is false | 0 | '' =>
  value === false || value === 0 || value === '';

/** The value of a literal `false`, `0`, `''`, `[]` or `{}`. */
export function emptyValueOf(node: Expr | undefined): Json | undefined {
  if (node?.kind === 'literal') return node.value === 0n ? 0 : isEmptyScalar(node.value) ? node.value : undefined;
  if (node?.kind === 'list') return node.elements.length === 0 ? [] : undefined;
  const members = node?.kind === 'map' ? node.entries : node?.kind === 'struct' ? node.fields : undefined;
  return members?.length === 0 ? {} : undefined;
}
