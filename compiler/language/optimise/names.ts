/** The names of loop variables. */
import { childrenOf, isIdentifier, mapChildren, type Comprehension, type Expr } from '#cel';
import { JSON_TYPES } from '../ir/membership.js';
import { freeNames, isOutsideLoops, loopVariable, notesOf, perNode } from '../ir/node.js';

/** A variable with one of these names would hide something that the expression may need. */
const TAKEN = new Set<string>([
  ...JSON_TYPES,
  ...'object oldObject request params namespaceObject authorizer variables'.split(' '),
  ...'type uint bytes optional sets strings format ip'.split(' '),
]);

type Names = ReadonlyMap<string, string>;

/** @param choose Gets the new names of the variables around a loop, and those of them that the loop reads. */
function renamed(
  root: Expr,
  choose: (loop: Comprehension, position: number, around: readonly string[], read: readonly string[]) => string,
  isContextFree: boolean,
): Expr {
  const closed = perNode((expr) => rename(expr, new Map()));
  const visit = (expr: Expr, names: Names): Expr =>
    names.size === 0 || (isContextFree && isOutsideLoops(expr)) ? closed(expr) : rename(expr, names);
  function rename(expr: Expr, names: Names): Expr {
    if (expr.kind === 'identifier') return { ...expr, name: names.get(expr.name) ?? expr.name };
    if (expr.kind !== 'comprehension') return mapChildren(expr, (child) => visit(child, names));
    const read = [...freeNames(expr)].flatMap((name) => names.get(name) ?? []);
    const variables: string[] = [];
    for (const i of expr.variables.keys())
      variables.push(choose(expr, i, [...names.values(), ...variables], [...read, ...variables]));
    const inner = new Map([...names, ...expr.variables.map((name, i) => [name, variables[i]!] as const)]);
    const [range, filter, body] = [
      visit(expr.range, names),
      expr.filter && visit(expr.filter, inner),
      visit(expr.body, inner),
    ];
    return { ...expr, variables: variables as [string], range, filter, body };
  }
  return closed(root);
}

/** Renumbers loop variables so that the same loop has the same variables at any depth, and can be shared. */
export function withCanonicalVariables(root: Expr): Expr {
  const after = (names: readonly string[]): number => Math.max(-1, ...names.map((name) => Number(name.slice(1)))) + 1;
  return renamed(root, (_loop, _position, _around, read) => loopVariable(after(read)), true);
}

export function withReadableVariables(root: Expr): Expr {
  const choose = (loop: Comprehension, position: number, around: readonly string[]): string => {
    const hint = notesOf(loop).hints?.[position]?.replace(/[^A-Za-z0-9]/g, '');
    const usable = (name: string | undefined): name is string =>
      name !== undefined && isIdentifier(name) && !TAKEN.has(name);
    const base = [hint, singularOf(nameIn(loop.range)), hint?.[0]].find(usable) ?? 'x';
    return unusedName(base, (name) => around.includes(name));
  };
  return renamed(root, choose, false);
}

export function unusedName(base: string, isTaken: (name: string) => boolean): string {
  let name = base;
  for (let n = 2; isTaken(name); n++) name = `${base}${n}`;
  return name;
}

/** The author's name for an expression, or else the last field that it reads. */
export function nameIn(expr: Expr): string | undefined {
  if (expr.kind === 'select' || expr.kind === 'has') return notesOf(expr).label ?? expr.field;
  return (
    notesOf(expr).label ??
    (expr.kind === 'conditional' ? [expr.then, expr.otherwise] : childrenOf(expr)).map(nameIn).find(Boolean)
  );
}

function singularOf(plural: string | undefined): string | undefined {
  if (plural === undefined || !/[a-z]s$/.test(plural)) return undefined;
  return plural
    .replace(/ies$/, 'y')
    .replace(/(ss|sh|ch|x)es$/, '$1')
    .replace(/(?<!s)s$/, '');
}
