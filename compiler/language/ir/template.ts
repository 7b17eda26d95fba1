import { mapChildren, parse, type Expr } from '#cel';
import { call, identifier } from './build.js';
import { freeNames, isLoopVariable, loopVariable, noted, rewrite } from './node.js';

export function holeName(i: number): string {
  return `vapc_hole_${i}`;
}

/** The text of a CEL template, with a placeholder for each value. */
export function templateText(pieces: readonly string[]): string {
  return pieces.reduce((joined, piece, i) => `${joined} ${holeName(i - 1)} ${piece}`);
}

/** Puts `values` into a parsed template, and numbers its loop variables so that they capture nothing. */
function fillTemplate(parsed: Expr, values: readonly Expr[]): Expr {
  const holes = values.map((value, i): [string, Expr] => [holeName(i), value]);
  const fill = (expr: Expr, names: ReadonlyMap<string, Expr>, depth: number): Expr => {
    if (expr.kind === 'identifier') return names.get(expr.name) ?? expr;
    if (expr.kind !== 'comprehension') return mapChildren(expr, (child) => fill(child, names, depth));
    const variables = expr.variables.map((_, i) => loopVariable(depth + i)) as [string];
    const inner = new Map([...names, ...expr.variables.map((name, i) => [name, identifier(variables[i]!)] as const)]);
    const filled = mapChildren(expr, (child) => fill(child, child === expr.range ? names : inner, depth + 2));
    return noted({ ...(filled as typeof expr), variables }, { hints: expr.variables });
  };
  return fill(parsed, new Map(holes), firstUnusedDepth(values));
}

function firstUnusedDepth(values: readonly Expr[]): number {
  const names = values.flatMap((value) => [...freeNames(value)].filter(isLoopVariable));
  return Math.max(-1, ...names.map((name) => Number(name.slice(1)))) + 1;
}

/** A loop variable that none of `values` reads. */
export function unusedLoopVariable(values: readonly Expr[]): string {
  return loopVariable(firstUnusedDepth(values));
}

/** IR from CEL text, for forms that are too long to build node by node. */
export function template(pieces: TemplateStringsArray, ...values: Expr[]): Expr {
  return fillTemplate(parse(templateText(pieces.raw)), values);
}

const RAW = '#raw ';

/** Hides an author's raw CEL from the rewrites. They assume that every read is guarded, which raw CEL may not be. */
export function sealed(text: string, values: readonly Expr[]): Expr {
  return call(RAW + text, ...values);
}

export function isSealed(expr: Expr): boolean {
  return expr.kind === 'call' && expr.name.startsWith(RAW);
}

export function unsealed(root: Expr): Expr {
  return rewrite(root, (expr) =>
    expr.kind === 'call' && isSealed(expr) ? fillTemplate(parse(expr.name.slice(RAW.length)), expr.args) : expr,
  );
}
