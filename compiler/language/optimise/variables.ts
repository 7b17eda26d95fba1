/** Moves what is used more than once, or again for each element of a loop, into the policy's `variables`. */
import type { Expr } from '../../cel/ast.js';
import { isIdentifier } from '../../cel/names.js';
import { childrenOf, mapChildren } from '../../cel/tree.js';
import * as ir from '../ir/build.js';
import { freeNames, isLoopVariable, keyOf, noted, notesOf, perNode, sizeOf, substitute } from '../ir/node.js';
import { isOptional } from '../ir/optional.js';
import { nameIn, unusedName } from './names.js';

export interface Variable {
  readonly name: string;
  readonly expr: Expr;
}

/** Sizes in nodes, from which a part is worth a variable. Reading one is two nodes, and costs 2. */
const WORTH_SHARING = { named: 5, unnamed: 14, constant: 6 };
/** A named part of this size is taken out of an expression of that size even if it is used once, to be read apart. */
const WORTH_SPLITTING = { part: 16, whole: 70 };
/** An authorizer check costs 350,000 of the 1,000,000 that an expression may. */
const MOST_CHECKS = 2;

/** These give no plain data. The server changes a quantity in place, and checks nothing about the others. */
const GIVES_WRAPPER =
  /^(quantity|add|sub|url|ip|cidr|masked|semver|duration|timestamp|validate|type|group|resource|path|serviceAccount|subresource|namespace|name|\w+Selector|check)$/;

const count = (matches: (expr: Expr) => boolean): ((expr: Expr) => number) => {
  const total: (expr: Expr) => number = perNode((expr) =>
    childrenOf(expr).reduce((n, child) => n + total(child), Number(matches(expr))),
  );
  return total;
};
const checksIn = count((expr) => expr.kind === 'call' && expr.name === 'check');
const costlyPartsIn = count(
  (expr) =>
    expr.kind === 'comprehension' ||
    (expr.kind === 'call' && /^(check|matches|find|findAll|split|join)$/.test(expr.name)),
);

export function extractVariables(roots: readonly Expr[]): { roots: Expr[]; variables: Variable[] } {
  const shared = sharedParts(roots);
  const variables: Variable[] = [];
  const references = new Map<number, Expr>();
  const replace = (expr: Expr): Expr | undefined => {
    const part = shared.get(keyOf(expr));
    if (!part) return undefined;
    if (!references.has(keyOf(expr))) {
      // A variable can use only those before it, so its own parts are named first.
      const inner = mapChildren(part, (child) => substitute(child, replace));
      const name = nameFor(part, variables);
      variables.push({ name, expr: inner });
      references.set(keyOf(expr), ir.member(ir.identifier('variables'), ir.text(name)));
    }
    return noted(references.get(keyOf(expr))!, { origin: notesOf(expr).origin });
  };
  return { roots: roots.map((root) => substitute(root, replace)), variables };
}

interface Part {
  expr: Expr;
  uses: number;
  isInLoop: boolean;
  /** The size and the authorizer checks of the largest expression that it stands in. */
  within: number;
  checksAround: number;
}

function sharedParts(roots: readonly Expr[]): Map<number, Expr> {
  const parts = new Map<number, Part>();
  const seen = new Set<Expr>();
  const collect = (expr: Expr): void => {
    if (seen.has(expr)) return;
    seen.add(expr);
    const part = parts.get(keyOf(expr));
    if (!part) parts.set(keyOf(expr), { expr, uses: 0, isInLoop: false, within: 0, checksAround: 0 });
    else if (!notesOf(part.expr).label && notesOf(expr).label) part.expr = expr;
    childrenOf(expr).forEach(collect);
  };
  const use = (expr: Expr, by: Omit<Part, 'expr'>): void => {
    const part = parts.get(keyOf(expr))!;
    part.uses += by.uses;
    part.isInLoop ||= by.isInLoop;
    part.within = Math.max(part.within, by.within);
    part.checksAround = Math.max(part.checksAround, by.checksAround);
  };
  const asRoot = (expr: Expr): Omit<Part, 'expr'> => ({
    uses: 1,
    isInLoop: false,
    within: sizeOf(expr),
    checksAround: checksIn(expr),
  });
  roots.forEach(collect);
  for (const root of roots) use(root, asRoot(root));

  // Larger parts go first, since all that lies inside a variable is used once, however often the variable is.
  const shared = new Map<number, Expr>();
  for (const part of [...parts.values()].sort((a, b) => sizeOf(b.expr) - sizeOf(a.expr))) {
    const { expr } = part;
    const isShared = canBeVariable(expr) && isWorthIt(part);
    if (isShared) shared.set(keyOf(expr), expr);
    const by = isShared ? asRoot(expr) : part;
    childrenOf(expr).forEach((child, i) =>
      use(child, { ...by, isInLoop: by.isInLoop || (expr.kind === 'comprehension' && i > 0) }),
    );
  }
  return shared;
}

function canBeVariable(expr: Expr): boolean {
  return (
    ![...freeNames(expr)].some(isLoopVariable) &&
    !isOptional(expr) &&
    !givesWrapper(expr) &&
    !(expr.kind === 'unary' && !notesOf(expr).label)
  );
}

function givesWrapper(expr: Expr): boolean {
  if (expr.kind === 'call')
    return GIVES_WRAPPER.test(expr.name) || (expr.target?.kind === 'identifier' && expr.target.name === 'format');
  if (expr.kind === 'select') return expr.operand.kind === 'identifier' && expr.operand.name === 'authorizer';
  if (expr.kind === 'conditional') return givesWrapper(expr.then);
  if (expr.kind === 'comprehension') return expr.macro !== 'filter' && givesWrapper(expr.body);
  return (
    (expr.kind === 'list' || expr.kind === 'map' || (expr.kind === 'binary' && '+-'.includes(expr.operator))) &&
    childrenOf(expr).some(givesWrapper)
  );
}

function isWorthIt({ expr, uses, isInLoop, within, checksAround }: Part): boolean {
  const [size, isNamed] = [sizeOf(expr), notesOf(expr).label !== undefined];
  const isOneCheck = expr.kind === 'call' && expr.target?.kind === 'call' && expr.target.name === 'check';
  if (isOneCheck && (uses > 1 || isInLoop || checksAround > MOST_CHECKS)) return true;
  if (freeNames(expr).size === 0) return isNamed && uses > 1 && size >= WORTH_SHARING.constant;
  if (isInLoop && costlyPartsIn(expr) > 0) return true;
  if (uses > 1) return size >= (isNamed ? WORTH_SHARING.named : WORTH_SHARING.unnamed);
  return isNamed && size >= WORTH_SPLITTING.part && within >= WORTH_SPLITTING.whole && size < within - 2;
}

function nameFor(expr: Expr, earlier: readonly Variable[]): string {
  const reads = freeNames(expr);
  const given = notesOf(expr).label?.replace(/(?<=.)Of$/, '');
  const words = wordsOf(given ?? describe(expr));
  const isOld =
    reads.has('oldObject') &&
    !reads.has('object') &&
    !words.some((word) => /^(old|was|had|stored|before)$/i.test(word));
  const base = camelCase(isOld ? ['old', ...words] : words);
  const isTaken = (name: string): boolean => !isIdentifier(name) || earlier.some((each) => each.name === name);
  const qualified = camelCase([base, ...wordsOf(nameIn(noted(expr, { label: undefined })) ?? 'value')]);
  return isTaken(base) && qualified.toLowerCase() !== (base + base).toLowerCase()
    ? unusedName(qualified, isTaken)
    : unusedName(base, isTaken);
}

/** A name for what the author gave none. */
function describe(expr: Expr): string {
  if (expr.kind === 'call' && expr.name === 'allowed' && expr.target?.kind === 'call')
    return `may ${ir.textOf(expr.target.args[0]!) ?? ''} allowed`.replace(/(\w) allowed$/, '$1');
  const name = nameIn(expr) ?? 'shared';
  const isTest =
    expr.kind === 'logical' ||
    (expr.kind === 'call' && expr.name === 'hasValue') ||
    (expr.kind === 'comprehension' && /^(all|exists)/.test(expr.macro));
  return expr.kind === 'call' && expr.name === 'hasValue' ? `has ${name}` : isTest ? `${name} test` : name;
}

function wordsOf(name: string): string[] {
  const words = name.replace(/([a-z0-9])([A-Z])/g, '$1 $2').match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['shared'];
  return /[a-z]/.test(name) ? words : words.map((word) => word.toLowerCase());
}

function camelCase(words: readonly string[]): string {
  return words.map((word, i) => (i === 0 ? word[0]!.toLowerCase() : word[0]!.toUpperCase()) + word.slice(1)).join('');
}
