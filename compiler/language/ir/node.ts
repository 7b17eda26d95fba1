/** The IR (intermediate representation) is CEL's syntax tree, with notes on its nodes that every rewrite keeps. */
import { hash } from 'node:crypto';
import type { Span } from '#base';
import { childrenOf, mapChildren, type Expr } from '#cel';

/** Gives the TypeScript that a node came from. The node has that code's value, unless a flag says otherwise. */
export interface OriginNote {
  /** Nothing for the code of `vapc/rules`, which is shown where the author calls it. */
  (): Span | undefined;
  /** The node is the code of `vapc/rules`, or the result of the author's `call` of it. */
  readonly library?: 'code' | 'call';
  /** The node has the opposite value: `a <= 1` came from `if (a > 1) return false`. */
  readonly isNegated?: boolean;
  /** The node is only a piece of that code, such as the guard `has(c.image)` of `c.image?.endsWith(':1')`. */
  readonly isPart?: boolean;
}

/** Reading a number from text, and writing one that may have a fraction as text. */
export type LongForm = 'number' | 'text';

export interface NodeNotes {
  readonly origin?: OriginNote;
  /** The author's name for its value. */
  readonly label?: string;
  /** The label, once it no longer keeps the node apart from its neighbours. */
  readonly formerLabel?: string;
  /** Marks `key in map`, which looks just like `element in list`. */
  readonly isKeyTest?: boolean;
  /** Marks an integer divided by a positive constant, such as `n / 4`, so that rounding it can use integer division. */
  readonly fraction?: { readonly dividend: Expr; readonly least: number; readonly divisor: number };
  /** Marks the position of a loop's element, so that `list[position]` is known to be that element. */
  readonly positionOf?: { readonly list: Expr; readonly element: Expr };
  /** Marks CEL that is long only because it has to do exactly what JavaScript does. Lint names the short spelling. */
  readonly longForm?: LongForm;
  /** The author's names for a comprehension's variables, which are numbered until they are printed. */
  readonly hints?: readonly (string | undefined)[];
}

export function notesOf(expr: Expr): NodeNotes {
  return expr as NodeNotes;
}

export function noted<E extends Expr>(expr: E, notes: NodeNotes): E {
  return { ...expr, ...notes };
}

export function negatedOrigin(origin: OriginNote | undefined): OriginNote | undefined {
  return origin && Object.assign(() => origin(), origin, { isNegated: !origin.isNegated });
}

export function partOfOrigin(origin: OriginNote | undefined): OriginNote | undefined {
  return origin && Object.assign(() => origin(), origin, { isPart: true });
}

/** `replacement`, with the origin and label of the node that it stands in for. */
export function inPlaceOf(replaced: Expr, replacement: Expr): Expr {
  const { origin, label } = notesOf(replaced);
  if (replacement === replaced || (!origin && !label)) return replacement;
  return noted(replacement, { origin: notesOf(replacement).origin ?? origin, ...(label && { label }) });
}

/** Remembers a result for each node, since one node can stand in many places. */
export function perNode<T>(compute: (expr: Expr) => T): (expr: Expr) => T {
  const results = new WeakMap<Expr, T>();
  return (expr) => {
    let result = results.get(expr);
    if (result === undefined) results.set(expr, (result = compute(expr)));
    return result;
  };
}

/** Text that two nodes share exactly when they are the same expression. */
export type NodeKey = string;

/** A longer key is replaced by its hash, so that a key stays short however large its expression is. */
const LONGEST_KEY = 96;

/** The key follows from the node alone, so no table of keys has to be kept. */
export const keyOf: (expr: Expr) => NodeKey = perNode((expr) => {
  const detail = detailOf(expr);
  const key = `(${expr.kind}${detail.length}:${detail}${childrenOf(expr).map(keyOf).join('')})`;
  return key.length <= LONGEST_KEY ? key : `<${hash('sha256', key, 'base64').slice(0, 24)}>`;
});

function detailOf(expr: Expr): string {
  switch (expr.kind) {
    case 'literal':
      return `${expr.type} ${String(expr.value)}`;
    case 'identifier':
      return expr.name;
    case 'call':
      return `${expr.target ? '.' : ''}${expr.name}`;
    case 'has':
      return expr.field;
    case 'select':
      return `${expr.optional} ${expr.field}`;
    case 'index':
      return String(expr.optional);
    case 'unary':
    case 'binary':
    case 'logical':
      return expr.operator;
    case 'conditional':
      return '';
    case 'list':
      return expr.elements.map(({ optional }) => optional).join();
    case 'map':
      return expr.entries.map(({ optional }) => optional).join();
    case 'struct':
      return `${expr.typeName} ${expr.fields.map(({ name, optional }) => `${optional ? '?' : ''}${name}`).join()}`;
    case 'comprehension':
      return `${expr.macro} ${expr.variables.join()}`;
  }
}

export function same(a: Expr, b: Expr): boolean {
  return keyOf(a) === keyOf(b);
}

/** How many nodes the expression has when it is written out. */
export const sizeOf: (expr: Expr) => number = perNode((expr) =>
  childrenOf(expr).reduce((total, child) => total + sizeOf(child), 1),
);

/** The identifiers that the expression reads and does not bind itself. */
export const freeNames: (expr: Expr) => ReadonlySet<string> = perNode((expr) => {
  if (expr.kind === 'identifier') return new Set([expr.name]);
  const bound: readonly string[] = expr.kind === 'comprehension' ? expr.variables : [];
  return new Set(
    childrenOf(expr).flatMap((child, i) => [...freeNames(child)].filter((name) => i === 0 || !bound.includes(name))),
  );
});

/** No CEL identifier starts with `#`, so these cannot clash with one. */
export function loopVariable(depth: number): string {
  return `#${depth}`;
}

export function isLoopVariable(name: string): boolean {
  return name.startsWith('#');
}

/** Whether this is a loop with two variables, such as `xs.all(i, x, …)`. */
export function hasPositions(expr: Expr): boolean {
  return expr.kind === 'comprehension' && expr.variables.length === 2;
}

/** Whether the expression reads no variable of a loop around it. */
export function isOutsideLoops(expr: Expr): boolean {
  return ![...freeNames(expr)].some(isLoopVariable);
}

/** Rewrites every node, children first. */
export function rewrite(root: Expr, rule: (expr: Expr) => Expr): Expr {
  const visit: (expr: Expr) => Expr = perNode((expr) => inPlaceOf(expr, rule(mapChildren(expr, visit))));
  return visit(root);
}

/** Replaces every node for which `replacement` has one, outermost first. */
export function substitute(root: Expr, replacement: (expr: Expr) => Expr | undefined): Expr {
  const visit: (expr: Expr) => Expr = perNode((expr) => replacement(expr) ?? mapChildren(expr, visit));
  return visit(root);
}
